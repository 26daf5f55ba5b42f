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
        ["sharded", "adaptive", "dashmap", "papaya", "scc"].contains(&recommended.as_str()),
        "{recommended}"
    );
    assert!(ran.stdout.contains("at thread 1 with kernel ids"), "{}", ran.stdout);
    work.run("advise ids.txt --scheme kernel --max-bytes 1", 3);
    assert_eq!(work.results().recommended, None);
}
