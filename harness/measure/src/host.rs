//! The machine that measures.

use std::sync::LazyLock;
use sysinfo::{CpuRefreshKind, System};
use tidbench_results::Machine;

/// The cores that this process may use.
pub fn cores() -> u32 {
    static CORES: LazyLock<u32> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, |n| n.get() as u32));
    *CORES
}

/// The memory that measuring may take: half of what is free, in the machine and in our container.
pub(crate) fn memory_budget() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    let in_container = system
        .cgroup_limits()
        .map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    system.available_memory().min(in_container) / 2
}

/// The description that goes into results.
pub fn machine() -> Machine {
    let mut system = System::new();
    system.refresh_cpu_list(CpuRefreshKind::nothing());
    Machine {
        cpu: system.cpus().first().map_or("unknown", |cpu| cpu.brand().trim()).to_owned(),
        cores: cores(),
        os: Some(System::kernel_long_version()),
        gpu: None,
    }
}
