//! A recording that cannot be made says why, and does no harm.

use crate::recorder::{Out, recorder};
use std::fs;
use std::process::Output;

crate::tests![
    a_command_that_cannot_start_leaves_the_file_as_it_was,
    an_unwritable_trace_stops_the_command_from_running,
    an_earlier_trace_is_kept_and_any_other_file_refused,
    a_full_disk_lets_the_command_finish,
    says_when_another_tracer_is_in_the_way,
];

fn assert_fails(output: &Output, code: i32, message: &str) {
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains(message), "{said}");
    assert_eq!(output.status.code(), Some(code));
}

fn a_command_that_cannot_start_leaves_the_file_as_it_was() {
    let cases: [(&[&str], _); 3] = [
        (&[], "no command"),
        (&["./no-such-program"], r#""./no-such-program" was not found"#),
        (&["/dev/null"], "Permission denied"),
    ];
    for (command, message) in cases {
        let out = Out::new();
        assert_fails(&out.record(command), 2, message);
        assert!(!out.path().exists());
        fs::write(out.path(), "tidbench-trace 1\n").unwrap();
        assert_fails(&out.record(command), 2, message);
        assert_eq!(fs::read(out.path()).unwrap(), b"tidbench-trace 1\n");
    }
}

fn an_unwritable_trace_stops_the_command_from_running() {
    let out = Out::new();
    fs::create_dir(out.path()).unwrap();
    let output = out.record(&["echo", "ran"]);
    assert_fails(&output, 2, "cannot write");
    assert_eq!(output.stdout, b"");
}

fn an_earlier_trace_is_kept_and_any_other_file_refused() {
    let out = Out::new();
    fs::write(out.path(), "precious").unwrap();
    assert_fails(&out.record(&["true"]), 2, "is not a trace");
    assert_eq!(fs::read(out.path()).unwrap(), b"precious");

    fs::remove_file(out.path()).unwrap();
    out.record(&["true"]);
    let first = fs::read(out.path()).unwrap();
    assert_fails(&out.record(&["false"]), 1, "The earlier trace is kept as");
    assert_eq!(fs::read(out.path().with_added_extension("1")).unwrap(), first);
}

fn a_full_disk_lets_the_command_finish() {
    let output = recorder("/dev/full".as_ref(), &["echo", "ran"]).output().unwrap();
    assert_fails(&output, 3, "is cut off: No space left");
    assert_eq!(output.stdout, b"ran\n");
}

fn says_when_another_tracer_is_in_the_way() {
    let (inner, this) = (Out::new(), std::env::current_exe().unwrap());
    let path = inner.path();
    let nested = [this.to_str().unwrap(), "--record", path.to_str().unwrap(), "echo", "ran"];
    let output = Out::new().record(&nested);
    assert_fails(&output, 3, "already traces");
    assert_eq!((&*output.stdout, path.exists()), (&b""[..], false));
}
