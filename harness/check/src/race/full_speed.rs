//! Long scenarios on threads that run freely, for what only real cores at work together can show.

use super::execution::Execution;
use super::history::Reply;
use super::scenario::{Op, Phase, Scenario, Step};
use crate::context::Context;
use crate::finding::Outcome;
use crate::stacks::as_outermost;
use crate::threads::{builder, join};
use fastrand::Rng;
use itertools::Itertools;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use tidstore::Id;

pub(crate) const WRITERS: usize = 2;
const CALLS: usize = 1500;

/// Runs writers and a reader on a new table. Each writer has ids of its own, `stride` apart, and
/// either rewrites a few or goes on to new ones.
pub(crate) fn round(context: &Context, rng: &mut Rng, stride: Id, rewrites: bool) -> Outcome {
    let claims = &context.claims;
    let id = |writer: usize, nth: usize| (nth * WRITERS + writer) as Id * stride;
    let mut steps = vec![(0, Op::Create)];
    for call in 0..CALLS {
        let nth = |rng: &mut Rng| if rewrites { rng.usize(..8) } else { rng.usize(..=call) };
        for writer in 0..WRITERS {
            let id = id(writer, if rewrites { nth(rng) } else { call });
            steps.push((
                writer,
                if rewrites && claims.remove && rng.bool() { Op::Clear(id) } else { Op::Set(id) },
            ));
        }
        // Nothing may race the removal of a Rust table's value.
        let read = match rewrites && !claims.is_plugin {
            true => Op::Get(id(0, 8)),
            false if claims.visit && call % 500 == 250 => Op::Visit,
            false => Op::Get(id(rng.usize(..WRITERS), nth(rng))),
        };
        steps.push((WRITERS, read));
    }
    let racing = 1..steps.len();
    let ids = steps.iter().filter_map(|(_, op)| op.written_id()).unique().collect_vec();
    steps.extend(
        ids.into_iter()
            .map(Op::Get)
            .chain(claims.visit.then_some(Op::Visit))
            .chain([Op::Destroy])
            .map(|op| (0, op)),
    );
    let steps =
        steps.into_iter().map(|(thread, op)| Step { phase: Phase::Racing, thread, table: 0, op });
    let scenario = Scenario { steps: steps.collect(), ..Scenario::default() };

    let execution = Execution::new(context, &scenario);
    let take = |index| {
        context.answers.advance();
        execution.take(index, &|call| as_outermost(call)).map(|reply| {
            if let Op::Set(id) = scenario.steps[index].op {
                context.answers.note(|| id, reply != Reply::Refused);
            }
        })
    };
    take(0)?;
    let ready = AtomicUsize::new(0);
    let work = |thread| {
        let own =
            racing.clone().filter(|&index| scenario.steps[index].thread == thread).collect_vec();
        ready.fetch_add(1, SeqCst);
        while ready.load(SeqCst) <= WRITERS {
            thread::yield_now();
        }
        own.into_iter().try_for_each(take)
    };
    thread::scope(|scope| {
        let started: Result<Vec<_>, _> = (0..=WRITERS)
            .map(|thread| builder().spawn_scoped(scope, move || work(thread)))
            .collect();
        started
            .inspect_err(|_| _ = ready.fetch_add(WRITERS + 1, SeqCst))?
            .into_iter()
            .try_for_each(join)
    })?;
    (racing.end..scenario.steps.len()).try_for_each(take)?;
    execution.judge()
}
