//! Each way in which a child can end. The child is this test program, running `child`.

use rustix::process::{Signal, getpid};
use std::{thread::sleep, time::Duration};
use tidbench_child::{Failure, Launcher, Limits, doing, progress, serve};

const STALL: Duration = Duration::from_secs(1);

#[test]
#[ignore = "the other tests run this as their child"]
fn child() {
    let _not_a_child = serve(|order: String| {
        doing(format_args!("told to {order}"));
        match order.as_str() {
            "abort" => {
                eprintln!("last words");
                std::process::abort()
            }
            "read" => return std::io::read_to_string(std::io::stdin()).unwrap(),
            "die" => rustix::process::kill_process(getpid(), Signal::KILL).unwrap(),
            "hang" => sleep(Duration::MAX),
            "dawdle" => (0..30).for_each(|_| {
                sleep(STALL / 20);
                progress();
            }),
            "hoard" => {
                let _held = std::hint::black_box(vec![1u8; 200 << 20]);
                sleep(Duration::MAX);
            }
            _ => println!("chatter"),
        }
        order
    });
}

fn ask(order: &str) -> Result<String, Failure> {
    let launcher = Launcher::new(
        std::env::current_exe().unwrap(),
        ["child", "--exact", "--ignored", "--nocapture"],
    );
    launcher.spawn(Limits { stall: STALL, memory: 100 << 20 }).unwrap().ask(&order)
}

#[test]
fn printing_does_not_disturb_the_answer() {
    assert_eq!(ask("print").unwrap(), "print");
}

#[test]
fn slow_is_not_hung() {
    assert_eq!(ask("dawdle").unwrap(), "dawdle");
}

#[test]
fn a_crash_gives_the_signal_the_step_and_the_last_words() {
    let Err(Failure::Crashed(why)) = ask("abort") else { panic!("no crash") };
    assert!(
        ["SIGABRT", "while told to abort", "last words"].iter().all(|part| why.contains(part)),
        "{why}"
    );
}

#[test]
fn a_hang_gives_the_step() {
    assert_eq!(
        ask("hang"),
        Err(Failure::Hung("made no progress for 1s while told to hang".into()))
    );
}

#[test]
fn memory_is_capped() {
    assert!(matches!(ask("hoard"), Err(Failure::OutOfMemory(_))));
}

#[test]
fn standard_input_is_empty() {
    assert_eq!(ask("read").unwrap(), "");
}

#[test]
fn a_kill_is_put_down_to_the_machine() {
    assert!(matches!(ask("die"), Err(Failure::Machine(why)) if why.contains("out-of-memory")));
}
