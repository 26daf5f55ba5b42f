use super::Pattern;
use crate::fault::Fault;
use crate::{crew, host};
use std::collections::HashSet;
use tidstore::Id;

pub(super) const PATTERN: Pattern = Pattern {
    name: "os",
    about: "the kernel ids of real threads, started one after another",
    arrivals: |count, _| {
        // Other processes hold ids too, so asking for nearly all of them might never end.
        let most = host::kernel_setting("kernel/pid_max").ok_or_else(|| Fault::unjudged("cannot read kernel.pid_max"))? / 2;
        if count as u64 > most {
            return Err(Fault::unjudged(format_args!("kernel.pid_max leaves room for only {most} real ids")));
        }
        let (mut arrivals, mut distinct) = (Vec::new(), HashSet::new());
        while distinct.len() < count && !tidbench_child::interrupted() {
            // SAFETY: a plain system call.
            let thread = crew::small_thread().spawn(|| unsafe { libc::gettid() } as Id);
            let id = thread.map_err(Fault::no_thread)?.join().expect("it cannot panic");
            arrivals.push(id);
            distinct.insert(id);
        }
        Ok(arrivals)
    },
};
