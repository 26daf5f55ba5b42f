//! Putting the shards of a run back together.

use crate::Error;
use crate::run::{Run, hardware};
use crate::words::{count, few};
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use tidbench_results::{Results, Shard};

/// The runs in `files`, and warnings about what is repeated or kept apart.
pub fn join(files: Vec<Results>) -> Result<(Vec<Run>, Vec<String>), Error> {
    let (mut runs, mut warnings) = (Vec::<Run>::new(), Vec::new());
    let mut split = BTreeMap::<_, Vec<(u32, Results)>>::new();
    for file in files {
        match file.run.shard {
            Some(Shard { index, count }) if !(1..=count).contains(&index) => {
                return Err(Error::NoSuchShard { index, count });
            }
            Some(Shard { index, count }) => {
                let whole = (file.run.selection.clone(), file.build.commit.clone(), count);
                split.entry(whole).or_default().push((index, file));
            }
            None if runs.iter().any(|run| run.results.run == file.run && run.results == file) => {
                warnings.push("The same results were given twice; they are shown once.".into());
            }
            None => runs.push(Run::new(file, 1)),
        }
    }
    for ((_, _, total), shards) in split {
        runs.extend(join_selection(shards, total, &mut warnings));
    }
    Ok((runs, warnings))
}

fn join_selection(
    mut shards: Vec<(u32, Results)>,
    total: u32,
    warnings: &mut Vec<String>,
) -> Vec<Run> {
    let name = |index: u32| format!("{index}/{total}");
    shards
        .sort_by_key(|(index, file)| (*index, file.run.partial, Reverse(file.run.started.clone())));
    let repeated = shards.iter().map(|(index, _)| *index).duplicates().map(name).collect_vec();
    if !repeated.is_empty() {
        let which = few(&repeated, repeated.len());
        warnings.push(format!("Repeated shards: {which}. The newest whole one of each is used."));
    }
    shards.dedup_by_key(|(index, _)| *index);

    let present: HashSet<u32> = shards.iter().map(|(index, _)| *index).collect();
    let missing = total as usize - present.len();
    if missing > 0 {
        let which = few((1..=total).filter(|index| !present.contains(index)).map(name), missing);
        let gap = format!("missing shards: {which}; only those of one commit and selection join");
        shards.iter_mut().for_each(|(_, file)| file.unjudged.push(gap.clone()));
    }

    let machines = shards.into_iter().into_group_map_by(|(_, file)| hardware(file));
    if machines.len() > 1 {
        let kinds = count(machines.len(), "kind");
        warnings.push(format!("The shards ran on {kinds} of machine, which are shown apart."));
    }
    let machines = machines.into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
    machines.filter_map(|(_, shards)| merge(shards, total, missing > 0, warnings)).collect()
}

fn merge(
    shards: Vec<(u32, Results)>,
    total: u32,
    incomplete: bool,
    warnings: &mut Vec<String>,
) -> Option<Run> {
    let parts = shards.len();
    let mut shards = shards.into_iter();
    let (first, mut whole) = shards.next()?;
    let mut groups: HashSet<_> = whole.cells.iter().map(|cell| cell.key.group()).collect();
    for (index, mut shard) in shards {
        // Samples of two shards are not neighbours in time, so a group must come from one.
        let before = shard.cells.len();
        shard.cells.retain(|cell| !groups.contains(&cell.key.group()));
        if shard.cells.len() < before {
            let cells = count(before - shard.cells.len(), "cell");
            warnings.push(format!("Shard {index}/{total} overlaps another; left out: {cells}."));
        }
        groups.extend(shard.cells.iter().map(|cell| cell.key.group()));
        whole.cells.append(&mut shard.cells);
        whole.versions.append(&mut shard.versions);
        whole.notes.append(&mut shard.notes);
        whole.unjudged.append(&mut shard.unjudged);
        whole.machine.gpu = whole.machine.gpu.or(shard.machine.gpu);
        whole.run.started = whole.run.started.min(shard.run.started);
        whole.run.seconds += shard.run.seconds;
        whole.run.partial |= shard.run.partial;
    }
    if parts > 1 {
        whole.notes = whole.notes.into_iter().unique().collect();
        whole.unjudged = whole.unjudged.into_iter().unique().collect();
        whole.run.shard = None;
        whole.run.partial |= incomplete;
        for flag in [" --shard ", " --shard="] {
            whole.run.command = whole.run.command.replace(&format!("{flag}{first}/{total}"), "");
        }
    }
    Some(Run::new(whole, parts))
}
