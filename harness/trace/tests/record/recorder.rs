//! Running the recorder, and talking to the program under it.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use tidbench_trace::Trace;

/// subject.c, compiled.
pub static SUBJECT: LazyLock<&str> = LazyLock::new(|| {
    let program = concat!(env!("CARGO_TARGET_TMPDIR"), "/subject");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/record/subject.c");
    assert!(
        Command::new("cc").args(["-pthread", source, "-o", program]).status().unwrap().success()
    );
    program
});

/// The recorder, in a process group of its own.
pub fn recorder(out: &Path, command: &[&str]) -> Command {
    let mut recorder = Command::new(std::env::current_exe().unwrap());
    recorder.arg("--record").arg(out).args(command).process_group(0);
    recorder
}

/// A place for a trace.
pub struct Out(tempfile::TempDir);

impl Out {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("out.trace")
    }

    pub fn record(&self, command: &[&str]) -> Output {
        recorder(&self.path(), command).output().unwrap()
    }

    pub fn trace(&self) -> Trace {
        Trace::load(&self.path()).unwrap()
    }
}

/// The subject, under a recorder, echoing its input and the signals that it catches.
pub struct Dialogue {
    pub out: Out,
    pub recorder: Child,
    pub subject: i32,
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
}

impl Dialogue {
    pub fn start(mode: &str) -> Self {
        let out = Out::new();
        let mut command = recorder(&out.path(), &[*SUBJECT, mode]);
        let mut recorder = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) = (recorder.stdin.take(), recorder.stdout.take().unwrap());
        let mut dialogue =
            Self { out, recorder, subject: 0, input, output: BufReader::new(output) };
        dialogue.subject = dialogue.hear().parse().unwrap();
        dialogue
    }

    pub fn pid(&self) -> i32 {
        self.recorder.id() as i32
    }

    pub fn say(&mut self, line: &str) {
        writeln!(self.input.as_ref().unwrap(), "{line}").unwrap();
    }

    /// The next line, or nothing once every writer has gone.
    pub fn hear(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line.trim_end().to_owned()
    }

    pub fn hang_up(&mut self) -> ExitStatus {
        self.input = None;
        self.recorder.wait().unwrap()
    }
}

pub fn kill(pid: i32, signal: i32) {
    // SAFETY: no pointers are passed.
    assert_eq!(unsafe { libc::kill(pid, signal) }, 0);
}

/// Waits until /proc gives the process this state letter.
pub fn await_state(pid: i32, state: char) {
    const GIVE_UP: Duration = Duration::from_secs(60);
    let (began, line) = (Instant::now(), format!("State:\t{state}"));
    while !std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap().contains(&line) {
        assert!(began.elapsed() < GIVE_UP, "{pid} never reached state {state}");
        std::thread::sleep(Duration::from_millis(1));
    }
}
