use crate::Workspace;
use tidbench_results::CellKind;

#[test]
fn the_pick_is_never_a_faulty_table_and_only_the_named_tables_run() {
    let work = Workspace::new();
    work.plugin("wrong.so", &["NAME=\"wrong\"", "ON_GET=if (id > 4000) id &= 1023"]);
    work.plugin("slow.so", &["NAME=\"slow\"", "ON_GET=for (volatile int i = 0; i < 9; i++)"]);
    let hazards = tidbench_check::hazards().iter().map(|hazard| hazard.name);
    let skip = Vec::from_iter(hazards.filter(|&name| name != "id-values")).join(",");
    let ran = work.run(&format!("compare wrong.so slow.so --suite brief.toml --skip {skip}"), 1);

    let results = work.results();
    assert_eq!(results.recommended.as_deref(), Some("slow"));
    assert!(ran.stdout.starts_with("Take slow."), "{}", ran.stdout);
    assert!(
        work.read("tidbench-out/summary.md").contains("Ruled out, faulty in id-values: wrong.")
    );
    let timed = results.cells.iter().filter(|cell| cell.kind() == CellKind::Timing);
    let mut timed = Vec::from_iter(timed.map(|cell| cell.key.strategy.as_str()));
    timed.sort_unstable();
    assert_eq!(timed, ["floor", "floor-plugin", "slow", "wrong"]);

    work.write("ids.txt", "5000000000\n5000000001\n");
    let line = "compare slow.so dashmap --trace ids.txt --scheme kernel --suite brief.toml --skip";
    let ran = work.run(&format!("{line} {skip}"), 0);
    assert!(ran.stdout.contains("Ruled out, refused with kernel ids: slow."), "{}", ran.stdout);
    assert_eq!(work.results().recommended.as_deref(), Some("dashmap"));
    assert!(work.results().versions["dashmap"].starts_with("dashmap 6."));
}

#[test]
fn tables_that_cannot_be_compared_are_refused_by_name() {
    let work = Workspace::new();
    for (tables, cause) in [
        ("adaptive", "2 values required"),
        ("adaptive adaptive", "adaptive is named twice"),
        ("adaptive papya", "papaya"),
        ("adaptive floor", "unknown table"),
        ("adaptive absent.so", "absent.so"),
    ] {
        let ran = work.run(&format!("compare {tables}"), 2);
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
    assert!(!work.path("tidbench-out").exists());
}

#[test]
fn a_run_records_the_version_that_is_given_for_a_plug_in() {
    let work = Workspace::new();
    work.plugin("table.so", &[]);
    let line = "run --suite brief.toml --strategy array --plugin table.so --table-version";
    work.run(&format!("{line} 'array=libarray 1.2'"), 0);
    assert_eq!(work.results().versions["array"], "libarray 1.2");
    assert!(work.read("tidbench-out/index.html").contains("libarray 1.2"));
    assert!(work.run(&format!("{line} aray=1"), 2).stderr.contains("array"));
}
