//! Made-up machines, as folders that hold what the kernel would show.

use super::{Cpus, Groups};
use std::fs;
use tempfile::TempDir;

const GIB: u64 = 1 << 30;
const VERSION_2: &str = "30 20 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw";

struct Root(TempDir);

impl Root {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn put(&self, path: &str, text: impl ToString) -> &Self {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.to_string() + "\n").unwrap();
        self
    }

    /// Gives CPU 0 the first of `values` in `file`, and so on.
    fn each_cpu(&self, file: &str, values: &[impl ToString]) -> &Self {
        for (id, value) in values.iter().enumerate() {
            self.put(&format!("sys/devices/system/cpu/cpu{id}/{file}"), value.to_string());
        }
        self
    }

    fn siblings(&self, lists: &[&str]) -> &Self {
        self.each_cpu("topology/thread_siblings_list", lists)
    }

    /// The CPUs in the order that workers get them, and how many workers have a whole fast core.
    fn placement(&self, allowed: impl IntoIterator<Item = usize>) -> (Vec<usize>, u32) {
        let cpus = Cpus::read(self.0.path(), &Vec::from_iter(allowed), None);
        ((0..).map_while(|worker| cpus.for_worker(worker)).collect(), cpus.topology().whole_cores())
    }

    fn groups(&self, membership: &str, mounts: &str) -> Groups {
        self.put("proc/self/cgroup", membership).put("proc/self/mountinfo", mounts);
        Groups::read(self.0.path())
    }
}

#[test]
fn siblings_come_after_every_physical_core_however_they_are_numbered() {
    let (adjacent, apart) = (["0-1", "0-1", "2-3", "2-3"], ["0,2", "1,3", "0,2", "1,3"]);
    assert_eq!(Root::new().siblings(&adjacent).placement(0..4), (vec![3, 1, 2, 0], 2));
    assert_eq!(Root::new().siblings(&apart).placement(0..4), (vec![3, 2, 1, 0], 2));
}

#[test]
fn only_the_allowed_cpus_count() {
    let root = Root::new();
    root.siblings(&["0-1", "0-1", "2-3", "2-3"]);
    assert_eq!(root.placement([0, 1]), (vec![1, 0], 1));
    assert_eq!(root.placement([0, 2]), (vec![2, 0], 2));
}

#[test]
fn efficiency_cores_come_after_performance_cores_and_before_siblings() {
    let root = Root::new();
    root.siblings(&["0-1", "0-1", "2-3", "2-3", "4", "5"]).put("sys/devices/cpu_atom/cpus", "4-5");
    assert_eq!(root.placement(0..6), (vec![3, 1, 5, 4, 2, 0], 2));
    assert_eq!(root.placement(4..6), (vec![5, 4], 2));
}

#[test]
fn a_much_slower_core_is_another_kind_but_a_slightly_slower_one_is_not() {
    let (capacities, frequencies) = ([1024, 1024, 446, 446], [5000, 5200, 3300, 3300]);
    for (file, speeds) in [("cpu_capacity", capacities), ("cpufreq/cpuinfo_max_freq", frequencies)]
    {
        assert_eq!(Root::new().each_cpu(file, &speeds).placement(0..4), (vec![1, 0, 3, 2], 2));
    }
}

#[test]
fn one_package_is_filled_before_the_next() {
    let root = Root::new();
    root.each_cpu("topology/physical_package_id", &[0, 1, 0, 1]);
    assert_eq!(root.placement(0..4), (vec![3, 1, 2, 0], 4));
}

#[test]
fn a_quota_limits_the_cores() {
    let root = Root::new();
    for (quota, cpus, cores) in [(None, 8, 8), (Some(250), 2, 2), (Some(50), 1, 0)] {
        let topology = Cpus::read(root.0.path(), &Vec::from_iter(0..8), quota).topology();
        assert_eq!((topology.usable_cpus(), topology.whole_cores()), (cpus, cores));
    }
}

#[test]
fn the_tightest_limit_above_the_process_applies() {
    let root = Root::new();
    root.put("sys/fs/cgroup/slurm/memory.max", 64 * GIB)
        .put("sys/fs/cgroup/slurm/cpu.max", "150000 100000")
        .put("sys/fs/cgroup/slurm/job/memory.max", 4 * GIB)
        .put("sys/fs/cgroup/slurm/job/memory.stat", format!("anon_thp 5\nanon {GIB}\nfile {GIB}"))
        .put("sys/fs/cgroup/slurm/job/task/memory.max", "max")
        .put("sys/fs/cgroup/slurm/job/task/cpu.max", "max 100000")
        .put("sys/fs/cgroup/slurm/other/memory.high", GIB);
    let groups = root.groups("0::/slurm/job/task", VERSION_2);
    assert_eq!((groups.memory_left(), groups.cpu_quota_percent()), (Some(3 * GIB), Some(150)));
    assert_eq!(root.groups("0::/slurm/other", VERSION_2).memory_left(), Some(GIB));
    assert_eq!(root.groups("0::/", VERSION_2).memory_left(), None);
}

#[test]
fn version_1_is_read_through_its_mounts_even_in_a_container() {
    let root = Root::new();
    root.put("cg/memory/memory.limit_in_bytes", 4 * GIB)
        .put("cg/memory/memory.stat", format!("rss 0\nshmem 0\ntotal_rss {GIB}\ntotal_shmem {GIB}"))
        .put("cg/memory/step/memory.limit_in_bytes", i64::MAX)
        .put("cg/cpu/cpu.cfs_quota_us", -1)
        .put("cg/cpu/cpu.cfs_period_us", 100_000)
        .put("cg/cpu/box/cpu.cfs_quota_us", 50_000)
        .put("cg/cpu/box/cpu.cfs_period_us", 100_000);
    let mounts = "31 20 0:27 /box /cg/memory rw - cgroup cgroup rw,memory\n\
                  32 20 0:28 / /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct";
    let groups = root.groups("4:memory:/box/step\n2:cpu,cpuacct:/box", mounts);
    assert_eq!((groups.memory_left(), groups.cpu_quota_percent()), (Some(2 * GIB), Some(50)));
}
