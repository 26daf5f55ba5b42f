use crate::exit::CommandResult;
use crate::{program, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    shell: clap_complete::Shell,
}

pub(super) fn run(args: Args, mut command: clap::Command) -> CommandResult {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, program::name(), &mut script);
    terminal::show(String::from_utf8_lossy(&script));
    Ok(())
}
