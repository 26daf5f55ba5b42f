//! Seeded results in the shapes that the commands write. Their figures are invented.

use itertools::iproduct;
use tidbench_results::metric::*;
use tidbench_results::*;

pub const PATTERNS: [&str; 7] =
    ["dense", "two-ended", "recycled", "kernel", "strided", "handles", "os"];
const WORKLOADS: [&str; 8] =
    ["lookup", "own", "first-touch", "mixed", "scan", "fill", "churn", "profiler"];
const ROUNDS: usize = 15;
const CORES: u32 = 2;
const FIXED_LIMIT: u32 = 4096;

/// Each strategy's nanoseconds on dense ids and on scattered ones.
const STRATEGIES: [(&str, Origin, f64, f64); 13] = [
    ("floor", Origin::Floor, 0.5, 0.5),
    ("fixed", Origin::Bundled, 1.0, 1.0),
    ("growing", Origin::Bundled, 1.3, 4.0),
    ("segmented", Origin::Bundled, 1.2, 3.0),
    ("sharded", Origin::Bundled, 2.2, 2.0),
    ("adaptive", Origin::Bundled, 1.1, 2.2),
    ("thread_local", Origin::Peer, 2.0, 2.5),
    ("boxcar", Origin::Peer, 2.4, 9.0),
    ("dashmap", Origin::Peer, 6.4, 6.4),
    ("papaya", Origin::Peer, 6.0, 6.0),
    ("scc", Origin::Peer, 7.7, 7.7),
    ("sharded-slab", Origin::Peer, 9.0, 30.0),
    ("rwlock-vec", Origin::Peer, 15.0, 25.0),
];

pub fn results(verb: &str, cells: Vec<Cell>) -> Results {
    let machine = Machine { cpu: "Sample CPU".into(), cores: CORES, ..Machine::default() };
    let build = Build { rustc: "rustc 1.95.0".into(), commit: "aaaa".into(), target: None };
    let run = Run {
        command: format!("tidbench {verb}"),
        started: "2027-01-01T00:00:00Z".into(),
        ..Run::default()
    };
    Results { cells, ..Results::new(machine, build, run) }
}

pub fn key(strategy: &str, workload: &str, pattern: &str, threads: u32, ids: u32) -> Key {
    Key {
        strategy: strategy.into(),
        workload: workload.into(),
        pattern: Some(pattern.into()),
        threads: Some(threads),
        ids: Some(ids),
        value_bytes: Some(8),
        ..Key::default()
    }
}

/// A cell whose samples lie within 5% of `ns`.
pub fn timed(key: Key, origin: Origin, ns: f64) -> Cell {
    let mut rng = fastrand::Rng::with_seed(
        key.to_string().bytes().fold(0, |h: u64, b| h.wrapping_mul(31) ^ u64::from(b)),
    );
    let times = Vec::from_iter((0..ROUNDS).map(|_| ns * (0.95 + 0.1 * rng.f64())));
    let threads = key.threads.unwrap();
    let rates = times.iter().map(|ns| f64::from(threads.min(CORES)) * 1e9 / ns).collect();
    let mut cell = Cell { oversubscribed: threads > CORES, ..Cell::new(key, origin, Status::Ok) };
    cell.metrics.insert(NS_PER_OP.into(), Metric::sampled(times).unwrap());
    cell.metrics.insert(OPS_PER_S.into(), Metric::sampled(rates).unwrap());
    cell
}

/// A dense lookup with one thread.
pub fn lookup(strategy: &str, origin: Origin, ns: f64) -> Cell {
    timed(key(strategy, "lookup", "dense", 1, 4096), origin, ns)
}

pub fn with(mut cell: Cell, metric: &str, value: f64) -> Cell {
    cell.metrics.insert(metric.into(), Metric::exact(value));
    cell
}

fn group(workload: &str, pattern: &str, threads: u32, ids: u32) -> Vec<Cell> {
    let is_dense = PATTERNS[..3].contains(&pattern);
    let cells = STRATEGIES.map(|(name, origin, dense, scattered)| {
        let key = key(name, workload, pattern, threads, ids.max(threads));
        let by_id = !matches!(workload, "own" | "churn" | "profiler");
        if (name == "thread_local" && by_id)
            || (matches!(name, "boxcar" | "sharded-slab") && !is_dense)
        {
            return Cell::new(key, origin, Status::Unsupported).because("it chooses its own ids");
        }
        if name == "fixed" && (!is_dense || ids.max(threads) > FIXED_LIMIT) {
            return Cell::new(key, origin, Status::Refused)
                .because(format!("id {ids} is past the limit of 4096"));
        }
        let ns = if is_dense { dense } else { scattered };
        let mut cell = timed(key, origin, ns * f64::from(threads).powf(ns / 50.0));
        if matches!(workload, "first-touch" | "mixed") {
            cell = with(with(cell, P99_NS, ns * 40.0), MAX_NS, ns * ns * 3000.0);
        }
        let cell = with(cell, BYTES, (512.0 + f64::from(ids) * ns * 8.0).round());
        with(with(cell, ALLOCATIONS, f64::from(ids / 256)), ALLOCATIONS_PER_OP, 0.0)
    });
    cells.into()
}

