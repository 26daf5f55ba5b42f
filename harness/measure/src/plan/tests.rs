use super::*;

fn plan(suite: &str, flags: &str) -> Result<Vec<String>, String> {
    let listing =
        |(name, origin): (&str, _)| Listing { name: name.into(), origin, design: String::new() };
    let tables = [("adaptive", Origin::Bundled), ("new", Origin::Bundled), ("map", Origin::Peer)];
    let pairs = flags.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    let axes = Grid::of(pairs).map_err(|e| e.to_string())?;
    // The gate sends a selection to another process.
    let sent = serde_json::to_string(&Selection { suite: suite.into(), axes }).unwrap();
    let plan = serde_json::from_str::<Selection>(&sent).unwrap().plan(&tables.map(listing));
    let groups = plan.map_err(|e| e.to_string())?.groups;
    Ok(groups.iter().flat_map(Group::cells).map(|(key, _)| key.to_string()).collect())
}

#[test]
fn flags_replace_a_suites_axes_and_ids_are_raised_to_the_threads() {
    let cells = plan("quick", "strategy=map workload=scan pattern=kernel threads=2-3 ids=2 ids=1k");
    let name = |(threads, ids)| {
        format!("scan/map/pattern=kernel/threads={threads}/ids={ids}/value_bytes=8")
    };
    assert_eq!(cells.unwrap(), [(2, 2), (2, 1000), (3, 3), (3, 1000)].map(name));
}

#[test]
fn a_workload_has_only_its_own_axes() {
    let flags =
        "strategy=map threads=1 value-bytes=88 device=cuda profiling=off batch=8 launches=1";
    assert_eq!(
        plan("gate", &format!("workload=dispatch {flags}")).unwrap(),
        [
            "dispatch/map/pattern=dense/threads=1/ids=8/device=cuda/policy=single-signal/pool=64/batch=8/packets=1000/launches=1/profiling=off"
        ]
    );
    let scans = plan("gate", &format!("workload=scan {flags}")).unwrap();
    assert!(scans.iter().all(|name| name.ends_with("/value_bytes=88")));
}

#[test]
fn the_gate_takes_in_a_new_bundled_strategy_and_no_peer() {
    let cells = plan("gate", "workload=lookup").unwrap();
    let count = |table| cells.iter().filter(|name| name.contains(table)).count();
    assert!(count("/new/") > 0 && count("/new/") == count("/adaptive/") && count("/map/") == 0);
}

#[test]
fn a_stored_cell_that_lacks_an_axis_has_its_default() {
    let old = Key { workload: "lookup".into(), threads: Some(1), ..Key::default() };
    let admits = |bytes| Grid::of([("value-bytes", bytes)]).unwrap().admits(&old);
    assert_eq!([admits("8"), admits("88")], [true, false]);
    let name = crate::workload::with_defaults(old).to_string();
    assert_eq!(name, "lookup/pattern=dense/threads=1/ids=4096/value_bytes=8");
}

#[test]
fn shards_share_out_every_group_once() {
    let axes = Grid::of([("workload", "own"), ("threads", "1-7")]).unwrap();
    let whole = Selection { suite: "targets".into(), axes }.plan(&[]).unwrap();
    let shard = |index| {
        let mut plan = whole.clone();
        plan.keep(Shard { index, count: 3 });
        plan.groups.into_iter().filter_map(|group| group.key.threads)
    };
    assert_eq!((1..=3).flat_map(shard).collect_vec(), [1, 4, 7, 2, 5, 3, 6]);
    assert_ne!(whole.digest(1), whole.digest(2));
}

#[test]
fn mistakes_are_named() {
    for (flags, cause) in [
        ("ids=10 ids=000", "a comma separates sizes"),
        ("ids=1-1M", "name fewer values"),
        ("ids=1-1000 threads=1-1000", "more than 200000 cells"),
        ("workload=dispatch packets=1M launches=1M", "packets times launches"),
        ("profiling=maybe", "unknown profiling"),
        ("policy=busy", "did you mean \"busy-only\""),
    ] {
        assert!(plan("quick", flags).unwrap_err().contains(cause), "{flags}");
    }
}
