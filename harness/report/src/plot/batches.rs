//! Packets per second against batch size.

use super::slice::{self, Curve};
use super::{Figure, Palette};
use crate::run::Run;
use crate::words;
use itertools::Itertools;
use tidbench_results::metric::OPS_PER_S;
use tidbench_results::{Cell, Key};

const CURVE: Curve = Curve {
    x_title: "batch, packets per doorbell",
    x: |key| key.batch,
    y_title: "packets per second",
    metric: OPS_PER_S,
};

/// The HIP runtime's default. Of the pools measured, the nearest to it is drawn.
const USUAL_POOL: u32 = 64;

pub fn figures(run: &Run, palette: &Palette) -> Vec<Figure> {
    let figures =
        slice::by_workload(run, OPS_PER_S).into_iter().filter_map(|(workload, mut cells)| {
            cells.retain(|cell| cell.key.batch.is_some());
            let caption = match cells.first()?.key.is_modelled() {
                true => "Modelled on the CPU: these are not GPU timings. Higher is better.",
                false => "Packets launched and finished per second; higher is better.",
            };
            let policy =
                |key: &Key| words::on_device(key.policy.as_deref().unwrap_or_default(), key);
            let charts = slice::split(cells, policy).into_iter().map(|(policy, cells)| {
                // With profiling off a policy has nothing to do, so those cells are the last choice.
                let cells = cells.into_iter().min_set_by_key(|Cell { key, .. }| {
                    (key.profiling == Some(false), key.pool.map(|pool| pool.abs_diff(USUAL_POOL)))
                });
                let (setting, cells) =
                    slice::fullest(&cells, |key| Key { batch: None, ..key.group() });
                let subtitle = words::setting(&Key {
                    policy: None,
                    device: None,
                    value_bytes: None,
                    ..setting
                });
                CURVE.chart(policy, subtitle, &cells, palette)
            });
            let (name, title) =
                (format!("batch {workload}"), format!("Throughput of {workload} against batch"));
            slice::lines(&name, &title, caption, &charts.collect_vec(), palette)
        });
    figures.collect()
}
