//! What the device heap's limit really does.

pub(super) mod calls;
mod conclusion;
pub(super) mod interface;
mod model;
mod observation;

use super::parent::{CannotProbe, Findings, Stop, begin};
use crate::DeviceKind;
use calls::WhichHeap;
use conclusion::Conclusion;
use interface::MIB;
use itertools::iproduct;
use model::Behaviour;
use observation::Observation;
use strum::VariantArray;
use tidbench_child::{Launcher, Limits};

/// `None` leaves the runtime's default.
const HEAP_LIMITS: [Option<u64>; 5] = [Some(0), Some(1), None, Some(32 * MIB), Some(64 * MIB)];
/// One on each side of the 3072 bytes at which ROCm changes allocator.
const BLOCKS: [u32; 2] = [2048, 1 << 20];

/// Tries each limit and block size in a fresh child. `launcher` must lead to [`super::serve`].
pub fn heap(
    launcher: &Launcher,
    device: DeviceKind,
    limits: Limits,
) -> Result<Findings, CannotProbe> {
    let (mut findings, _) = begin(launcher, device, limits)?;
    let behaviours = match device {
        DeviceKind::Model => Behaviour::VARIANTS.iter().copied().map(Some).collect(),
        _ => vec![None],
    };
    for behaviour in behaviours {
        let (which, mut seen) = (WhichHeap { device, behaviour }, Vec::new());
        for (limit, block) in iproduct!(HEAP_LIMITS, BLOCKS) {
            let case = Observation::make(&mut launcher.spawn(limits)?, which, limit, block);
            if case.outcome.as_ref().is_err_and(Stop::is_interrupt) {
                findings.interrupted = true;
                return Ok(findings);
            }
            findings.cells.push(case.cell(which));
            seen.push(case);
        }
        let name = behaviour.map_or(findings.gpu.clone(), |it| format!("Modelled {it} heap"));
        findings.notes.push(format!("{name}: {}.", Conclusion::from(&seen)));
    }
    Ok(findings)
}
