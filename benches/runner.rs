//! The program through which iai-callgrind starts valgrind.

fn main() -> anyhow::Result<()> {
    iai_callgrind_runner::runner::run()
}
