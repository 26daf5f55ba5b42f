//! The program's streams, signals and status pass through.

use crate::recorder::{Dialogue, Out, SUBJECT, await_state, kill, recorder};
use libc::{SIGCONT, SIGINT, SIGKILL, SIGSEGV, SIGSTOP, SIGTERM, SIGTRAP, SIGTSTP};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;
use tidbench_trace::Source;

crate::tests![
    passes_on_streams_and_exit_code,
    leaves_signal_masks_and_actions_as_they_were,
    dies_of_the_signal_that_killed_the_program,
    delivers_each_signal_once,
    delivers_real_time_signals,
    keeps_the_trace_when_terminated,
    keeps_the_trace_and_takes_the_program_along_when_killed,
    stops_and_continues_with_the_program,
    passes_on_a_stop_after_one_that_was_cancelled,
    keeps_tracing_a_program_that_is_stopped_alone,
];

fn passes_on_streams_and_exit_code() {
    let output = Out::new().record(&["sh", "-c", "echo out; echo err >&2; exit 7"]);
    assert_eq!((&*output.stdout, &*output.stderr), (&b"out\n"[..], &b"err\n"[..]));
    assert_eq!(output.status.code(), Some(7));
}

fn leaves_signal_masks_and_actions_as_they_were() {
    let show = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"];
    let as_under_nohup = |command: &mut Command| {
        let ignore_hangup = || {
            // SAFETY: ignoring a signal runs no code of ours.
            unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
            Ok(())
        };
        // SAFETY: `signal` may be called between `fork` and `exec`.
        unsafe { command.pre_exec(ignore_hangup) }.output().unwrap()
    };
    let untraced = as_under_nohup(Command::new(show[0]).args(&show[1..]));
    assert!(untraced.status.success());
    assert_eq!(as_under_nohup(&mut recorder(&Out::new().path(), &show)), untraced);
}

fn dies_of_the_signal_that_killed_the_program() {
    for signal in [SIGSEGV, SIGTRAP, SIGKILL, libc::SIGPIPE, libc::SIGRTMAX()] {
        let out = Out::new();
        let status = out.record(&[*SUBJECT, "crash", &signal.to_string()]).status;
        assert_eq!((status.signal(), status.core_dumped()), (Some(signal), false));
        assert_eq!(out.trace().busiest().threads_created(), 4);
    }
}

fn delivers_each_signal_once() {
    let mut dialogue = Dialogue::start("converse");
    // The group is where a terminal sends Ctrl-C.
    for target in [-dialogue.pid(), dialogue.pid(), dialogue.subject].repeat(10) {
        kill(target, SIGINT);
        assert_eq!(dialogue.hear(), "02");
        // Lower signals go first at every step, so a second SIGINT would arrive before this.
        kill(dialogue.pid(), libc::SIGRTMAX());
        assert_eq!(dialogue.hear(), libc::SIGRTMAX().to_string());
    }
    assert!(dialogue.hang_up().success());
}

fn delivers_real_time_signals() {
    assert!(Out::new().record(&[*SUBJECT, "cancel"]).status.success());
}

fn interrupt(signal: i32) -> Source {
    let mut dialogue = Dialogue::start("converse");
    kill(dialogue.pid(), signal);
    assert_eq!(dialogue.recorder.wait().unwrap().signal(), Some(signal));
    assert_eq!(dialogue.hear(), "", "nothing is left to hold the output open");
    let trace = dialogue.out.trace();
    assert_eq!(trace.busiest().threads_created(), 5);
    trace.source()
}

fn keeps_the_trace_when_terminated() {
    assert_eq!(interrupt(SIGTERM), Source::Recording);
}

fn keeps_the_trace_and_takes_the_program_along_when_killed() {
    assert_eq!(interrupt(SIGKILL), Source::CutOffRecording);
}

fn stops_and_continues_with_the_program() {
    let mut dialogue = Dialogue::start("converse");
    for target in [-dialogue.pid(), dialogue.pid()] {
        kill(target, SIGTSTP);
        await_state(dialogue.pid(), 'T');
        await_state(dialogue.subject, 't');
        dialogue.say("awake");
        kill(target, SIGCONT);
        assert_eq!(dialogue.hear(), "awake");
    }
    assert!(dialogue.hang_up().success());
}

fn passes_on_a_stop_after_one_that_was_cancelled() {
    let mut dialogue = Dialogue::start("converse");
    kill(dialogue.pid(), SIGSTOP);
    await_state(dialogue.pid(), 'T');
    // The recorder never sees this one, as the SIGCONT discards it.
    kill(-dialogue.pid(), SIGTSTP);
    kill(dialogue.pid(), SIGCONT);
    dialogue.say("awake");
    assert_eq!(dialogue.hear(), "awake");
    // Lower signals go first, so the SIGCONT has been passed on once this has.
    kill(dialogue.pid(), libc::SIGRTMAX());
    assert_eq!(dialogue.hear(), libc::SIGRTMAX().to_string());

    kill(dialogue.pid(), SIGTSTP);
    await_state(dialogue.pid(), 'T');
    kill(dialogue.pid(), SIGCONT);
    assert!(dialogue.hang_up().success());
}

fn keeps_tracing_a_program_that_is_stopped_alone() {
    let mut dialogue = Dialogue::start("converse");
    kill(dialogue.subject, SIGSTOP);
    await_state(dialogue.subject, 't');
    dialogue.say("awake");
    // Long enough for a recorder to stop itself by mistake, or to let the program go.
    std::thread::sleep(std::time::Duration::from_millis(300));
    await_state(dialogue.subject, 't');
    kill(dialogue.subject, SIGCONT);
    assert_eq!(dialogue.hear(), "awake");
    assert!(dialogue.hang_up().success());
}
