use super::Pattern;
use crate::fault::Fault;
use crate::threads;
use rustix::thread::gettid;
use std::collections::HashSet;
use tidstore::Id;

pub(super) const PATTERN: Pattern = Pattern {
    name: "os",
    about: "the kernel ids of real threads, started one after another",
    arrivals: |count, _| {
        // Other processes hold ids too, so asking for nearly all of them might never end.
        let most = procfs::sys::kernel::pid_max().map_err(Fault::unjudged)? as u64 / 2;
        if count as u64 > most {
            return Err(Fault::unjudged(format_args!(
                "kernel.pid_max leaves room for only {most} real ids"
            )));
        }
        let (mut arrivals, mut distinct) = (Vec::new(), HashSet::new());
        while distinct.len() < count && !tidbench_child::interrupted() {
            // glibc has had a `gettid` of its own only since 2.30.
            let thread = threads::passing_thread().spawn(|| gettid().as_raw_pid() as Id);
            let id = thread.map_err(Fault::no_thread)?.join().expect("it cannot panic");
            arrivals.push(id);
            distinct.insert(id);
        }
        Ok(arrivals)
    },
};
