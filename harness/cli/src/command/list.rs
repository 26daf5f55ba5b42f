use crate::exit::CommandResult;
use crate::options::Plugins;
use crate::{terminal, worker};
use tidbench_measure::{SUITES, choices, workload};
use tidbench_results::axis::Domain;
use tidbench_results::key::{AXES, PATTERN};
use tidbench_results::text::printable;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    plugins: Plugins,
}

fn section<N: ToString, A: ToString>(title: &str, rows: impl IntoIterator<Item = (N, A)>) {
    terminal::show(format_args!("{title}\n"));
    for (name, about) in rows {
        let line = format!("  {:<22} {}", name.to_string(), about.to_string());
        terminal::show(printable(&line) + "\n");
    }
}

pub(super) fn run(args: Args) -> CommandResult {
    let (_, listings) = worker::ours(&args.plugins)?;
    section(
        "strategy",
        listings
            .iter()
            .map(|listing| (&listing.name, format!("{}: {}", listing.origin, listing.design))),
    );
    section("workload", workload::ALL.iter().map(|workload| (workload.name, workload.about)));
    for axis in AXES.iter().filter(|axis| axis.domain == Domain::Name) {
        let trace = ("trace:FILE", "the threads of a recorded program, or a list of ids");
        let trace = (axis.name == PATTERN.name).then_some(trace);
        section(axis.name, choices(axis).into_iter().chain(trace));
    }
    let hazards = tidbench_check::hazards()
        .iter()
        .map(|hazard| (hazard.name, format!("{}: {}", hazard.kind, hazard.about)));
    section(
        "hazard",
        hazards.chain(
            tidbench_gpu::HAZARDS.map(|(name, about)| (name, format!("ring fault: {about}"))),
        ),
    );
    section("suite", SUITES.map(|(name, about, _)| (name, about)));
    Ok(())
}
