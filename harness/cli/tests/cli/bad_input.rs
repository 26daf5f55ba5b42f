use crate::Workspace;

#[test]
fn each_mistake_is_named_before_anything_is_measured() {
    let work = Workspace::new();
    work.write("typo.toml", "[[grid]]\nthread = [1]");
    work.write("name.toml", "[[grid]]\nworkload = ['lookpu']");
    work.write("empty.toml", "");
    work.write("cut.json", "{\"format\": 1, \"mach");
    work.write("new.json", "{\"format\": 9}");
    work.write("ids.txt", "1\nseven\n");
    work.plugin("dies.so", &["ON_LOAD=abort()"]);
    work.plugin("twin.so", &["NAME=\"fixed\""]);
    let many = itertools::join(1..=500, ",");
    let cases = [
        ("run --pattern kernal", "did you mean \"kernel\"?"),
        ("run --strategy dashmpa", "did you mean \"dashmap\"?"),
        ("run --suite quik", "did you mean \"quick\"?"),
        ("run --threads 0", "threads is 0; choose from 1 to 10000"),
        ("run --threads 10001", "choose from 1 to 10000"),
        ("run --ids 16777217", "choose from 1 to 16777216"),
        ("run --workload lookup --pool 0", "pool is 0"),
        ("run --ids 10,000", "a comma separates sizes"),
        ("run --value-bytes 16", "8, 88"),
        (&format!("run --ids {many} --threads {many}"), "name fewer values"),
        ("run --shard 3/2", "K from 1 to N"),
        ("run --suite typo.toml", "unknown axis \"thread\"; did you mean"),
        ("run --suite name.toml", "in name.toml: unknown workload"),
        ("run --suite empty.toml", "no [[grid]]"),
        ("run --suite absent.toml", "cannot read absent.toml"),
        ("run --pattern trace:ids.txt", "line 2"),
        ("run --plugin absent.so", "absent.so"),
        ("run --out brief.toml", "choose another --out"),
        ("check --plugin dies.so", "dies.so crashed as it was loaded"),
        ("check --plugin twin.so", "two tables are called \"fixed\""),
        ("check --require speed", "unknown property"),
        ("report cut.json", "cut off"),
        ("report new.json", "upgrade tidbench"),
        ("gate --base cut.json --head tidbench", "cut off"),
        ("gate --base /bin/true --head tidbench", "does not answer as tidbench"),
    ];
    for (line, cause) in cases {
        let ran = work.run(line, 2);
        assert!(ran.stderr.contains(cause) && ran.stdout.is_empty(), "{line}: {}", ran.stderr);
    }
    assert!(!work.path("tidbench-out").exists());
}

#[test]
#[cfg(not(feature = "hip"))]
fn a_missing_device_is_not_replaced_by_the_model() {
    let work = Workspace::new();
    for line in ["run --workload dispatch --device hip", "gpu heap --device hip"] {
        assert!(work.run(line, 3).stderr.contains("no hip device"));
    }
    assert_eq!(work.results().cells, []);
}
