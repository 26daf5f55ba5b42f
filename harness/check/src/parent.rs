//! The parent's side: a child for each hazard, a few at a time.

use crate::candidate::Candidate;
use crate::cell;
use crate::child::{Answer, Question, Subject};
use crate::context::Effort;
use crate::finding::{Explanation, Finding};
use crate::hazard::Hazard;
use crate::options::Options;
use crate::symbols::Backtraces;
use itertools::{Itertools, iproduct};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};
use std::time::Duration;
use std::{io, process, thread};
use tidbench_child::{Failure, Launcher, Limits, interrupted, memory_file};
use tidbench_results::Cell;

/// A child notices hangs itself. This limit is for one that is too damaged to.
const LIMITS: Limits = Limits { stall: Duration::from_secs(20), memory: 2 << 30 };

/// Children at once. More would strain limits on threads.
const FEWEST_CHILDREN: usize = 2;
const MOST_CHILDREN: usize = 4;

/// Puts each selected hazard to each candidate. `on_cell` sees cells as they finish; the result has
/// them by candidate and then hazard. After an interrupt, or a fault under [`Options::fail_fast`], it
/// has those that had finished.
///
/// # Errors
///
/// A thread could not be started.
pub fn run(
    launcher: &Launcher,
    candidates: &[Candidate],
    options: &Options,
    mut on_cell: impl FnMut(&Cell),
) -> io::Result<Vec<Cell>> {
    let children = thread::available_parallelism()?.get().clamp(FEWEST_CHILDREN, MOST_CHILDREN);
    let jobs = iproduct!(candidates, options.selected().collect_vec()).collect_vec();
    let searches = jobs.iter().filter(|(_, hazard)| hazard.is_search()).count();
    let search_time = options.search_time / searches.div_ceil(children).max(1) as u32;
    // A table that hashes addresses would otherwise take other paths when a seed is repeated.
    let launcher = launcher.with_fixed_addresses();
    let (waiting, stop) = (Mutex::new(jobs.into_iter().enumerate()), AtomicBool::new(false));
    let next = || waiting.lock().ok()?.next().filter(|_| !interrupted() && !stop.load(Relaxed));
    let (finish, finished) = mpsc::channel();
    let work = |child: usize, finish: mpsc::Sender<_>| {
        let core = process::id() as usize + child;
        let effort = Effort {
            scale: options.effort,
            search_time,
            time_cap: options.time_cap,
            seed: options.seed,
            core,
        };
        while let Some((job, (candidate, hazard))) = next() {
            let judged = ask(&launcher, candidate, hazard, effort, &stop)
                .map(|answer| cell::judge(candidate, hazard, options, answer));
            if let Some(judged) = judged {
                stop.fetch_or(options.fail_fast && judged.cell.is_fault(), Relaxed);
                let _ = finish.send((job, judged));
            }
        }
    };
    thread::scope(|scope| {
        for (child, finish) in itertools::repeat_n(finish, children).enumerate() {
            let started = thread::Builder::new().spawn_scoped(scope, move || work(child, finish));
            started.inspect_err(|_| stop.store(true, Relaxed))?;
        }
        let judged = finished
            .into_iter()
            .inspect(|(_, judged)| on_cell(&judged.cell))
            .sorted_by_key(|&(job, _)| job);
        Ok(cell::report_each_cause_once(judged.map(|(_, judged)| judged)))
    })
}

/// `None` if the hazard was stopped before it had an answer.
fn ask(
    launcher: &Launcher,
    candidate: &Candidate,
    hazard: &Hazard,
    effort: Effort,
    stop: &AtomicBool,
) -> Option<Answer> {
    let ended = |finding| Answer { outcome: Err(finding), explanation: None };
    let (stacks, mut child) = match memory_file()
        .and_then(|stacks| Ok((stacks, launcher.spawn(LIMITS)?)))
    {
        Ok(started) => started,
        Err(error) => {
            return Some(ended(Finding::Unjudged(format!("no process could be started: {error}"))));
        }
    };
    let known = || Subject::Known(candidate.name().into(), candidate.origin());
    let question = Question {
        subject: candidate.plugin_files().cloned().map_or_else(known, Subject::Plugin),
        hazard: hazard.name.into(),
        effort,
        stacks: format!("/proc/{}/fd/{}", process::id(), stacks.as_raw_fd()).into(),
    };
    let mut answer = match child.ask_until(&question, stop) {
        Ok(answer) => answer,
        Err(Failure::Crashed(how) | Failure::OutOfMemory(how)) => ended(Finding::Crashed(how)),
        Err(Failure::Hung(how)) => ended(Finding::Hung(how)),
        Err(Failure::Machine(why)) => ended(Finding::Unjudged(why)),
        Err(Failure::Interrupted) => return None,
    };
    if answer.outcome.is_err() && answer.explanation.is_none() {
        let backtraces = Backtraces::read(&io::read_to_string(&stacks).unwrap_or_default());
        answer.explanation =
            Some(Explanation { text: backtraces.of_the_failure(), cause: backtraces.cause() });
    }
    Some(answer)
}
