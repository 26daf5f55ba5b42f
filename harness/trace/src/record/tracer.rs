//! Turning ptrace's reports into a trace's events.

use super::job::Job;
use super::log::Log;
use super::ptrace::{self, Report};
use super::task::Task;
use crate::event::Event;
use libc::pid_t;
use std::collections::HashMap;
use std::io;
use std::process::ExitStatus;

/// Resumes `program`, and logs it and its descendants until it ends.
pub(super) fn follow(program: &Task, log: &mut Log) -> io::Result<ExitStatus> {
    let mut tracer = Tracer { threads: HashMap::new(), log };
    let mut job = Job::new(program.pid);
    let mut reports = Vec::new();
    let mut ended = None;
    tracer.add(program.pid, program);
    ptrace::resume(program.pid, Report::Exec);
    loop {
        // The kernel always offers the main thread first. Served one report at a time, it would
        // run ahead of its new threads, and more would be alive at once than without tracing.
        reports.extend(job.wait()?);
        while let Ok(Some(report)) = ptrace::wait(libc::WNOHANG) {
            reports.push(report);
        }
        for (tid, report) in reports.drain(..) {
            tracer.note(tid, report);
            if tracer.threads.get(&tid).is_some_and(|thread| thread.pid == program.pid) {
                job.note(tid, report);
            }
            match report {
                Report::Ended(status) if tid == program.pid => ended = Some(status),
                _ => ptrace::resume(tid, report),
            }
        }
        if let Some(status) = ended {
            return Ok(status);
        }
    }
}

struct Tracer<'a> {
    /// Every thread that has been logged and not yet reaped, so no id here can have been reused.
    threads: HashMap<pid_t, Thread>,
    log: &'a mut Log,
}

struct Thread {
    pid: pid_t,
    exited: bool,
}

impl Tracer<'_> {
    fn note(&mut self, tid: pid_t, report: Report) {
        // A new thread's first report can come before or after its creator's.
        self.meet(tid);
        match report {
            Report::Created => ptrace::other_id(tid).into_iter().for_each(|new| self.meet(new)),
            Report::Exec => self.exec(tid),
            Report::Exiting => self.exit(tid),
            Report::Ended(_) => {
                // A thread that is killed may never report `Exiting`.
                self.exit(tid);
                self.threads.remove(&tid);
            }
            Report::Signal(_) | Report::Stopped(_) | Report::Woken => {}
        }
    }

    fn meet(&mut self, tid: pid_t) {
        // One with no tracer has already been logged, and has ended.
        if !self.threads.contains_key(&tid)
            && let Ok(task @ Task { tracer: Some(_), .. }) = Task::read(tid)
        {
            self.add(tid, &task);
        }
    }

    fn add(&mut self, tid: pid_t, &Task { pid, ref name, .. }: &Task) {
        self.threads.insert(tid, Thread { pid, exited: false });
        self.log.write(match tid == pid {
            true => Event::Process { pid: pid as u32, name },
            false => Event::Start { pid: pid as u32, tid: tid as u32 },
        });
    }

    fn exec(&mut self, pid: pid_t) {
        // Whichever thread called `exec` takes the main thread's id, and its own is never reaped.
        if let Some(former) = ptrace::other_id(pid) {
            self.threads.remove(&former);
        }
        self.threads.insert(pid, Thread { pid, exited: false });
        let name = &Task::read(pid).map(|task| task.name).unwrap_or_default();
        self.log.write(Event::Exec { pid: pid as u32, name });
    }

    fn exit(&mut self, tid: pid_t) {
        if let Some(thread) = self.threads.get_mut(&tid).filter(|thread| !thread.exited) {
            thread.exited = true;
            self.log.write(Event::Exit { pid: thread.pid as u32, tid: tid as u32 });
        }
    }
}
