//! Records what results need to say about the build.

use std::{env, process::Command};

fn output(program: &str, args: &[&str]) -> Option<String> {
    let output =
        Command::new(program).args(args).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
}

fn main() {
    let rustc = output(&env::var("RUSTC").expect("cargo sets it"), &["--version"])
        .expect("the compiler runs");
    println!("cargo::rustc-env=TIDBENCH_RUSTC={rustc}");
    println!("cargo::rustc-env=TIDBENCH_TARGET={}", env::var("TARGET").expect("cargo sets it"));
    println!("cargo::rerun-if-changed=build.rs");

    // An unpacked crate may lie inside some other repository, whose commit says nothing about it.
    let git = |args: &[&str]| {
        output("git", &["ls-files", "--error-unmatch", "build.rs"])
            .and_then(|_| output("git", args))
    };
    let commit = git(&["rev-parse", "--short=12", "HEAD"]);
    println!("cargo::rustc-env=TIDBENCH_COMMIT={}", commit.as_deref().unwrap_or("unknown"));
    if let Some(log) = git(&["rev-parse", "--git-path", "logs/HEAD"])
        .filter(|log| std::path::Path::new(log).exists())
    {
        println!("cargo::rerun-if-changed={log}");
    }
}
