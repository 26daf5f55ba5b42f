use crate::Workspace;

#[test]
fn a_recorded_program_gets_a_table_that_takes_its_ids() {
    let work = Workspace::new();
    assert_eq!(
        work.run("record --out sh.trace -- sh -c 'echo passed through; exit 7'", 7).stdout,
        "passed through\n"
    );
    work.run("run --suite brief.toml --strategy adaptive --pattern trace:sh.trace", 0);
    assert_eq!(work.results().cells.len(), 3, "one for each scheme");

    work.write("ids.txt", "5000000000\r\n\r\n 5000000001\r\n");
    let ran = work.run("advise ids.txt --scheme kernel", 0);
    let recommended = work.results().recommended.unwrap();
    assert!(
        ["sharded", "adaptive", "dashmap", "papaya", "scc", "scc-index"]
            .contains(&recommended.as_str()),
        "{recommended}"
    );
    assert!(ran.stdout.contains("at thread 1 with kernel ids"), "{}", ran.stdout);
    work.run("advise ids.txt --scheme kernel --max-bytes 1", 3);
    assert_eq!(work.results().recommended, None);
}

#[test]
fn a_c_user_hears_only_of_tables_that_c_can_call_and_of_recycling() {
    let work = Workspace::new();
    work.plugin("table.so", &[]);
    let lives = (101..9101).map(|id| format!("0 start 100 {id}\n0 exit 100 {id}\n"));
    let lives = String::from_iter(lives);
    work.write("app.trace", &format!("tidbench-trace 1\n0 process 100 app\n{lives}0 end\n"));
    work.run("advise app.trace --scheme counter --plugin table.so", 0);

    let results = work.results();
    assert_eq!(results.recommended.as_deref(), Some("adaptive"));
    let tables = ["array", "adaptive", "floor", "floor-plugin"];
    assert!(results.cells.iter().all(|cell| tables.contains(&cell.key.strategy.as_str())));
    let notes = results.notes.join(" ");
    for sentence in [
        "Ruled out, refused with counter ids: array.",
        "If your program recycled its ids, these would take them all: array.",
        "2 slots are enough",
        "for the call into its C library",
    ] {
        assert!(notes.contains(sentence), "{notes}");
    }
}
