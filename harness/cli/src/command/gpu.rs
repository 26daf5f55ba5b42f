use crate::exit::{Exit, Outcome};
use crate::options::{DEFAULT_SEED, Out, Plugins};
use crate::output::Draft;
use crate::worker::{self, Role};
use tidbench_gpu::{DeviceKind, probe};
use tidbench_results::Cell;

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

pub(super) fn run(args: Args) -> Outcome {
    let mut draft = Draft::begin(&args.out, DEFAULT_SEED)?;
    let launcher =
        worker::launcher(&worker::this_program(), Role::Probe, &Plugins::default(), None);
    let probe = match args.probe {
        Probe::Replay => probe::replay,
        Probe::Heap => probe::heap,
    };
    let findings = probe(&launcher, args.device, probe::LIMITS).map_err(Exit::cannot_measure)?;
    draft.results.machine.gpu = Some(findings.gpu).filter(|_| args.device != DeviceKind::Model);
    (draft.results.cells, draft.results.notes) = (findings.cells, findings.notes);
    draft.finish(Cell::is_fault)
}
