//! Timing rivals in turn, so that the machine's noise falls on all alike.

/// Runs each of `rivals` once a round, in a new order each time. Returns each one's results.
pub fn interleave(rounds: usize, rivals: &mut [&mut dyn FnMut() -> f64]) -> Vec<Vec<f64>> {
    let mut results = vec![Vec::with_capacity(rounds); rivals.len()];
    let mut order = Vec::from_iter(0..rivals.len());
    for _ in 0..rounds {
        fastrand::shuffle(&mut order);
        order.iter().for_each(|&rival| results[rival].push(rivals[rival]()));
    }
    results
}

/// The mean of the middle half. It ignores outliers as a median does, but resolves less than a clock tick.
pub fn typical(mut results: Vec<f64>) -> f64 {
    results.sort_by(f64::total_cmp);
    let middle = &results[results.len() / 4..results.len() - results.len() / 4];
    middle.iter().sum::<f64>() / middle.len() as f64
}
