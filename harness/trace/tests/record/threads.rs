//! Every thread is recorded, in its own process.

use crate::recorder::{Dialogue, Out, SUBJECT};
use tidbench_trace::{Scheme, Source};

crate::tests![
    misses_none_of_ten_thousand_short_threads,
    counts_threads_that_never_get_to_run,
    follows_threads_that_make_threads_after_main_has_exited,
    keeps_forked_and_vforked_children_apart,
    follows_exec_from_another_thread,
    leaves_a_daemon_running,
    replaces_a_longer_trace,
];

/// Each process's threads created and peak alive.
fn shape(arguments: &[&str]) -> Vec<(usize, usize)> {
    let out = Out::new();
    assert!(out.record(&[&[*SUBJECT], arguments].concat()).status.success());
    let trace = out.trace();
    assert!(trace.processes().iter().all(|process| process.alive_at_end() == 0));
    trace.processes().iter().map(|p| (p.threads_created(), p.peak_alive())).collect()
}

fn misses_none_of_ten_thousand_short_threads() {
    let out = Out::new();
    let printed = String::from_utf8(out.record(&[*SUBJECT, "serial", "10000"]).stdout).unwrap();
    let own_ids: Vec<u64> = printed.lines().map(|line| line.parse().unwrap()).collect();
    let trace = out.trace();
    let process = trace.busiest();
    assert_eq!(process.ids(Scheme::Kernel).skip(1).collect::<Vec<_>>(), own_ids);
    assert_eq!((process.threads_created(), process.peak_alive()), (10_001, 2));
    assert_eq!((process.name(), trace.source()), ("subject", Source::Recording));
}

fn counts_threads_that_never_get_to_run() {
    assert_eq!(shape(&["abandon", "200"]), [(201, 201)]);
}

fn follows_threads_that_make_threads_after_main_has_exited() {
    assert!(matches!(shape(&["nested", "8"])[..], [(809, 2..=17)]));
}

fn keeps_forked_and_vforked_children_apart() {
    assert_eq!(shape(&["family"]), [(2, 2), (3, 2), (5, 2)]);
}

fn follows_exec_from_another_thread() {
    assert_eq!(shape(&["exec-from-thread"]), [(3, 3), (5, 2)]);
}

fn leaves_a_daemon_running() {
    let mut dialogue = Dialogue::start("daemon");
    assert!(dialogue.recorder.wait().unwrap().success());
    let trace = dialogue.out.trace();
    assert_eq!(trace.source(), Source::Recording);
    assert!(trace.processes()[1].alive_at_end() > 0);
    dialogue.say("still here");
    assert_eq!(dialogue.hear(), "still here");
    dialogue.hang_up();
    assert!(dialogue.hear().parse::<u32>().is_ok(), "it can still make threads");
}

fn replaces_a_longer_trace() {
    let out = Out::new();
    out.record(&[*SUBJECT, "serial", "20"]);
    out.record(&[*SUBJECT, "serial", "1"]);
    assert_eq!(out.trace().busiest().threads_created(), 2);
}
