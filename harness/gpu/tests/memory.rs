//! Memory grows no faster than the packets, and stays under the estimate. This is the only test in
//! its program, so nothing else allocates meanwhile.

use itertools::iproduct;
use peak_alloc::PeakAlloc;
use tidbench_gpu::{Axes, Gpu, Policy, Schedule, Settings, Submitter};

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

/// Room for what the test harness itself allocates.
const NOISE: u64 = 16 << 10;

fn peak_bytes(axes: Axes) -> u64 {
    let settings = Settings::new(axes).unwrap();
    let before = ALLOCATOR.current_usage();
    ALLOCATOR.reset_peak_usage();
    Submitter::new(&Gpu::open(axes.device).unwrap(), settings, 0).unwrap().run(|_| {}).unwrap();
    let peak = (ALLOCATOR.peak_usage() - before) as u64;
    assert!(peak <= settings.most_bytes(), "{peak} bytes for {axes:?}");
    peak
}

#[test]
fn memory_is_linear_in_packets() {
    for (&policy, &schedule) in iproduct!(Policy::ALL, Schedule::ALL) {
        let batch = if policy.deadlocks() { 1 } else { 256 };
        let axes = Axes { policy, schedule, batch, ..Axes::default() };
        // A power of two apart, so that vectors which double are equally full at both.
        let [small, large] =
            [62_500, 1_000_000].map(|packets| peak_bytes(Axes { packets, ..axes }));
        assert!(large <= 16 * small + NOISE, "{small} then {large} bytes for {axes:?}");
        peak_bytes(Axes { packets: 1, launches: 70_000, ..axes });
    }
}
