use crate::exit::Outcome;
use crate::options::Plugins;
use crate::{terminal, worker};
use strum::VariantArray;
use tidbench_gpu::{DeviceKind, Policy, Schedule};
use tidbench_measure::{SUITES, pattern, workload};
use tidbench_trace::Scheme;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    plugins: Plugins,
}

fn section<N: ToString, A: ToString>(title: &str, rows: impl IntoIterator<Item = (N, A)>) {
    terminal::show(format_args!("{title}\n"));
    for (name, about) in rows {
        let line = format!("  {:<22} {}", name.to_string(), about.to_string());
        terminal::show(line.replace(char::is_control, " ") + "\n");
    }
}

pub(super) fn run(args: Args) -> Outcome {
    let (_, listings) = worker::ours(&args.plugins)?;
    section(
        "strategy",
        listings
            .iter()
            .map(|listing| (&listing.name, format!("{}: {}", listing.origin, listing.design))),
    );
    section("workload", workload::ALL.iter().map(|workload| (workload.name, workload.about)));
    let trace = ("trace:FILE", "the threads of a recorded program, or a list of ids");
    section(
        "pattern",
        pattern::ALL.iter().map(|pattern| (pattern.name, pattern.about)).chain([trace]),
    );
    section("scheme", Scheme::VARIANTS.iter().map(|scheme| (scheme, scheme.description())));
    section("device", DeviceKind::ALL.iter().map(|device| (device, device.description())));
    section("policy", Policy::ALL.iter().map(|policy| (policy, policy.description())));
    section("schedule", Schedule::ALL.iter().map(|schedule| (schedule, schedule.description())));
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
