//! A run's measurements in a few sentences.

use super::rings;
use crate::compare::side_of;
use crate::ranking::Contest;
use crate::run::Run;
use crate::words::{self, count, distinct, few};
use itertools::Itertools;
use std::collections::HashSet;
use tidbench_results::RunKind;
use tidbench_results::Unit;
use tidbench_results::metric::{BYTES, NS_PER_OP};
use tidbench_results::stats::geometric_mean;
use tidbench_results::{Origin, Status};

pub fn sentences(run: &Run) -> Vec<String> {
    if !matches!(run.kind, RunKind::Measurement | RunKind::Advice) {
        return Vec::new();
    }
    let groups = run.groups();
    let mut contests = Contest::all(&groups);
    contests.retain(|contest| !contest.groups[0].key.is_modelled());
    let mut found = Vec::new();
    found.extend(most_wins(&contests, NS_PER_OP, "fastest"));
    found.extend(steadiest(&contests));
    found.extend(against_peers(&contests));
    found.extend(most_wins(&contests, BYTES, "smallest"));
    found.extend(refusals(run));
    found.extend(hangs(run));
    found
}

fn place(contest: &Contest) -> String {
    format!("{} on {}", contest.workload, contest.pattern)
}

fn most_wins(contests: &[Contest], metric: &str, best: &str) -> Option<String> {
    let fields = contests.iter().map(|contest| (contest, contest.entries(metric)));
    let fields = fields.filter(|(_, entries)| entries.len() > 1);
    let winners = fields.map(|(contest, entries)| contest.winners(&entries, metric)).collect_vec();
    let wins = winners.iter().flatten().counts().into_iter();
    let mut wins = wins.sorted_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(b.0)));
    let (first, most) = wins.next()?;
    let next = wins.take(2).map(|(name, wins)| format!("; {name} in {wins}")).join("");
    let total = count(winners.len(), "pair");
    Some(format!(
        "{first} is {best}, alone or tied, in {most} of {total} of workload and pattern{next}."
    ))
}

/// Of the strategies that completed the most, the one whose worst contest is least bad.
fn steadiest(contests: &[Contest]) -> Option<String> {
    let entries =
        contests.iter().flat_map(|c| c.entries(NS_PER_OP).into_iter().map(move |e| (c, e)));
    let records = entries.into_group_map_by(|(_, entry)| entry.strategy);
    let records = records.iter().filter_map(|(strategy, entries)| {
        let completed: usize = entries.iter().map(|(_, entry)| entry.cells.len()).sum();
        let (contest, worst) = entries.iter().max_by(|a, b| a.1.behind.total_cmp(&b.1.behind))?;
        Some((completed, worst.behind, strategy, contest))
    });
    let records = records
        .sorted_by(|a, b| b.0.cmp(&a.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(b.2)))
        .collect_vec();
    let [(_, worst, strategy, contest), _rival, ..] = records.as_slice() else { return None };
    (contests.len() > 1 && *worst > 1.0).then(|| format!(
        "Of the strategies that completed the most points, {strategy} has the mildest worst case: \
         {} the fastest time, in {}.",
        Unit::Ratio.show(*worst),
        place(contest)
    ))
}

fn against_peers(contests: &[Contest]) -> Vec<String> {
    let leads = contests.iter().filter_map(|contest| {
        let entries = contest.entries(NS_PER_OP);
        let ours = entries.iter().find(|entry| entry.origin == Origin::Bundled)?;
        let (peer, lead) = contest.best_peer(&entries, ours.strategy)?;
        Some((contest, peer, lead))
    });
    let leads = leads.collect_vec();
    let Some(mean) = geometric_mean(leads.iter().map(|(.., lead)| lead.value)) else {
        return Vec::new();
    };
    let (mean, pairs) = (Unit::Ratio.show(mean), count(leads.len(), "pair"));
    let lost = leads.iter().filter(|(.., lead)| side_of(lead, 1.0).is_lt());
    let lost =
        lost.sorted_by(|a, b| a.2.value.total_cmp(&b.2.value)).map(|(contest, peer, lead)| {
            format!("{} ({peer}, {} as fast)", place(contest), Unit::Ratio.show(lead.value.recip()))
        });
    vec![
        format!(
            "The best peer takes {mean} the time of the best bundled strategy, as a geometric \
             mean over {pairs}."
        ),
        match lost.len() {
            0 => "In none of those pairs is a peer measurably faster.".into(),
            total => format!("A peer is faster in {}.", few(lost, total)),
        },
    ]
}

fn refusals(run: &Run) -> Vec<String> {
    let refused = run.measurements().filter(|cell| cell.status == Status::Refused);
    let refused = refused.into_group_map_by(|cell| &cell.key.strategy).into_iter();
    let sentences = refused.sorted_by_key(|(strategy, _)| *strategy).map(|(strategy, cells)| {
        let patterns = distinct(cells.iter().map(|cell| words::pattern(&cell.key)));
        format!("{strategy} refused an id in {}, on {patterns}.", count(cells.len(), "cell"))
    });
    sentences.collect()
}

fn hangs(run: &Run) -> Option<String> {
    let profiled = || rings::cells(run).filter(|cell| cell.key.profiling != Some(false));
    let hung = profiled().filter(|cell| cell.status == Status::Hung);
    let hung: HashSet<_> = hung.map(|cell| rings::name(&cell.key)).collect();
    let all = || profiled().map(|cell| rings::name(&cell.key));
    let names = |did_hang| distinct(all().filter(|name| hung.contains(name) == did_hang));
    match (names(true), names(false)) {
        (some, _) if some.is_empty() => None,
        (some, never) if never.is_empty() => Some(format!("The signal ring hung under {some}.")),
        (some, never) => {
            Some(format!("The signal ring hung under {some}, and never under {never}."))
        }
    }
}