fn dispatch(policy: &str, pool: u32, batch: u32) -> Cell {
    let key = Key {
        device: Some("model".into()),
        policy: Some(policy.into()),
        pool: Some(pool),
        batch: Some(batch),
        packets: Some(1000),
        ..key("adaptive", "dispatch", "dense", 1, 1)
    };
    if policy == "busy-only" && batch > 1 && pool < 1000 {
        let hung = Cell::new(key, Origin::Bundled, Status::Hung);
        return Cell {
            expected: true,
            ..hung.because(format!("packet {pool} waited for unpublished packet 64"))
        };
    }
    let ring = if policy == "same-owner" { 1001 } else { batch + 1 };
    with(
        timed(key, Origin::Bundled, 10.0 + 90.0 / f64::from(batch)),
        RING_SIZE,
        ring.max(pool).into(),
    )
}

/// About as many cells as the `full` suite, and as ragged.
pub fn full() -> Results {
    let everywhere = iproduct!(WORKLOADS, PATTERNS, [1, 2], [4096]);
    let threads = iproduct!(["lookup", "own"], PATTERNS, [8, 64, 1000, 10_000], [4096]);
    let sizes = iproduct!(["lookup"], PATTERNS, [1], [1, 8, 100, 5000, 1_000_000]);
    let points = everywhere.chain(threads).chain(sizes).chain([("profiler", "dense", 8, 8)]);
    let mut cells =
        Vec::from_iter(points.flat_map(|(w, p, threads, ids)| group(w, p, threads, ids)));
    let sizes = [1, 4, 16, 32, 64, 128, 256, 1024];
    let rings = iproduct!(["busy-only", "same-owner", "single-signal"], sizes, sizes);
    cells.extend(rings.map(|(policy, pool, batch)| dispatch(policy, pool, batch)));
    results("run --suite full", cells)
}

/// `gpu replay` on the model, which hangs only with profiling on.
pub fn replay() -> Results {
    let sizes = [1, 4, 16, 64, 256, 512, 1024];
    let cells = iproduct!([false, true], sizes, sizes).map(|(profiling, pool, batch)| {
        let mut cell = dispatch("busy-only", pool, batch);
        (cell.key.strategy, cell.key.workload) = (String::new(), "replay".into());
        cell.key.profiling = Some(profiling);
        if profiling { cell } else { Cell::new(cell.key, Origin::Bundled, Status::Ok) }
    });
    results("gpu replay", cells.collect())
}

pub fn check() -> Results {
    let cell = |strategy: &str, origin, hazard: &str, kind, status| Cell {
        hazard: Some(kind),
        ..Cell::new(
            Key { strategy: strategy.into(), workload: hazard.into(), ..Key::default() },
            origin,
            status,
        )
    };
    let fault = |name, origin, status| cell(name, origin, "growth-race", HazardKind::Fault, status);
    let fork = |name, origin, status, holds| Cell {
        holds,
        ..cell(name, origin, "fork", HazardKind::Property, status)
    };
    let mut deadlock = cell("", Origin::Specimen, "ring-deadlock", HazardKind::Fault, Status::Hung);
    (deadlock.key.policy, deadlock.key.device) = (Some("busy-only".into()), Some("model".into()));
    let crash =
        fault("mine", Origin::Plugin, Status::Crashed).because("a reader touched freed memory");
    let cells = vec![
        fault("segmented", Origin::Bundled, Status::Ok),
        fault("fixed", Origin::Bundled, Status::Refused),
        Cell { expected: true, ..fault("racy-vector", Origin::Specimen, Status::Wrong) },
        Cell { repeat: Some("tidbench check --plugin mine.so --seed 7".into()), ..crash },
        fork("segmented", Origin::Bundled, Status::Ok, Some(true)),
        fork("fixed", Origin::Bundled, Status::Unsupported, Some(false)),
        fork("racy-vector", Origin::Specimen, Status::Unsupported, None),
        fork("mine", Origin::Plugin, Status::Wrong, Some(false)),
        Cell { expected: true, ..deadlock },
    ];
    results("check", cells)
}

