//! The hazards find each planted fault and nothing else.

use tidbench_results::{Cell, Status};

#[test]
fn exactly_the_faulty_policies_fail() {
    let cells = tidbench_gpu::hazards();
    let failed = || cells.iter().filter(|cell| cell.status != Status::Ok);
    let found = failed().map(|c| (&*c.key.workload, c.key.policy.as_deref().unwrap(), c.status));
    assert_eq!(
        Vec::from_iter(found),
        [
            ("signal-deadlock", "busy-only", Status::Hung),
            ("signal-deadlock", "max-pool", Status::Hung),
            ("signal-deadlock", "max-pool-lookahead", Status::Hung),
            ("signal-leak", "uncollected", Status::Wrong),
        ]
    );
    assert_eq!(cells.len(), 16);
    assert!(!cells.iter().any(Cell::is_fault));
    let smallest = failed().next().unwrap().repeat.as_ref().unwrap();
    assert!(smallest.contains("--pool 3 --batch 2 --packets 3"), "{smallest}");
}
