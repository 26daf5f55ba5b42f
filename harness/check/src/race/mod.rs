//! Races that do not depend on luck: one call is paused at each of its instructions in turn, on a new
//! table each time, while another runs from start to end.

mod acts;
mod fork;
mod handler;
mod layout;
mod ledger;
mod own;
mod partner;
#[cfg_attr(not(target_arch = "x86_64"), path = "no_step.rs")]
mod step;

pub(crate) use acts::{Act, by_id};
pub(crate) use layout::Layout;
pub(crate) use ledger::Ledger;
pub(crate) use own::{OwnAct, own_slots};
pub(crate) use partner::{Partner, Patience};
pub(crate) use step::explain_crashes;

use crate::finding::{Outcome, needs};
use crate::probe::{Probe, audit_freed_memory};
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::atomic::{Ordering::SeqCst, compiler_fence};
use std::time::{Duration, Instant};
use tidbench_child::doing;

/// Marks the steps that `tidbench.h` does not provide for.
pub(crate) const INTERRUPTION: &str = "was interrupted";

thread_local!(static IN_TABLE: Cell<bool> = const { Cell::new(false) });

/// Runs a call to the table under test: only those are worth pausing.
#[inline(always)]
pub(crate) fn in_table<R>(call: impl FnOnce() -> R) -> R {
    let before = IN_TABLE.replace(true);
    compiler_fence(SeqCst);
    let result = call();
    compiler_fence(SeqCst);
    IN_TABLE.set(before);
    result
}

#[cfg(target_arch = "x86_64")]
fn is_in_table() -> bool {
    IN_TABLE.get() && !tidbench_heap::activity().inside
}

/// Who makes the second call.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Intruder {
    Thread,
    /// A thread that starts more, and so sleeps even when nothing holds it up.
    Crowd,
    /// A signal handler on the paused thread.
    Handler,
    /// The child of another thread's `fork`.
    Child,
}

impl Intruder {
    fn in_words(self) -> &'static str {
        match self {
            Self::Thread | Self::Crowd => "another thread",
            Self::Handler => "a signal handler",
            Self::Child => "another thread's forked child",
        }
    }
}

/// One table and the two pieces of work that race on it.
pub(crate) trait Scene: Sync {
    fn paused(&self) -> Outcome;
    fn intrude(&self) -> Outcome;
    /// Judges the table once both are done.
    fn settle(&self) -> Outcome;
}

pub(crate) struct Race<'a> {
    pub(crate) intruder: Intruder,
    /// What the paused thread and the intruder do, as verbs.
    pub(crate) verbs: [&'static str; 2],
    /// What the table holds at the start.
    pub(crate) table: String,
    pub(crate) scene: Box<dyn Fn() -> Outcome<Box<dyn Scene + 'a>> + Sync + 'a>,
}

/// Runs every interleaving of `races`, and says how many there were.
pub(crate) fn explore(probe: &Probe, races: Vec<Race>) -> Outcome<String> {
    needs(!races.is_empty(), "the table does not offer the calls that this hazard races")?;
    let partner = Partner::start()?;
    let all = || {
        let each = races.iter().zip(1..).map(|(race, nth)| {
            // On a slow table, the first races leave some time for the last.
            let share = 0.4 + 0.6 * f64::from(nth) / races.len() as f64;
            race.explore(probe, &partner, share)
        });
        each.sum::<Outcome<usize>>()
    };
    let in_handler = races.iter().any(|race| race.intruder == Intruder::Handler);
    let pauses = if in_handler { handler::watched(probe, all) } else { all() }?;
    if pauses == 0 {
        return Err(crate::finding::Finding::Unjudged("no call could be paused".into()));
    }
    probe.answers.overlook_refusals();
    Ok(format!("right in {pauses} interleavings of {} races", races.len()))
}

impl Race<'_> {
    fn explore(&self, probe: &Probe, partner: &Partner, share: f64) -> Outcome<usize> {
        if !probe.within(share) {
            return Ok(0);
        }
        let ([paused, intrudes], intruder, table) =
            (self.verbs, self.intruder.in_words(), &self.table);
        let in_turn = format!("a thread {paused} and {intruder} {intrudes}, in turn, {table}");
        let patience = self.trial(&in_turn, |scene| self.rehearse(scene, partner))?;
        let mut points = self.trial(&in_turn, |scene| {
            let mut outcome = Ok(());
            let points = step::trace(&mut || outcome = scene.paused());
            outcome.map(|()| points)
        })?;
        probe.rng().shuffle(&mut points);
        let is_allowed = matches!(self.intruder, Intruder::Thread | Intruder::Crowd);
        let stopped = if is_allowed { "was paused" } else { INTERRUPTION };
        let mut pauses = 0;
        for point in points.iter().take_while(|_| probe.within(share)) {
            let story = format!(
                "a thread that {paused} {stopped} at {point} and {intruder} {intrudes}, {table}"
            );
            pauses += usize::from(
                self.trial(&story, |scene| {
                    self.interleave(scene, point, partner, patience, &story)
                })
                .map_err(|finding| {
                    if is_allowed { finding } else { finding.outside_the_contract() }
                })?,
            );
        }
        Ok(pauses)
    }

    /// Runs `work` on a new scene, and judges what it leaves.
    fn trial<R>(&self, story: &str, work: impl FnOnce(&dyn Scene) -> Outcome<R>) -> Outcome<R> {
        doing(format_args!("{story}"));
        let run = || {
            // A table that has answered wrongly is leaked, as destroying it could crash.
            let scene = ManuallyDrop::new((self.scene)()?);
            let result = work(&**scene)?;
            scene.settle()?;
            drop(ManuallyDrop::into_inner(scene));
            audit_freed_memory().map(|()| result)
        };
        run().map_err(|finding| finding.when(format_args!("when {story}")))
    }

    fn intrude(&self, scene: &dyn Scene) -> Outcome {
        match self.intruder {
            Intruder::Child => fork::in_child(|| scene.intrude()),
            _ => scene.intrude(),
        }
    }

    /// Runs the two in turn, to get first-time set-up over with and to time the intruder.
    fn rehearse(&self, scene: &dyn Scene, partner: &Partner) -> Outcome<Patience> {
        let started = Instant::now();
        let (outcome, work) = match self.intruder {
            Intruder::Handler => (scene.intrude(), Duration::ZERO),
            _ => partner.run(&|| self.intrude(scene)),
        };
        let outcome = outcome.map_err(|finding| {
            if self.intruder == Intruder::Child { finding.outside_the_contract() } else { finding }
        });
        let patience = match self.intruder {
            Intruder::Crowd => Patience::Wall(2 * started.elapsed()),
            _ => Patience::Work(work),
        };
        outcome.and_then(|()| scene.paused()).map(|()| patience)
    }

    /// Says whether the point was reached: a table need not take the same path every time.
    fn interleave(
        &self,
        scene: &dyn Scene,
        point: &step::Point,
        partner: &Partner,
        patience: Patience,
        story: &str,
    ) -> Outcome<bool> {
        let (mut ours, mut theirs) = (Ok(()), None);
        let mut work = || ours = scene.paused();
        if self.intruder == Intruder::Handler {
            handler::announce(&format!("when {story}"));
            step::pause_at(
                point,
                &mut || theirs = Some(handler::run(|| scene.intrude())),
                &mut work,
            );
        } else {
            let job = partner.beside(&|| self.intrude(scene), patience, |start| {
                step::pause_at(point, start, &mut work)
            });
            theirs = job.map(|(outcome, _)| outcome);
        }
        ours?;
        theirs.transpose().map(|reached| reached.is_some())
    }
}
