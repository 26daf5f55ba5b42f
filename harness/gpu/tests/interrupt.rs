//! Ctrl-C during a probe. It is the only test in its program, as an interrupt is never forgotten.

use tidbench_child::Launcher;
use tidbench_gpu::{DeviceKind, probe};

/// Interrupts its parent when it is the child for a pool of 256, which the `hip` sweep reaches after
/// eight cases. Until then it answers as a sound runtime would.
const CHILD: &str = r#"
    read -r question
    case $question in
        *Identity*) echo '{"Ok":{"name":"a script"}}' >&0 ;;
        *'"pool":256'*) kill -INT $PPID; read -r _ ;;
        *) echo '{"Ok":null}' >&0 ;;
    esac
"#;

#[test]
fn finished_cells_survive_but_no_conclusion_is_drawn() {
    tidbench_child::catch_interrupts().unwrap();
    let launcher = Launcher::new("sh", ["-c", CHILD]);
    let findings = probe::replay(&launcher, DeviceKind::Hip, probe::LIMITS).unwrap();
    assert!(findings.interrupted && findings.notes.is_empty());
    assert_eq!(findings.cells.len(), 8);
}