/// `compare` of a fast table with a fault, a slow one, and a lean one that is four times as fast.
pub fn comparison() -> Results {
    let tables = [("racy", 1.0), ("locked", 20.0), ("lean", 5.0)];
    let points = iproduct!(["lookup", "scan", "first-call"], [1], [1, 100, 10_000]);
    let points = points.chain([1, 100, 10_000].map(|threads| ("own", threads, threads)));
    let cells = iproduct!(points, tables).map(|((workload, threads, ids), (name, ns))| {
        let cell = timed(key(name, workload, "dense", threads, ids), Origin::Plugin, ns);
        with(cell, BYTES, ns * f64::from(ids))
    });
    let hazards = tables.map(|(name, _)| {
        let key = Key { strategy: name.into(), workload: "growth-race".into(), ..Key::default() };
        let cell =
            Cell { hazard: Some(HazardKind::Fault), ..Cell::new(key, Origin::Plugin, Status::Ok) };
        match name {
            "racy" => {
                Cell { status: Status::Crashed, ..cell.because("a reader touched freed memory") }
            }
            _ => cell,
        }
    });
    let mut run = results("compare --out '/tmp/a b' a.cpp", cells.chain(hazards).collect());
    let choice = tidbench_report::choose(&run.cells, Default::default());
    run.run.kind = Some(RunKind::Comparison);
    Results { recommended: choice.table, notes: choice.reasons, ..run }
}

pub fn judged(strategy: &str, verdict: Verdict, ratio: f64) -> Cell {
    let ratio =
        Metric { low: Some(ratio - 0.01), high: Some(ratio + 0.01), ..Metric::exact(ratio) };
    let (base, head) = (Some(2.0), Some(2.0 * ratio.value));
    let change =
        Change { metric: NS_PER_OP.into(), base, head, ratio: Some(ratio), verdict, detail: None };
    Cell { verdict: Some(verdict), changes: vec![change], ..lookup(strategy, Origin::Bundled, 2.0) }
}

pub fn gate() -> Results {
    let mut leak = judged("growing", Verdict::Same, 1.0);
    let (metric, verdict) = (ALLOCATIONS_PER_OP.into(), Verdict::Regressed);
    leak.changes.push(Change {
        metric,
        base: Some(0.0),
        head: Some(1.0),
        ratio: None,
        verdict,
        detail: None,
    });
    let cells = vec![
        judged("fixed", Verdict::Same, 1.002),
        judged("sharded", Verdict::Improved, 0.9),
        judged("segmented", Verdict::Regressed, 1.06),
        Cell { verdict: Some(verdict), ..leak },
    ];
    results("gate", cells)
}

pub fn heap() -> Results {
    let cells = [("0", 0.0), ("default", 8_388_608.0)].map(|(limit, bytes)| {
        let (device, limit) = (Some("cuda".into()), Some(limit.into()));
        let key = Key { workload: "heap".into(), device, limit, ..Key::default() };
        with(Cell::new(key, Origin::Bundled, Status::Ok), "handed_out_bytes", bytes)
    });
    let mut heap = results("gpu heap", cells.into());
    heap.machine =
        Machine { cpu: "Other CPU".into(), gpu: Some("Sample GPU".into()), ..heap.machine };
    Results { notes: vec!["The limit is a cap.".into()], ..heap }
}

/// A name that means something to a terminal, a browser, a spreadsheet, Markdown and a path.
pub const AWKWARD: &str = "=<img src=x onerror=\"go()\">|*a*,\u{1b}[2J\n../&";

/// A run in which every name that users choose is [`AWKWARD`].
pub fn awkward() -> Results {
    let cells = iproduct!([(AWKWARD, Origin::Plugin), ("fixed", Origin::Bundled)], [1, 2]);
    let cells = cells.map(|((name, origin), threads)| {
        timed(key(name, AWKWARD, AWKWARD, threads, 8), origin, 2.0)
    });
    let mut run = results(AWKWARD, cells.map(|cell| with(cell, AWKWARD, 1.0)).collect());
    let crash = Cell::new(key(AWKWARD, AWKWARD, AWKWARD, 3, 8), Origin::Plugin, Status::Crashed);
    run.cells.push(Cell { repeat: Some(AWKWARD.into()), ..crash.because(AWKWARD) });
    (run.machine.cpu, run.build.commit) = (AWKWARD.into(), AWKWARD.into());
    Results { notes: vec![AWKWARD.into()], ..run }
}

/// `run`, as if measured `day` days later at another commit.
pub fn later(mut run: Results, day: u32) -> Results {
    run.build.commit = format!("bbb{day}");
    run.run.started = format!("2027-01-{:02}T00:00:00Z", 1 + day);
    run
}
