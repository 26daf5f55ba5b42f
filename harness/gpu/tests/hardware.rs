//! The ring over a vendor's runtime, named by `TIDBENCH_DEVICE`. `.ci/gpu` uses the HIP stand-in.

use itertools::iproduct;
use tidbench_gpu::{Axes, Error, Gpu, Policy, Settings, Submitter};

fn submitter(axes: Axes) -> Submitter {
    let device = std::env::var("TIDBENCH_DEVICE").expect("cuda or hip").parse().unwrap();
    let settings = Settings::new(Axes { device, ..axes }).unwrap();
    Submitter::new(&Gpu::open(device).unwrap(), settings, 0).unwrap()
}

#[test]
#[ignore = "needs a device"]
fn each_packet_gives_one_record_in_order_on_any_thread() {
    for (&policy, batch, profiling) in iproduct!(Policy::ALL, [1, 12, 256], [true, false]) {
        let axes = Axes { policy, batch, profiling, packets: 700, launches: 2, ..Axes::default() };
        let mut submitter = submitter(axes);
        let mut sample = || {
            let mut records = Vec::new();
            submitter.reset().unwrap();
            match submitter.run(|record| records.push(record)) {
                Err(Error::Deadlock(_)) if Settings::new(axes).unwrap().hang_is_expected() => {
                    return;
                }
                outcome => outcome.unwrap(),
            }
            assert!(records.iter().map(|record| record.packet).eq(1..=1400), "{axes:?}");
            assert!(records.iter().all(|record| record.finished_ns.is_some() == profiling));
            assert!(records.is_sorted_by_key(|record| record.finished_ns), "{axes:?}");
            assert_eq!(records[0].finished_ns < records[1399].finished_ns, profiling);
        };
        sample();
        std::thread::scope(|scope| scope.spawn(sample).join()).unwrap();
    }
}
