//! System calls from translated code. Those that wait become decisions of the scheduler, so that real
//! locks, condition variables and sleeps work with one thread running at a time.

use super::record::{Happening, Pause};
use super::scheduler::Wait;
use super::turn::Run;
use crate::finding::Finding;
use crate::fork;
use crate::translate::Registers;
use libc::c_int;
use std::slice;
use std::time::{Duration, Instant};

fn failure(error: c_int) -> usize {
    -error as usize
}

pub(super) fn make(run: &Run, registers: &mut Registers) {
    let (number, arguments) = (registers.rax, registers.syscall_arguments());
    let has_own_threads = run.with(|scheduler| scheduler.has_own_threads);
    match number as libc::c_long {
        libc::SYS_futex => futex(run, registers),
        libc::SYS_sched_yield | libc::SYS_nanosleep | libc::SYS_clock_nanosleep => {
            match has_own_threads {
                true => registers.make_syscall(),
                false => registers.rax = 0,
            }
            let is_ignored = run.with(|scheduler| {
                scheduler
                    .ignored_yields
                    .checked_sub(1)
                    .map(|left| scheduler.ignored_yields = left)
                    .is_some()
            });
            if !is_ignored {
                run.yield_turn();
            }
        }
        libc::SYS_getrandom => {
            registers.make_syscall();
            if let Ok(bytes @ 1..) = usize::try_from(registers.rax as isize) {
                // Seeded hashers must repeat. SAFETY: the kernel has just written these bytes.
                let bytes = unsafe { slice::from_raw_parts_mut(arguments[0] as *mut u8, bytes) };
                fastrand::Rng::with_seed(run.with(|scheduler| scheduler.log.position()))
                    .fill(bytes);
            }
        }
        libc::SYS_munmap => {
            let (start, bytes) = (arguments[0], arguments[1]);
            run.with(|scheduler| scheduler.note(Happening::Bulk { start, bytes, writes: true }));
            registers.make_syscall();
        }
        libc::SYS_clone if arguments[0] & libc::CLONE_VM as usize == 0 => {
            continue_in_child(run, registers)
        }
        libc::SYS_clone | libc::SYS_clone3 | libc::SYS_vfork => run.fail(Finding::Unjudged(
            "the table starts a process, or a thread without pthread_create".into(),
        )),
        _ => run.in_syscall(number, || registers.make_syscall()),
    }
}

fn futex(run: &Run, registers: &mut Registers) {
    let [address, operation, value, timeout, ..] = registers.syscall_arguments();
    let operation = operation as c_int;
    match operation & libc::FUTEX_CMD_MASK {
        command @ (libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET) => {
            // SAFETY: it is null, or the time that the thread meant the kernel to read.
            let timeout = unsafe { (timeout as *const libc::timespec).as_ref() };
            let deadline = timeout.and_then(|time| {
                let clock = if operation & libc::FUTEX_CLOCK_REALTIME == 0 {
                    libc::CLOCK_MONOTONIC
                } else {
                    libc::CLOCK_REALTIME
                };
                let start = if command == libc::FUTEX_WAIT {
                    Duration::ZERO
                } else {
                    fork::read_clock(clock)
                };
                let time = Duration::new(time.tv_sec.max(0) as u64, time.tv_nsec as u32);
                Instant::now().checked_add(time.saturating_sub(start))
            });
            registers.rax = wait(
                run,
                Wait {
                    address,
                    value: value as u32,
                    deadline,
                    is_woken: false,
                    has_timed_out: false,
                },
            );
        }
        libc::FUTEX_LOCK_PI | libc::FUTEX_LOCK_PI2 => {
            let try_lock = operation & libc::FUTEX_PRIVATE_FLAG | libc::FUTEX_TRYLOCK_PI;
            // SAFETY: it is the thread's own call, made so that it does not wait.
            while unsafe { libc::syscall(libc::SYS_futex, address, try_lock, 0, 0) } != 0 {
                run.yield_turn();
            }
            registers.rax = 0;
        }
        command => {
            // Waking too many is allowed, so every rarer operation wakes them all.
            let most = if command == libc::FUTEX_WAKE { value as u32 as usize } else { usize::MAX };
            let woken = run.with(|scheduler| scheduler.wake(address, most));
            run.in_syscall(registers.rax, || registers.make_syscall());
            registers.rax += if (registers.rax as isize) < 0 { 0 } else { woken };
        }
    }
}

fn wait(run: &Run, wait: Wait) -> usize {
    if wait.has_changed() {
        return failure(libc::EAGAIN);
    }
    run.with(|scheduler| scheduler.threads[scheduler.current].wait = Some(wait));
    run.pause(Pause::Blocked);
    let ended = run.with(|scheduler| scheduler.threads[scheduler.current].wait.take());
    if ended.is_some_and(|wait| wait.is_woken) { 0 } else { failure(libc::ETIMEDOUT) }
}

/// The child of a fork takes the rest of the scenario first. If it finds nothing, the parent does.
/// Nothing here may allocate, as `fork` holds the allocator's locks.
fn continue_in_child(run: &Run, registers: &mut Registers) {
    let events = run.with(|scheduler| scheduler.record.events().len());
    registers.make_syscall();
    match registers.rax as libc::pid_t {
        0 => {
            fork::die_with_parent();
            run.with(|scheduler| {
                scheduler.answers.work_here();
                scheduler.note(Happening::InChild);
                scheduler.lose_other_threads(|thread| run.execution.note_exit(thread));
            });
        }
        ..0 => {}
        child => {
            fork::share_fate(fork::wait_for(child));
            if run.with(|scheduler| scheduler.record.has_finding()) {
                fork::exit();
            }
            run.with(|scheduler| {
                scheduler.answers.work_here();
                scheduler.record.keep_events(events);
            });
        }
    }
}
