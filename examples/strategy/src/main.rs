//! All of tidbench's command line, with one more strategy.

use my_table::LockedMap;
use tidbench::{Origin, Registry};

fn main() -> std::process::ExitCode {
    tidbench::main(|| Registry::standard().with_strategy::<LockedMap>(Origin::Plugin))
}
