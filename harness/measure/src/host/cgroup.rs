//! The limits of this process's control group and of every group above it. Slurm and systemd put
//! the limit on a job or a slice, several levels above the group that holds the process.

use procfs::process::MountInfos;
use procfs::{FromRead, ProcessCGroups};
use std::fs;
use std::path::{Path, PathBuf};

/// Files that limit memory, in versions 2 and 1. Past `memory.high` a group is slowed, not killed.
const MEMORY_LIMITS: [&str; 3] = ["memory.max", "memory.high", "memory.limit_in_bytes"];

/// The folder of each group that the process is in or under, in every hierarchy.
pub(super) struct Groups(Vec<PathBuf>);

impl Groups {
    /// `root` is the root of the file system.
    pub(super) fn read(root: &Path) -> Self {
        let groups = ProcessCGroups::from_file(root.join("proc/self/cgroup")).map(|all| all.0);
        let mounts = MountInfos::from_file(root.join("proc/self/mountinfo")).map(|all| all.0);
        let (groups, mounts) = (groups.unwrap_or_default(), mounts.unwrap_or_default());
        let mut folders = Vec::new();
        for (group, mount) in itertools::iproduct!(&groups, &mounts) {
            let is_its_hierarchy = match group.controllers.first() {
                None => mount.fs_type == "cgroup2",
                Some(name) => mount.fs_type == "cgroup" && mount.super_options.contains_key(name),
            };
            // A container's mount starts at the container's own group.
            let below_mount = Path::new(&group.pathname).strip_prefix(&mount.root);
            if is_its_hierarchy && let Ok(below_mount) = below_mount {
                let top =
                    root.join(mount.mount_point.strip_prefix("/").unwrap_or(&mount.mount_point));
                folders.extend(below_mount.ancestors().map(|level| top.join(level)));
            }
        }
        Self(folders)
    }

    /// The bytes that can still be had under the tightest limit.
    pub(super) fn memory_left(&self) -> Option<u64> {
        let left = |folder: &PathBuf| {
            let limits = MEMORY_LIMITS.iter().filter_map(|file| number(folder, file, 0));
            Some(limits.min()?.saturating_sub(memory_held(folder)))
        };
        self.0.iter().filter_map(left).min()
    }

    /// The tightest quota of processor time, in percent of one CPU.
    pub(super) fn cpu_quota_percent(&self) -> Option<u32> {
        let percent = |folder: &PathBuf| {
            let version_2 = number(folder, "cpu.max", 0).zip(number(folder, "cpu.max", 1));
            let version_1 =
                number(folder, "cpu.cfs_quota_us", 0).zip(number(folder, "cpu.cfs_period_us", 0));
            let (quota, period) = version_2.or(version_1)?;
            (100 * quota).checked_div(period)?.try_into().ok()
        };
        self.0.iter().filter_map(percent).min()
    }
}

/// The `nth` word of a file. The kernel writes `max` or `-1` for no limit, which give `None`.
fn number(folder: &Path, file: &str, nth: usize) -> Option<u64> {
    fs::read_to_string(folder.join(file)).ok()?.split_whitespace().nth(nth)?.parse().ok()
}

/// What a group and those below it hold, apart from cached files, which the kernel would give up.
fn memory_held(folder: &Path) -> u64 {
    let text = fs::read_to_string(folder.join("memory.stat")).unwrap_or_default();
    let field = |name: &str| {
        text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
    };
    // Version 1 has a `shmem` too, but it leaves out the groups below.
    let either = |version_1, version_2| field(version_1).or(field(version_2)).unwrap_or(0u64);
    either("total_rss", "anon") + either("total_shmem", "shmem")
}
