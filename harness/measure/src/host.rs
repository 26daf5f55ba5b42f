//! The machine that measures.

mod cgroup;
mod cpus;
#[cfg(test)]
mod tests;

use cgroup::Groups;
use core_affinity::CoreId;
use cpus::Cpus;
use std::path::Path;
use std::sync::LazyLock;
use sysinfo::{CpuRefreshKind, System};
use tidbench_results::{Machine, Topology};

/// Pinning reads this first, so it always comes from a thread that may still use every CPU.
static CPUS: LazyLock<Cpus> = LazyLock::new(|| {
    let allowed = core_affinity::get_core_ids().unwrap_or_default();
    let allowed = Vec::from_iter(allowed.iter().map(|core| core.id));
    let root = Path::new("/");
    Cpus::read(root, &allowed, Groups::read(root).cpu_quota_percent())
});
static TOPOLOGY: LazyLock<Topology> = LazyLock::new(|| CPUS.topology());

/// How many threads can run at the same time, if need be two to a core or on slower cores.
pub fn cpus() -> u32 {
    TOPOLOGY.usable_cpus()
}

/// The physical cores of the fastest kind that this process may use, within its quota. At least 1.
pub fn cores() -> u32 {
    TOPOLOGY.whole_cores().max(1)
}

/// Whether each of `threads` can have the whole of a core, and all of them the same kind.
pub(crate) fn has_cores_for(threads: u32) -> bool {
    threads <= TOPOLOGY.whole_cores()
}

/// Keeps the calling thread on the best CPU that no earlier worker has.
pub(crate) fn pin(worker: usize) {
    CPUS.for_worker(worker).map(|id| core_affinity::set_for_current(CoreId { id }));
}

/// The memory that measuring may take: half of what is free, in the machine and in our control groups.
pub(crate) fn memory_budget() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    let in_groups = Groups::read(Path::new("/")).memory_left();
    system.available_memory().min(in_groups.unwrap_or(u64::MAX)) / 2
}

/// The description that goes into results.
pub fn machine() -> Machine {
    let mut system = System::new();
    system.refresh_cpu_list(CpuRefreshKind::nothing());
    Machine {
        cpu: system.cpus().first().map_or("unknown", |cpu| cpu.brand().trim()).to_owned(),
        cores: cores(),
        topology: Some(*TOPOLOGY),
        os: Some(System::kernel_long_version()),
        gpu: None,
    }
}
