//! Records real programs. Run as `THIS --record OUT COMMAND...`, this binary is the recorder.

mod failures;
mod recorder;
mod signals;
mod threads;

use libtest_mimic::{Arguments, Trial};
use std::process::ExitCode;

/// A module's tests, by name.
type Tests = &'static [(&'static str, fn())];

macro_rules! tests {
    ($($test:ident),* $(,)?) => {
        pub const TESTS: crate::Tests = &[$((stringify!($test), $test)),*];
    };
}
use tests;

fn main() -> ExitCode {
    if let [flag, out, command @ ..] = &std::env::args_os().skip(1).collect::<Vec<_>>()[..]
        && flag == "--record"
    {
        let error = match tidbench_trace::record(out.as_ref(), command) {
            Ok(status) => tidbench_trace::exit_like(status),
            Err(error) => error,
        };
        eprintln!("{error}");
        return ExitCode::from(if error.is_bad_usage() { 2 } else { 3 });
    }
    let trials = [threads::TESTS, signals::TESTS, failures::TESTS].concat().into_iter();
    let trials = trials.map(|(name, test)| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
