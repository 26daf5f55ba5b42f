//! Which CPUs share a core, which cores are of a slower kind, and so where workers should run.

use itertools::Itertools;
use std::cmp::Reverse;
use std::fs;
use std::path::Path;
use tidbench_results::Topology;

/// A core below this fraction of the best speed is of a slower kind. Cores of one kind differ by a few
/// percent, as makers let the best of them run faster.
const SAME_KIND: f64 = 0.85;

/// A logical CPU. The order of the fields is the order of preference.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cpu {
    /// Another CPU of the same core comes before this one.
    shares_core: bool,
    is_slow: bool,
    /// Workers on one package share its cache.
    package: Reverse<u32>,
    /// The first CPUs take most of the interrupts, so they are used last.
    id: Reverse<usize>,
}

/// The CPUs that this process may use.
pub(super) struct Cpus {
    best_first: Vec<Cpu>,
    quota_percent: Option<u32>,
}

impl Cpus {
    /// `root` is the root of the file system. A CPU that it does not describe counts as a whole core.
    pub(super) fn read(root: &Path, allowed: &[usize], quota_percent: Option<u32>) -> Self {
        let text = |file: &str| fs::read_to_string(root.join("sys/devices").join(file)).ok();
        let of_cpu = |id: usize, file: &str| text(&format!("system/cpu/cpu{id}/{file}"));
        let number = |id: usize, file: &str| of_cpu(id, file)?.trim().parse::<u32>().ok();
        // Arm states each core's capacity. On x86, the highest frequency tells the kinds apart.
        let slower_by = |file: &str| {
            let best = allowed.iter().filter_map(|&id| number(id, file)).max().unwrap_or(0);
            let is_slower = |speed| f64::from(speed) < SAME_KIND * f64::from(best);
            allowed
                .iter()
                .copied()
                .filter(|&id| number(id, file).is_some_and(is_slower))
                .collect_vec()
        };
        let mut slow = ["cpu_capacity", "cpufreq/cpuinfo_max_freq"].map(slower_by).concat();
        // Intel's efficiency cores can come close to the others in frequency, but are listed.
        slow.extend(cpu_list(&text("cpu_atom/cpus").unwrap_or_default()));
        if allowed.iter().all(|id| slow.contains(id)) {
            slow.clear();
        }
        let cpus = allowed.iter().map(|&id| {
            let siblings =
                cpu_list(&of_cpu(id, "topology/thread_siblings_list").unwrap_or_default());
            Cpu {
                shares_core: siblings.iter().any(|other| *other > id && allowed.contains(other)),
                is_slow: slow.contains(&id),
                package: Reverse(number(id, "topology/physical_package_id").unwrap_or(0)),
                id: Reverse(id),
            }
        });
        Self { best_first: cpus.sorted().collect(), quota_percent }
    }

    /// The CPU for a worker, counting from 0.
    pub(super) fn for_worker(&self, worker: usize) -> Option<usize> {
        self.best_first.get(worker).map(|cpu| cpu.id.0)
    }

    pub(super) fn topology(&self) -> Topology {
        let physical = || self.best_first.iter().filter(|cpu| !cpu.shares_core);
        Topology {
            cpus: self.best_first.len() as u32,
            physical_cores: physical().count() as u32,
            fast_cores: physical().filter(|cpu| !cpu.is_slow).count() as u32,
            quota_percent: self.quota_percent,
        }
    }
}

/// Reads a list in the kernel's form, such as `0-3,8`.
fn cpu_list(text: &str) -> Vec<usize> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    text.trim().split(',').filter_map(range).flatten().collect()
}
