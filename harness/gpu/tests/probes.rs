//! The probes, whose child is this test program running `child`.

use tidbench_child::{Launcher, Limits};
use tidbench_gpu::probe::{self, Findings, LIMITS};
use tidbench_gpu::{DeviceKind, Policy};
use tidbench_results::{Cell, Status, metric};

#[test]
#[ignore = "the other tests run this as their child"]
fn child() {
    let _not_a_child = probe::serve();
}

fn launcher() -> Launcher {
    let arguments = ["child", "--exact", "--ignored", "--nocapture"];
    Launcher::new(std::env::current_exe().unwrap(), arguments)
}

fn failures(findings: &Findings) -> Vec<&Cell> {
    findings.cells.iter().filter(|cell| cell.status.is_failure()).collect()
}

#[test]
fn the_heap_probe_tells_three_runtimes_apart() {
    let findings = probe::heap(&launcher(), DeviceKind::Model, LIMITS).unwrap();
    assert_eq!(
        findings.notes,
        [
            "Modelled rocm-5.5 heap: the limit is only a starting size; read-back is false; \
             zero is not safe.",
            "Modelled rocm-6.3 heap: the limit is only a starting size; read-back is true; \
             whether zero is safe is not known.",
            "Modelled cuda heap: the limit is a cap; read-back is true; zero is safe.",
        ]
    );
    let [fault] = failures(&findings)[..] else { panic!("{findings:?}") };
    assert_eq!(fault.key.to_string(), "heap/device=model/runtime=rocm-5.5/limit=0/block=2048");
    assert!(fault.expected && fault.value(metric::HANDED_OUT_BYTES).is_none());
}

#[test]
fn the_heap_probe_reports_what_each_runtime_does_with_a_limit_of_one() {
    let findings = probe::heap(&launcher(), DeviceKind::Model, LIMITS).unwrap();
    let mib = |cell: &Cell, metric| cell.value(metric).unwrap() as u64 >> 20;
    let seen: Vec<_> = (findings.cells.iter())
        .filter(|cell| cell.key.limit.as_deref() == Some("1") && cell.key.block == Some(2048))
        .map(|cell| {
            let locked = cell.detail.as_ref().unwrap().ends_with("a later set was refused");
            (mib(cell, metric::READ_BACK_BYTES), mib(cell, metric::HANDED_OUT_BYTES), locked)
        })
        .collect();
    assert_eq!(seen, [(64 << 10, 128, false), (2, 128, false), (4, 4, true)]);
}

#[test]
fn the_modelled_replay_hangs_only_where_a_policy_is_meant_to() {
    let findings = probe::replay(&launcher(), DeviceKind::Model, LIMITS).unwrap();
    assert!(!findings.cells.iter().any(Cell::is_fault));
    for (policy, note) in std::iter::zip(Policy::ALL, &findings.notes) {
        assert!(note.starts_with(&format!("Modelled {policy} ring")), "{note}");
        assert_eq!(note.ends_with("hung, all with profiling on."), policy.deadlocks(), "{note}");
    }
    assert_eq!(findings.notes.len(), Policy::ALL.len());
}

#[test]
fn a_hidden_gpu_is_no_device_and_never_the_model() {
    let hidden = launcher().with_env("CUDA_VISIBLE_DEVICES", "-1");
    for probe in [probe::heap, probe::replay] {
        let error = probe(&hidden, DeviceKind::Cuda, LIMITS).unwrap_err().to_string();
        assert!(error.starts_with("no cuda device: "), "{error}");
    }
}

/// These need the stand-in in place of the HIP runtime; `.ci/gpu` runs them.
mod standin {
    use super::*;
    use std::time::Duration;

    fn replay(fault: &str, limits: Limits) -> Findings {
        let launcher = launcher().with_env("TIDBENCH_STANDIN", fault);
        probe::replay(&launcher, DeviceKind::Hip, limits).unwrap()
    }

    #[test]
    #[ignore = "needs the HIP stand-in"]
    fn a_sound_runtime_passes() {
        let notes = replay("", LIMITS).notes;
        assert!(notes[0].starts_with("HIP stand-in (not a GPU) with HIP 7.1.25424"), "{notes:?}");
        assert!(notes[0].ends_with(": all 32 cases replayed correctly."), "{notes:?}");
    }

    #[test]
    #[ignore = "needs the HIP stand-in"]
    fn a_release_that_does_not_batch_is_not_judged() {
        let findings = replay("old", LIMITS);
        assert!(findings.gpu.contains("HIP 7.0.51831"), "{}", findings.gpu);
        assert!(findings.notes[0].ends_with("of 32 cases, 32 not judged."), "{:?}", findings.notes);
    }

    #[test]
    #[ignore = "needs the HIP stand-in"]
    fn a_malloc_that_always_faults_says_nothing_about_zero() {
        let launcher = launcher().with_env("TIDBENCH_STANDIN", "malloc");
        let findings = probe::heap(&launcher, DeviceKind::Hip, LIMITS).unwrap();
        assert_eq!(failures(&findings).len(), findings.cells.len());
        assert!(findings.notes[0].ends_with("whether zero is safe is not known."));
    }

    #[test]
    #[ignore = "needs the HIP stand-in"]
    fn a_runtime_that_blocks_is_hung_at_just_those_settings() {
        let findings = replay("hang", Limits { stall: Duration::from_secs(2), ..LIMITS });
        for Cell { key, status, .. } in &findings.cells {
            let blocks = key.profiling == Some(true) && key.batch > key.pool;
            assert_eq!(*status, if blocks { Status::Hung } else { Status::Ok }, "{key}");
        }
        assert_eq!(findings.cells.iter().filter(|cell| cell.is_fault()).count(), 6);
    }

    #[test]
    #[ignore = "needs the HIP stand-in"]
    fn lost_or_reordered_kernels_are_wrong() {
        for (fault, words) in [("reorder", "out of order"), ("drop", "but 12285 ran")] {
            let findings = replay(fault, LIMITS);
            assert!(findings.notes[0].ends_with("of 32 cases, 32 wrong."), "{:?}", findings.notes);
            assert!(findings.cells[0].detail.as_ref().unwrap().ends_with(words));
        }
    }

    #[test]
    #[ignore = "needs the HIP stand-in"]
    fn a_fault_that_kills_the_child_is_a_result() {
        let findings = probe::heap(&launcher(), DeviceKind::Hip, LIMITS).unwrap();
        let conclusion = "only a starting size; read-back is false; zero is not safe.";
        assert!(findings.notes[0].ends_with(conclusion), "{:?}", findings.notes);
        let [fault] = failures(&findings)[..] else { panic!("{findings:?}") };
        assert!(fault.is_fault() && fault.value(metric::READ_BACK_BYTES).is_some());
        assert!(fault.detail.as_ref().unwrap().contains("SIGABRT"), "{fault:?}");
    }
}
