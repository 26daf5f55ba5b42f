//! What the threads of a scenario do, from their start to their exit.

use super::record::{Happening, Pause, Record};
use super::scheduler::Scheduler;
use super::syscalls;
use super::turn::Run;
use crate::context::Context;
use crate::finding::Finding;
use crate::fork;
use crate::race::execution::Execution;
use crate::race::history::Reply;
use crate::race::scenario::{Op, Scenario};
use crate::stacks::as_outermost;
use crate::threads::{DESTRUCTOR_ROUNDS, last_key};
use crate::translate::{self, Access, Native, Registers, Request};
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::OnceLock;
use std::{io, ptr};
use tidbench_heap::{activity, is_last_held};

/// Its destructor runs after every other, and tells when a thread's exit is over.
static EXIT_KEY: OnceLock<libc::pthread_key_t> = OnceLock::new();

/// Prepares this process, and those that are forked from it.
pub(super) fn install() -> io::Result<()> {
    let key = last_key(after_destructors)?;
    EXIT_KEY.get_or_init(|| key);
    translate::install(on_request)
}

/// Runs the record's schedule. It returns only if nothing was found.
pub(super) fn run_schedule(
    context: &'static Context,
    scenario: &'static Scenario,
    record: &'static mut Record,
) {
    let scheduler = Scheduler::new(record, context.answers, &scenario.steps, scenario.threads());
    let run = Run::start(Execution::new(context, scenario), scheduler);
    hand_out_turn(run);
    coordinate(run);
}

fn hand_out_turn(run: &Run) {
    if !run.with(|scheduler| scheduler.is_finished()) {
        let next = run.choose();
        run.with(|scheduler| scheduler.start_slice(next));
    }
}

/// Starts and joins threads, so that they need not do it for each other, and then judges the run.
fn coordinate(run: &Run) {
    while !run.with(|scheduler| scheduler.is_finished()) {
        let next = run.with(|scheduler| scheduler.current);
        if run.with(|scheduler| scheduler.threads[next].handle.is_none()) {
            let handle = start(run, live, next);
            run.with(|scheduler| scheduler.threads[next].handle = Some(handle));
        }
        run.signals[next].give();
        wait_for_turn(run);
    }
    if let Err(finding) = run.execution.judge() {
        run.fail(finding);
    }
}

/// The coordinator gets the turn to start the current thread, or because that has exited.
fn wait_for_turn(run: &Run) {
    run.coordinator.take();
    let exited = run.with(|scheduler| {
        let (step, _) = scheduler.threads[scheduler.current].inside?;
        scheduler.end(step, Reply::Done);
        scheduler.threads[scheduler.current].handle.take()
    });
    if let Some(handle) = exited {
        // SAFETY: the thread has passed its last destructor, and nobody else joins it.
        unsafe { libc::pthread_join(handle, ptr::null_mut()) };
        hand_out_turn(run);
    }
}

/// The standard library's threads would run destructors of their own under the scheduler.
fn start(
    run: &Run,
    body: extern "C" fn(*mut c_void) -> *mut c_void,
    argument: usize,
) -> libc::pthread_t {
    let stack = tidbench_child::stack_bytes(run.signals.len());
    let (mut attributes, mut handle) = (MaybeUninit::uninit(), 0);
    // SAFETY: the attributes are set up before they are used, and hold nothing to free.
    let error = unsafe {
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack);
        libc::pthread_create(
            &mut handle,
            attributes.as_ptr(),
            body,
            ptr::without_provenance_mut(argument),
        )
    };
    if error != 0 {
        run.fail(io::Error::from_raw_os_error(error).into());
    }
    handle
}

extern "C" fn live(me: *mut c_void) -> *mut c_void {
    let (run, me) = (Run::current(), me.addr());
    run.signals[me].take();
    loop {
        let Some(index) = run.with(|scheduler| {
            scheduler
                .next_step(me)
                .filter(|_| scheduler.is_racing(me) || scheduler.next_handler_step().is_none())
        }) else {
            run_handler(run);
            finish_turn(run, me);
            continue;
        };
        if let Some(preemption) = run.with(|scheduler| scheduler.take_preemption(index, 0)) {
            if preemption.to == me {
                run_handler(run);
            } else {
                run.with(|scheduler| scheduler.demote(Some(preemption.to)));
                run.pass_to(run.choose());
            }
        }
        let step = run.execution.scenario.steps[index];
        run.with(|scheduler| scheduler.begin(index));
        let reply = match step.op {
            Op::Exit => return exit(run, me),
            Op::Fork => fork_process(run),
            // Untranslated code is several times as fast, unless it sleeps.
            Op::Prefill | Op::GetPrefilled if !run.with(|scheduler| scheduler.record.has_slept) => {
                run.execution
                    .take(index, &|call| as_outermost(call))
                    .unwrap_or_else(|finding| run.fail(finding))
            }
            _ => run.execution.take(index, &translated).unwrap_or_else(|finding| run.fail(finding)),
        };
        let goes_on = run.with(|scheduler| {
            scheduler.end(index, reply);
            if scheduler.record.settings.stops_when_full && scheduler.log.is_full() {
                fork::exit();
            }
            if step.hands_to.is_some() {
                scheduler.demote(step.hands_to);
            }
            step.races() && step.hands_to.is_none() && scheduler.is_racing(me)
        });
        if !goes_on {
            finish_turn(run, me);
        }
    }
}

fn finish_turn(run: &Run, me: usize) {
    if run.with(|scheduler| scheduler.is_finished()) {
        run.coordinator.give();
        loop {
            run.signals[me].take();
        }
    }
    run.pass_to(run.choose());
}

