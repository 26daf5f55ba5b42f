//! What a table costs as threads are added.

use super::slice::{self, Curve};
use super::{Figure, Palette};
use crate::run::Run;
use crate::scaling::{CAVEAT, COSTS};
use crate::words;
use itertools::Itertools;

pub fn figures(run: &Run, palette: &Palette) -> Vec<Figure> {
    let charts = COSTS.iter().filter_map(|cost| {
        let (setting, cells) = cost.curve(run)?;
        let curve = Curve {
            x_title: "threads with a value in the table",
            x: |key| key.ids,
            y_title: cost.per,
            metric: cost.metric,
        };
        let subtitle = format!("{}, {}", setting.workload, words::setting(&setting));
        Some(curve.chart(cost.title.into(), subtitle, &cells, palette))
    });
    let caption = format!("Both axes are logarithmic, and lower is better. {CAVEAT}");
    let title = "Cost against the number of threads";
    Vec::from_iter(slice::lines("scaling", title, &caption, &charts.collect_vec(), palette))
}
