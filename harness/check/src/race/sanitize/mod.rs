//! Runs scenarios under the compiler's own sanitizers, for a plug-in that was given as source.

use super::generate::generate;
use super::paths::Terrain;
use super::pattern::Pattern;
use super::scenario::{Op, Phase, Scenario};
use crate::context::Context;
use crate::finding::{Explanation, Finding, Outcome};
use fastrand::Rng;
use itertools::Itertools;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;
use std::{io, thread};
use tidstore_plugin::Source;

const DRIVER: &str = include_str!("driver.c");
const FENCES: &str = include_str!("fences.c");
const SCENARIOS: f64 = 250.0;
/// The most lines of a sanitizer's report that are shown.
const REPORT_LINES: usize = 60;

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub(crate) enum Sanitizer {
    #[strum(serialize = "ThreadSanitizer")]
    Thread,
    #[strum(serialize = "AddressSanitizer")]
    Address,
}

pub(crate) fn sanitize(
    context: &Context,
    sanitizer: Sanitizer,
    patterns: &[Pattern],
) -> Outcome<String> {
    let source = context
        .source()
        .ok_or(Finding::Unsupported("it takes a plug-in that is given as source".into()))?;
    let folder = tempfile::tempdir()?;
    let file = |name| folder.path().join(name);
    let (mut rng, claims) = (context.rng(), &context.claims);
    let terrain = Terrain::guess(&mut rng, claims.remove);
    let count = (SCENARIOS * context.effort.scale).ceil() as usize;
    let patterns = patterns.iter().filter(|pattern| pattern.applies(claims)).cycle().take(count);
    let scenarios = patterns.map(|&pattern| {
        encode(&generate(&mut rng.fork(), claims, &terrain, pattern, None), &mut rng)
    });
    fs::write(file("scenarios"), scenarios.format("").to_string())?;

    let mut driver = Command::new(file("driver"));
    driver.args([file("table.so"), file("scenarios")]);
    driver.env(
        "TSAN_OPTIONS",
        "halt_on_error=1 detect_deadlocks=0 report_thread_leaks=0 allocator_may_return_null=1",
    );
    driver
        .env("ASAN_OPTIONS", "detect_leaks=0 allocator_may_return_null=1 verify_asan_link_order=0");
    let report = File::create(file("report"))?;
    driver.stdout(report.try_clone()?).stderr(report);
    let status = while_reporting_progress(|| {
        build(&source, sanitizer, folder.path())?;
        Ok::<_, Finding>(driver.status()?)
    })??;
    if status.success() {
        return Ok(format!("{sanitizer} reported nothing in {count} scenarios"));
    }
    Err(judge(context, sanitizer, status, &String::from_utf8_lossy(&fs::read(file("report"))?)))
}

/// The compiler and the driver are no table's calls, and the driver has a time limit of its own.
fn while_reporting_progress<R: Send>(work: impl FnOnce() -> R + Send) -> io::Result<R> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, work)?;
        while !worker.is_finished() {
            tidbench_child::progress();
            thread::sleep(Duration::from_millis(20));
        }
        Ok(crate::threads::join(worker))
    })
}

fn build(source: &Source, sanitizer: Sanitizer, folder: &Path) -> Outcome {
    let mut flags = vec![format!(
        "-fsanitize={}",
        if sanitizer == Sanitizer::Thread { "thread" } else { "address" }
    )];
    fs::write(folder.join("driver.c"), DRIVER)?;
    source.link_program(&folder.join("driver.c"), &folder.join("driver"), &flags).map_err(
        |error| {
            Finding::Unjudged(format!(
                "the compiler has no working {sanitizer}, so install its runtime library ({})",
                error.gist()
            ))
        },
    )?;
    let mut sources = Vec::new();
    if sanitizer == Sanitizer::Thread {
        fs::write(folder.join("fences.c"), FENCES)?;
        sources.push(folder.join("fences.c"));
        let calls = [
            "load",
            "store",
            "exchange",
            "fetch_add",
            "fetch_sub",
            "fetch_and",
            "fetch_or",
            "compare_exchange_strong",
            "compare_exchange_weak",
        ];
        let wrapped = itertools::iproduct!([8, 16, 32, 64], calls)
            .map(|(bits, call)| format!("{bits}_{call}"));
        flags.extend(
            wrapped
                .chain(["_thread_fence".into()])
                .map(|call| format!("-Wl,--wrap=__tsan_atomic{call}")),
        );
    }
    let built = source.compile_with(&folder.join("table.so"), &sources, &flags);
    built.map_err(|error| {
        Finding::Unjudged(format!("the table does not compile with {sanitizer}: {}", error.gist()))
    })
}

fn judge(context: &Context, sanitizer: Sanitizer, status: ExitStatus, output: &str) -> Finding {
    let headings =
        ["WARNING: ThreadSanitizer: ", "ERROR: ThreadSanitizer: ", "ERROR: AddressSanitizer: "];
    let report = output
        .lines()
        .skip_while(|line| !headings.iter().any(|heading| line.contains(heading)))
        .collect_vec();
    let Some(end) = report.iter().position(|line| line.starts_with("SUMMARY: ")) else {
        let said = output
            .lines()
            .rfind(|line| !line.trim().is_empty())
            .map(|line| format!("; it said: {line}"));
        return Finding::Unjudged(format!(
            "the run under {sanitizer} ended with {status} and no report{}",
            said.unwrap_or_default()
        ));
    };
    let summary = report[end].trim_start_matches("SUMMARY: ");
    context.explain(Explanation {
        text: report[..end.min(REPORT_LINES)].join("\n").trim_end().into(),
        cause: None,
    });
    if sanitizer == Sanitizer::Thread && Source::links_other_libraries() {
        return Finding::Unsupported(format!(
            "it cannot see the synchronisation inside the libraries in LDLIBS, so this report may be false: {summary}"
        ));
    }
    Finding::Wrong(summary.into())
}

/// The scenario as `driver.c` reads it, with the racing steps in a random order that keeps each thread's.
fn encode(scenario: &Scenario, rng: &mut Rng) -> String {
    let racing = || scenario.steps.iter().filter(|step| step.races());
    let mut turns = racing().map(|step| step.thread).collect_vec();
    rng.shuffle(&mut turns);
    let mut waiting = racing().into_group_map_by(|step| step.thread);
    let mut turns =
        turns.into_iter().filter_map(|thread| Some(waiting.get_mut(&thread)?.remove(0)));
    let mut lines = Vec::new();
    for step in scenario
        .steps
        .iter()
        .filter_map(|step| if step.races() { turns.next() } else { Some(step) })
    {
        let ops = if step.op == Op::Prefill {
            &scenario.prefill[..]
        } else {
            std::slice::from_ref(&step.op)
        };
        lines.extend(ops.iter().filter_map(|op| {
            let letter = match op {
                Op::Create => 'c',
                Op::Destroy => 'd',
                Op::Get(_) => 'g',
                Op::Set(_) => 's',
                Op::Clear(_) => 'z',
                Op::Visit => 'v',
                Op::Own => 'o',
                Op::Exit => 'x',
                Op::Prefill | Op::GetPrefilled | Op::Fork => return None,
            };
            let races = u8::from(step.phase == Phase::Racing);
            Some(format!(
                "{letter} {races} {} {} {}\n",
                step.thread,
                step.table,
                op.id().unwrap_or(0)
            ))
        }));
    }
    format!("{} {}\n{}", lines.len(), u8::from(rng.u8(..4) == 0), lines.concat())
}