fn translated(call: &mut dyn FnMut()) {
    as_outermost(|| {
        Run::current().with(Scheduler::allow_accesses);
        // SAFETY: this thread has the turn, and the log has just been set up.
        unsafe { translate::attach() };
        call();
        translate::detach();
    });
}

/// Takes the handler's steps on top of whatever this thread is doing, as a signal would.
fn run_handler(run: &Run) {
    let interrupted = run.with(|scheduler| scheduler.threads[scheduler.current].inside);
    while let Some(index) = run.with(|scheduler| scheduler.next_handler_step()) {
        run.with(|scheduler| scheduler.begin(index));
        let without_malloc = |call: &mut dyn FnMut()| {
            let before = activity().calls;
            translated(call);
            if activity().calls != before {
                run.fail(Finding::Wrong("the table called malloc or free in the handler".into()));
            }
        };
        let reply =
            run.execution.take(index, &without_malloc).unwrap_or_else(|finding| run.fail(finding));
        run.with(|scheduler| scheduler.end(index, reply));
    }
    run.with(|scheduler| scheduler.threads[scheduler.current].inside = interrupted);
}

fn fork_process(run: &Run) -> Reply {
    extern "C" fn coordinate_child(_: *mut c_void) -> *mut c_void {
        wait_for_turn(Run::current());
        coordinate(Run::current());
        fork::exit()
    }
    let mut child = -1;
    // SAFETY: `syscalls` has the child go on with the scenario and then exit.
    translated(&mut || child = unsafe { libc::fork() });
    match child {
        0 => _ = start(run, coordinate_child, 0),
        ..0 => run.fail(io::Error::last_os_error().into()),
        _ => {}
    }
    Reply::Done
}

/// Leaves the thread's function in translated code, so that its destructors run under the scheduler.
fn exit(run: &Run, me: usize) -> *mut c_void {
    run.execution.note_exit(me);
    go_on_exiting(1);
    ptr::null_mut()
}

fn go_on_exiting(round: usize) {
    let key = *EXIT_KEY.get().expect("`install` comes first");
    // SAFETY: the key is never deleted.
    unsafe { libc::pthread_setspecific(key, ptr::without_provenance(round)) };
    Run::current().with(Scheduler::allow_accesses);
    // SAFETY: this thread has the turn, and the log has just been set up.
    unsafe { translate::attach() };
}

unsafe extern "C" fn after_destructors(round: *mut c_void) {
    translate::detach();
    match round.addr() {
        DESTRUCTOR_ROUNDS => Run::current().coordinator.give(),
        round => go_on_exiting(round + 1),
    }
}

fn on_request(registers: &mut Registers, request: Request) {
    let run = Run::current();
    match request {
        Request::Access(access) => on_access(run, access),
        Request::Syscall => syscalls::make(run, registers),
        Request::Call(native, function) => {
            let block = if native == Native::Frees { registers.rdi } else { 0 };
            // SAFETY: the thread was about to call it, and no native function takes other arguments.
            unsafe { registers.call(function) };
            run.with(|scheduler| {
                if let Some(bytes) = is_last_held(block) {
                    scheduler.record.bulk_bytes += bytes as u64;
                    if scheduler.is_racing(scheduler.current) {
                        scheduler.note(Happening::Freed { start: block, bytes });
                    }
                }
                scheduler.has_own_threads |= native == Native::StartsThread;
                scheduler.record.started_a_thread |= native == Native::StartsThread;
            });
        }
        Request::Copy { to, from, bytes } => run.with(|scheduler| {
            scheduler.record.bulk_bytes = scheduler.record.bulk_bytes.saturating_add(bytes as u64);
            if scheduler.is_racing(scheduler.current) {
                from.map(|start| scheduler.note(Happening::Bulk { start, bytes, writes: false }));
                scheduler.note(Happening::Bulk { start: to, bytes, writes: true });
            }
        }),
        Request::Unsupported(why) => run.fail(Finding::Unjudged(why.into())),
    }
    run.with(Scheduler::allow_accesses);
}

fn on_access(run: &Run, access: Access) {
    let made = run.with(Scheduler::count_accesses);
    if run.with(Scheduler::is_spinning) {
        run.yield_turn();
    } else if run.with(|scheduler| scheduler.has_worked_too_long()) {
        run.hang("a call went on without end");
    } else if !access.is_in_c_library() {
        let (me, preemption) = run.with(|scheduler| {
            let step = scheduler.threads[scheduler.current].inside.map(|(step, _)| step);
            (scheduler.current, step.and_then(|step| scheduler.take_preemption(step, made + 1)))
        });
        match preemption {
            Some(preemption) if preemption.to == me => interrupt(run),
            Some(preemption) => {
                run.with(|scheduler| scheduler.demote(Some(preemption.to)));
                run.pause(Pause::Preempted);
            }
            None if run.with(|scheduler| scheduler.has_used_its_slice()) => {
                run.with(|scheduler| scheduler.demote(None));
                run.pause(Pause::Yielded);
            }
            None => {}
        }
    }
    run.with(|scheduler| scheduler.log.push(access));
}

/// A profiler's signal arrives, unless the thread has blocked it.
fn interrupt(run: &Run) {
    let mut blocked = MaybeUninit::uninit();
    // SAFETY: the first call fills in the set that the second reads.
    let is_blocked = unsafe {
        libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), blocked.as_mut_ptr());
        libc::sigismember(blocked.as_ptr(), libc::SIGPROF) == 1
    };
    if !is_blocked {
        run.note_pause(Pause::Interrupted);
        run_handler(run);
        run.with(|scheduler| scheduler.note(Happening::Resumed));
    }
}
