//! Where a run was made, and how to make it again.

use crate::document::{Block, Row, Table, headed};
use crate::run::Run;
use itertools::Itertools;
use tidbench_results::Unit;

const NANOSECONDS_PER_SECOND: f64 = 1e9;

pub fn blocks(run: &Run) -> Vec<Block> {
    let (machine, build, how) = (&run.results.machine, &run.results.build, &run.results.run);
    let shard = how.shard.map(|shard| format!("{}/{}", shard.index, shard.count));
    let took = Unit::Nanoseconds.show(how.seconds * NANOSECONDS_PER_SECOND);
    let facts = [
        ("processor", Some(run.hardware())),
        ("CPUs", machine.topology.map(|topology| topology.to_string())),
        ("GPU", machine.gpu.clone()),
        ("system", machine.os.clone()),
        ("compiler", Some(build.rustc.clone())),
        ("target", build.target.clone()),
        ("peers", Some(run.results.versions.values().unique().join(", "))),
        ("commit", Some(build.commit.clone())),
        ("started", Some(how.started.clone())),
        ("took", (how.seconds > 0.0).then_some(took)),
        ("seed", Some(how.seed.to_string())),
        ("shards", shard.or((run.parts > 1).then(|| format!("{} joined", run.parts)))),
    ];
    let known =
        facts.into_iter().filter_map(|(name, fact)| Some((name, fact.filter(|f| !f.is_empty())?)));
    let table =
        Table::block(["fact", "value"], known.map(|(name, fact)| Row::new([name.into(), fact])));
    let command = (!how.command.is_empty()).then(|| Block::Command(without_out(&how.command)));
    headed("Machine and command", table.into_iter().chain(command))
}

/// `command` without its output folder, which is often temporary and is no part of the measurement.
fn without_out(command: &str) -> String {
    let words = shlex::split(command).unwrap_or_default();
    let options = words.iter().enumerate().flat_map(|(at, word)| match word.as_str() {
        "--out" => shlex::try_join(words[at..].iter().take(2).map(String::as_str)).ok(),
        word if word.starts_with("--out=") => shlex::try_join([word]).ok(),
        _ => None,
    });
    options.fold(command.into(), |command, option| command.replacen(&format!(" {option}"), "", 1))
}
