//! Replaying a graph of order-dependent kernels under each of the runtime's settings.

use super::child::Question;
use super::parent::{CannotProbe, Findings, ask, begin};
use crate::{Axes, Counters, DeviceKind, Policy, Settings};
use itertools::{Itertools, iproduct};
use tidbench_child::{Launcher, Limits};
use tidbench_results::{Cell, Key, Metric, Origin, Status, metric};

/// Each list has the HIP runtime's default, and values on both sides of the other's.
const POOLS: [u32; 4] = [4, 64, 256, 1024];
const BATCHES: [u32; 4] = [1, 16, 256, 1024];
/// Enough kernels to lap the largest pool, and to ramp up to the largest batch.
const KERNELS: u32 = 4096;
/// Graph sizes for a runtime with no settings to sweep.
const SIZES: [u32; 7] = [1, 16, 64, 256, 1024, 4096, 16_384];
/// A later replay meets the signals that an earlier one left.
const REPLAYS: u32 = 3;

const NOT_VARIED: &str = "the replay was correct, but HIP has sent graphs in batches only since 7.1, \
                          so the batch size had no effect";

/// Replays a graph in a fresh child for each case. `launcher` must lead to [`super::serve`].
pub fn replay(
    launcher: &Launcher,
    device: DeviceKind,
    limits: Limits,
) -> Result<Findings, CannotProbe> {
    let (mut findings, identity) = begin(launcher, device, limits)?;
    for settings in cases(device) {
        let mut child = configure(launcher, settings).spawn(limits)?;
        let mut cell = Cell::new(key(settings), Origin::Bundled, Status::Ok);
        match ask::<Option<Counters>>(&mut child, Question::Replay(settings)) {
            Ok(_) if identity.predates_batches => {
                (cell.status, cell.detail) = (Status::Unjudged, Some(NOT_VARIED.into()));
            }
            Ok(counters) => cell.metrics.extend(counters.into_iter().flat_map(|counters| {
                [
                    (metric::RING_SIZE, counters.ring_size),
                    (metric::SIGNALS_CREATED, counters.signals_created),
                ]
                .map(|(name, count)| (name.into(), Metric::exact(count as f64)))
            })),
            Err(stop) if stop.is_interrupt() => {
                findings.interrupted = true;
                return Ok(findings);
            }
            Err(stop) => (cell.status, cell.detail) = (stop.status(), Some(stop.to_string())),
        }
        cell.expected = device == DeviceKind::Model
            && cell.status == Status::Hung
            && settings.hang_is_expected();
        cell.repeat = Some(format!("tidbench gpu replay --device {device}"));
        findings.cells.push(cell);
    }
    findings.notes = conclude(device, &findings);
    Ok(findings)
}

fn cases(device: DeviceKind) -> Vec<Settings> {
    let base = Axes { device, packets: KERNELS, launches: REPLAYS, ..Axes::default() };
    let sweep = |policies: &[Policy]| {
        iproduct!(policies, [true, false], POOLS, BATCHES)
            .map(|(&policy, profiling, pool, batch)| Axes {
                policy,
                profiling,
                pool,
                batch,
                ..base
            })
            .collect()
    };
    let cases: Vec<_> = match device {
        DeviceKind::Model => sweep(Policy::ALL),
        DeviceKind::Hip => sweep(&[base.policy]),
        DeviceKind::Cuda => SIZES.map(|packets| Axes { packets, ..base }).into(),
    };
    cases.into_iter().map(|axes| Settings::new(axes).expect("within the limits")).collect()
}

/// The HIP runtime reads these once, as it starts.
fn configure(launcher: &Launcher, settings: Settings) -> Launcher {
    if settings.device != DeviceKind::Hip {
        return launcher.clone();
    }
    launcher
        // This is the default. If the user's shell turned it off, nothing would be batched.
        .with_env("DEBUG_CLR_GRAPH_PACKET_CAPTURE", "1")
        .with_env("ROC_SIGNAL_POOL_SIZE", settings.pool.to_string())
        .with_env("DEBUG_HIP_GRAPH_BATCH_SIZE", settings.batch.to_string())
        .with_env("GPU_FORCE_QUEUE_PROFILING", u8::from(settings.profiling).to_string())
}

/// Only the axes that reach the device.
fn key(settings: Settings) -> Key {
    let key = settings.to_key(Key { workload: "replay".into(), ..Key::default() });
    match settings.device {
        DeviceKind::Model => key,
        DeviceKind::Hip => Key { policy: None, ..key },
        DeviceKind::Cuda => Key { policy: None, pool: None, batch: None, profiling: None, ..key },
    }
}

fn conclude(device: DeviceKind, Findings { gpu, cells, .. }: &Findings) -> Vec<String> {
    let by_policy = cells.iter().chunk_by(|cell| &cell.key.policy);
    let tallies = by_policy.into_iter().map(|(policy, cells)| match policy {
        Some(policy) => format!("Modelled {policy} ring: {}.", tally(&Vec::from_iter(cells))),
        None => format!("{gpu}: {}.", tally(&Vec::from_iter(cells))),
    });
    let caveat = "CUDA has no setting for the signal pool or the graph batch, \
                  so only the number of kernels was swept.";
    (device == DeviceKind::Cuda).then(|| caveat.into()).into_iter().chain(tallies).collect()
}

fn tally(cells: &[&Cell]) -> String {
    let failed = || cells.iter().filter(|cell| cell.status != Status::Ok);
    let total = cells.len();
    if failed().next().is_none() {
        return format!("all {total} cases replayed correctly");
    }
    let statuses = failed().map(|cell| cell.status).sorted().dedup_with_count();
    let statuses = statuses.map(|(count, status)| format!("{count} {status}")).join(", ");
    let profiled = failed().all(|cell| cell.key.profiling == Some(true));
    format!("of {total} cases, {statuses}{}", if profiled { ", all with profiling on" } else { "" })
}
