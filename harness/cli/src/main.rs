//! The tidbench program.

fn main() -> std::process::ExitCode {
    tidbench::main(tidbench::Registry::standard)
}
