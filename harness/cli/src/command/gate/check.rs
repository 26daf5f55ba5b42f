//! Running `check` on one side, as a user would. The side may be another build of this program.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;
use tidbench_gate::{CannotGate, Checker, Search};
use tidbench_results::{Cell, Results};

/// How often the gate looks for Ctrl-C while it waits.
const POLL: Duration = Duration::from_millis(20);

pub(super) struct CheckCommand {
    pub(super) program: PathBuf,
    pub(super) plugins: Vec<PathBuf>,
    pub(super) strategies: Vec<String>,
    /// The name under which the one plug-in is compared.
    pub(super) rename: Option<String>,
    pub(super) seed: u64,
    /// Whether `check`'s own repeat commands will still work when the gate has ended.
    pub(super) keeps_repeat: bool,
}

impl Checker for CheckCommand {
    fn check(&self, hazards: &[String], search: Search) -> Result<Vec<Cell>, CannotGate> {
        let failed =
            |why: &dyn std::fmt::Display| CannotGate::Check(format!("`check` did not run: {why}"));
        let scratch = tempfile::tempdir()
            .map_err(|e| failed(&format_args!("{e}; set TMPDIR to a writable folder")))?;
        let (out, log) = (scratch.path().join("out"), scratch.path().join("log"));
        let mut command = Command::new(&self.program);
        if self.rename.is_some() {
            std::os::unix::process::CommandExt::arg0(&mut command, crate::program::name());
        }
        command.arg("check").arg("--out").arg(&out).arg(format!("--seed={}", self.seed));
        command.args((search == Search::Short).then_some("--quick"));
        command.args(self.plugins.iter().flat_map(|path| ["--plugin".as_ref(), path.as_os_str()]));
        command.args(self.strategies.iter().map(|name| format!("--strategy={name}")));
        command.args(hazards.iter().map(|name| format!("--hazard={name}")));
        command.stdin(Stdio::null()).stdout(Stdio::null());
        command.stderr(std::fs::File::create(&log).map_err(|e| failed(&e))?);

        let mut child = command.spawn().map_err(|e| failed(&e))?;
        while child.try_wait().map_err(|e| failed(&e))?.is_none() && !tidbench_child::interrupted()
        {
            std::thread::sleep(POLL);
        }
        let _already_gone = (child.kill(), child.wait());
        if tidbench_child::interrupted() {
            return Err(CannotGate::Interrupted);
        }
        let results = Results::load(&out)
            .ok()
            .filter(|results| !results.run.partial && !results.cells.is_empty());
        let said = || failed(&std::fs::read_to_string(&log).unwrap_or_default().trim());
        let mut cells = results.ok_or_else(said)?.cells;
        for cell in &mut cells {
            self.rename.iter().for_each(|name| cell.key.strategy.clone_from(name));
            cell.repeat.take_if(|_| !self.keeps_repeat);
        }
        Ok(cells)
    }
}
