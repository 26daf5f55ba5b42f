//! Loading real libraries, and owning values on top of them.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Barrier};
use std::{env, ptr, thread};
use tidstore::Refusal;
use tidstore::subject::{Store, Subject};
use tidstore_plugin::{LoadError, Plugin};

const BY_ID: &str = "-DEDIT=t.own = 0";
const OWN_ONLY: &str = "-DEDIT=t.get = 0, t.set = 0, t.each = 0";
const LARGE_STATIC_TLS: &str = "-DEDIT=static __thread volatile char large[1 << 20] \
    __attribute__((tls_model(\"initial-exec\"))); large[0] = 1";
const THREADS: usize = 4;

fn build(folder: &Path, switch: &str) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut cc = Command::new(env::var_os("CC").unwrap_or("cc".into()));
    cc.args(["-shared", "-fPIC", switch, "-I"]).arg(root.join("../../include"));
    cc.arg(root.join("tests/table.c")).arg("-o").arg(folder.join("table.so"));
    assert!(cc.status().expect("a C compiler is installed").success());
}

fn load(switch: &str) -> Result<Plugin, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    build(folder.path(), switch);
    Plugin::load(folder.path().join("table.so"))
}

fn on_threads<R: Send>(work: impl Fn() -> R + Sync) -> Vec<R> {
    let start = Barrier::new(THREADS);
    thread::scope(|scope| {
        let threads = [(); THREADS].map(|()| scope.spawn(|| (start.wait(), work()).1));
        threads.map(|thread| thread.join().unwrap()).into()
    })
}

fn address<T>(value: &T) -> usize {
    ptr::from_ref(value).addr()
}

#[test]
fn each_way_of_failing_to_load_names_its_cause() {
    let message = |loaded: Result<Plugin, LoadError>| loaded.err().unwrap().to_string();
    assert!(message(Plugin::load("no-such.so")).contains("No such file"));
    assert!(
        message(Plugin::load(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml"))).contains("ELF")
    );
    for (switch, cause) in [
        ("-Dtidbench_plugin=other", "no symbol tidbench_plugin"),
        ("-DEDIT=undefined()", "undefined symbol: undefined"),
        (LARGE_STATIC_TLS, "optional_static_tls"),
        ("-DEDIT=return 0", "returned NULL"),
        ("-DEDIT=t.abi = 3", "ABI 3, not 1 to 2"),
        ("-DEDIT=t.destroy = 0", "`destroy` is NULL"),
        ("-DEDIT=t.each = 0", "`each` is NULL"),
        ("-DEDIT=t.get = 0, t.set = 0, t.each = 0, t.own = 0", "`get` is NULL"),
    ] {
        let message = message(load(switch));
        assert!(message.contains(cause) && message.contains("table.so"), "{message}");
    }
}

#[test]
fn a_bare_name_is_a_file_in_the_current_folder() {
    let folder = tempfile::tempdir().unwrap();
    build(folder.path(), "-DEDIT=t.name = 0");
    env::set_current_dir(folder.path()).unwrap();
    let loaded = Plugin::load("table.so");
    env::set_current_dir(env!("CARGO_MANIFEST_DIR")).unwrap();
    assert_eq!(loaded.unwrap().about().name, "table");
}

#[test]
fn racing_creators_agree_and_every_value_is_dropped() {
    let (store, alive) = (load(BY_ID).unwrap().store(0), Arc::new(()));
    let create = |id| store.with_or_create(id, || Arc::clone(&alive), address);
    let found = on_threads(|| Vec::from_iter((0..64).map(|id| create(id).unwrap())));
    assert!(found.iter().all(|addresses| *addresses == found[0]));
    assert_eq!(create(64), Err(Refusal::Declined(64)));
    // SAFETY: nobody else is using the store.
    assert_eq!(unsafe { [store.remove(3), store.remove(3)] }, [true, false]);
    assert_eq!(Arc::strong_count(&alive), 1 + 63);
    drop(store);
    assert_eq!(Arc::strong_count(&alive), 1);
}

#[test]
fn own_values_lie_apart_and_are_visited_and_dropped_once() {
    for switch in [BY_ID, OWN_ONLY, "-DVISITED=IDS", "-DVISITED=SLOTS"] {
        let (plugin, alive) = (load(switch).unwrap(), Arc::new(()));
        let store = plugin.own_store(0);
        let own = || store.with_own(|| Arc::clone(&alive), address).unwrap();
        let mut made = on_threads(|| Some(own()).filter(|&first| first == own()).unwrap());
        assert_eq!(BTreeSet::from_iter(made.iter().map(|at| at / 128)).len(), THREADS);
        made.extend(store.with_or_create(63, || Arc::clone(&alive), address));
        assert_eq!(made.len(), THREADS + usize::from(plugin.about().by_id));

        let mut visited = Vec::new();
        store.for_each(|_, value| visited.push(address(value)));
        visited.sort();
        made.sort();
        assert_eq!(visited, made, "{switch}");
        drop(store);
        assert_eq!(Arc::strong_count(&alive), 1, "{switch}");
    }
}

#[test]
fn the_floor_holds_the_ids_that_it_was_made_for() {
    let store = Plugin::floor().store(3);
    let created = [0, 2, 3].map(|id| store.with_or_create(id, || id + 10, |&value| value));
    assert_eq!(created, [Ok(10), Ok(12), Err(Refusal::Declined(3))]);
    let mut visited = Vec::new();
    store.for_each(|id, &value| visited.push((id, value)));
    assert_eq!(visited, [(0, 10), (2, 12)]);
}
