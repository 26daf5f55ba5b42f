//! The program, as users run it.

mod advise;
mod bad_input;
mod check;
mod compare;
mod conclusion;
mod folder;
mod gate;
mod machine;
mod run;
mod since;

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use tidbench_results::{Cell, Results};

/// A folder to run the program in.
struct Workspace(tempfile::TempDir);

struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

fn send(signal: i32, child: &Child) {
    // SAFETY: a plain system call, on our own child, which has not been waited for.
    unsafe { libc::kill(child.id() as i32, signal) };
}

impl Workspace {
    fn new() -> Self {
        let work = Self(tempfile::tempdir().unwrap());
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_tidbench"), work.path("tidbench")).unwrap();
        work.write("brief.toml", "effort = { processes = 1, samples = 1, sample-us = 50 }\n[[grid]]\nworkload = 'lookup'\nthreads = 1\nids = 100\ntimed = false");
        work
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn plugin(&self, name: &str, switches: &[&str]) {
        let here = Path::new(env!("CARGO_MANIFEST_DIR"));
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-o"])
            .arg(self.path(name))
            .arg(here.join("tests/cli/table.c"));
        cc.arg("-I")
            .arg(here.join("../../include"))
            .args(switches.iter().map(|switch| format!("-D{switch}")));
        assert!(cc.status().unwrap().success());
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(self.path("tidbench"));
        command.args(shlex::split(line).unwrap()).current_dir(&self.0);
        command
    }

    /// Runs a command line, which must exit with `status`.
    #[track_caller]
    fn run(&self, line: &str, status: i32) -> Ran {
        Self::finish(self.command(line), status)
    }

    /// Runs a command line from a shell that has first run `setup`.
    #[track_caller]
    fn run_after(&self, setup: &str, line: &str, status: i32) -> Ran {
        let mut shell = Command::new("bash");
        shell.args(["-c", &format!("{setup}; exec ./tidbench {line}")]).current_dir(&self.0);
        Self::finish(shell, status)
    }

    /// Starts a command line on `table.so`, which then stops at id 50 until the file `hold` is removed.
    fn start_held(&self, line: &str) -> Child {
        let hold = "while (id == 50 && !access(\"hold\", F_OK)) { system(\"echo $PPID > draft; mv draft held\"); usleep(100000); }";
        self.plugin("table.so", &[&format!("ON_GET={hold}")]);
        self.write("hold", "");
        let mut run =
            self.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while !self.path("held").exists() {
            assert_eq!(run.try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        run
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    #[track_caller]
    fn finish(mut command: Command, status: i32) -> Ran {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let ran = Ran {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        };
        assert_eq!(ran.status, status, "{command:?}\n{}{}", ran.stdout, ran.stderr);
        ran
    }

    fn results(&self) -> Results {
        Results::load(&self.path("tidbench-out/results.json")).unwrap()
    }

    fn cell(&self, strategy: &str) -> Cell {
        self.results().cells.into_iter().find(|cell| cell.key.strategy == strategy).unwrap()
    }
}
