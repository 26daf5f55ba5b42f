//! The parent's side: a child for each hazard, a few at a time.

use crate::child::Question;
use crate::{Candidate, Hazard, Options, cell};
use itertools::{Itertools, iproduct};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{io, thread};
use tidbench_child::{Failure, Launcher, Limits, interrupted};
use tidbench_results::Cell;

const LIMITS: Limits = Limits { stall: Duration::from_secs(2), memory: 2 << 30 };

/// A child that has run this long may be hung, so another starts beside it. That bounds the time for
/// a table however many hazards it hangs in.
const HEAD_START: Duration = Duration::from_millis(500);

/// Children at once, not counting those past their head start. More would strain limits on threads.
const FEWEST_CHILDREN: usize = 2;
const MOST_CHILDREN: usize = 4;

/// Puts each selected hazard to each candidate. `on_cell` sees cells as they finish; the result has
/// them by candidate and then hazard. After an interrupt it has those that had finished.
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
    let cores = thread::available_parallelism()?.get().clamp(FEWEST_CHILDREN, MOST_CHILDREN);
    let mut waiting = iproduct!(candidates, options.selected().collect_vec()).enumerate();
    let (mut running, mut cells) = (Vec::<(usize, Instant)>::new(), Vec::new());
    let (finish, finished) = mpsc::channel();
    thread::scope(|scope| {
        loop {
            let young = running.iter().filter(|(_, since)| since.elapsed() < HEAD_START).count();
            if let Some((job, (candidate, hazard))) =
                (young < cores && !interrupted()).then(|| waiting.next()).flatten()
            {
                let finish = finish.clone();
                thread::Builder::new().spawn_scoped(scope, move || {
                    finish.send((job, ask(launcher, candidate, hazard, options))).is_ok()
                })?;
                running.push((job, Instant::now()));
            } else if running.is_empty() {
                cells.sort_by_key(|&(job, _)| job);
                return Ok(cells.into_iter().map(|(_, cell)| cell).collect());
            } else if let Ok((job, cell)) = finished.recv_timeout(HEAD_START / 50) {
                running.retain(|&(other, _)| other != job);
                cells.extend(cell.inspect(&mut on_cell).map(|cell| (job, cell)));
            }
        }
    })
}

fn ask(
    launcher: &Launcher,
    candidate: &Candidate,
    hazard: &Hazard,
    options: &Options,
) -> Option<Cell> {
    let question = Question {
        candidate: (candidate.name().into(), candidate.origin),
        hazard: hazard.name.into(),
        seed: options.seed,
        time_cap: options.time_cap,
    };
    let answer = match launcher.spawn(LIMITS) {
        Ok(mut child) => child.ask(&question),
        Err(error) => Err(Failure::Machine(format!("no process could be started: {error}"))),
    };
    cell::judge(candidate, hazard, options, answer)
}
