//! Finds the instructions at which a call can be paused, and pauses it at one.
//!
//! A single step costs microseconds, so only code that is new is stepped through. Code that has been
//! seen runs at full speed, up to breakpoints on the ways out of it. A million calls thus cost little
//! more than one, and the rare call that grows the table is found by the new code that it runs.

mod crash;
mod decode;
mod trap;

pub(crate) use crash::explain_crashes;

use super::is_in_table;
use decode::{Instruction, decode, return_address};
use std::collections::HashSet;
use std::fmt;
use trap::{Resume, Site, Stop, drive};

/// A trace ends after this many different instructions.
const MOST_INSTRUCTIONS: usize = 8000;
/// Code that has been seen is stepped through for this long, to pause a loop in a later round or a
/// function in a later call.
const MOST_REPEATS: usize = 12;

/// A moment in some work: `steps` after it first reaches `site`.
#[derive(Clone, Copy)]
pub(super) struct Point {
    site: Site,
    steps: usize,
    ip: usize,
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        crash::place(self.ip).fmt(f)
    }
}

/// Its collections never grow, as it runs in a handler that may have interrupted `malloc`.
struct Tracer {
    seen: HashSet<usize>,
    exits: Vec<Site>,
    points: Vec<Point>,
    latest_new: Option<Site>,
    repeats: usize,
    previous: Option<Stop>,
}

impl Tracer {
    fn add_exit(&mut self, address: usize) {
        if !self.seen.contains(&address) && self.exits.len() < MOST_INSTRUCTIONS {
            // SAFETY: a branch or a return leads there, and a driver runs with nothing planted.
            self.exits.extend(unsafe { Site::new(address) });
        }
    }

    fn on_stop(&mut self, stop: Stop) -> Resume {
        let instruction = decode(stop);
        let is_full = self.seen.len().max(self.points.len()) == MOST_INSTRUCTIONS;
        if is_full || matches!(instruction, Instruction::MasksSignals) {
            return Resume::ToTheEnd;
        }
        if let Some(address) =
            self.previous.replace(stop).and_then(|before| return_address(before, stop))
        {
            self.add_exit(address);
        }
        if self.seen.insert(stop.ip) {
            // SAFETY: the thread is at an instruction, and a driver runs with nothing planted.
            (self.latest_new, self.repeats) = (unsafe { Site::new(stop.ip) }, 0);
            if let Instruction::Branch(exits) = instruction {
                exits.into_iter().for_each(|exit| self.add_exit(exit));
            }
        } else {
            self.repeats += 1;
        }
        if self.repeats > MOST_REPEATS {
            self.exits.retain(|exit| !self.seen.contains(&exit.address));
            self.previous = None;
            return Resume::Until(&*self.exits);
        }
        if matches!(instruction, Instruction::Other) && is_in_table() {
            let point = |site| Point { site, steps: self.repeats, ip: stop.ip };
            self.points.extend(self.latest_new.map(point));
        }
        Resume::Step
    }
}

/// Runs `work`, and returns the moments at which a table was about to touch memory.
pub(super) fn trace(work: &mut dyn FnMut()) -> Vec<Point> {
    let mut tracer = Tracer {
        seen: HashSet::with_capacity(MOST_INSTRUCTIONS),
        exits: Vec::with_capacity(MOST_INSTRUCTIONS),
        points: Vec::with_capacity(MOST_INSTRUCTIONS),
        latest_new: None,
        repeats: 0,
        previous: None,
    };
    drive(None, &mut |stop| tracer.on_stop(stop), work);
    tracer.points
}

/// Runs `work`, and `paused` in a signal handler if it reaches `point` inside a table.
pub(super) fn pause_at(point: &Point, paused: &mut dyn FnMut(), work: &mut dyn FnMut()) {
    let mut steps = point.steps;
    let mut driver = |stop| {
        if steps > 0 && !matches!(decode(stop), Instruction::MasksSignals) {
            steps -= 1;
            return Resume::Step;
        }
        if is_in_table() {
            paused();
        }
        Resume::ToTheEnd
    };
    drive(Some(&point.site), &mut driver, work);
}
