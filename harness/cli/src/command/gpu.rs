use crate::draft::{self, Draft};
use crate::exit::{CommandResult, Exit};
use crate::options::{Out, Plugins};
use crate::worker::{self, Role};
use tidbench_gpu::{DeviceKind, probe};
use tidbench_results::RunKind;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Probe {
    /// Replay graphs of order-dependent kernels, and check their answers
    Replay,
    /// Find out what the device heap's limit really does
    Heap,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    probe: Probe,
    /// model, cuda or hip
    #[arg(long, default_value = "model")]
    device: DeviceKind,
    #[command(flatten)]
    out: Out,
}

pub(super) fn run(args: Args) -> CommandResult {
    draft::produce(RunKind::Probe, &args.out, &[], |draft| probe(&args, draft))
}

fn probe(args: &Args, draft: &mut Draft) -> CommandResult {
    draft.begin()?;
    let launcher =
        worker::launcher(&worker::this_program(), Role::Probe, &Plugins::default(), None);
    let probe = match args.probe {
        Probe::Replay => probe::replay,
        Probe::Heap => probe::heap,
    };
    let findings = probe(&launcher, args.device, probe::LIMITS).map_err(Exit::unjudged)?;
    draft.results.machine.gpu = Some(findings.gpu).filter(|_| args.device != DeviceKind::Model);
    (draft.results.cells, draft.results.notes) = (findings.cells, findings.notes);
    Ok(())
}
