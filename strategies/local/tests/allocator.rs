//! Tables that the global allocator uses, as an allocation profiler's does. One test, as the allocator
//! belongs to the whole process.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::OnceLock;
use tidstore_local::{ThreadLocal, WithExitHook};

static LARGE: ThreadLocal<[u64; 40]> = ThreadLocal::new();
static HOOKED: OnceLock<WithExitHook<()>> = OnceLock::new();
static HOOK_CALLS: AtomicUsize = AtomicUsize::new(0);

thread_local!(static IS_PROFILED: Cell<bool> = const { Cell::new(false) });

fn profile() {
    if IS_PROFILED.with(|profiled| profiled.replace(false)) {
        LARGE.get_or(|| [7; 40]);
        HOOKED.get().unwrap().get_or_default();
        IS_PROFILED.with(|profiled| profiled.set(true));
    }
}

struct Profiling;

// SAFETY: every call goes to the system's allocator.
unsafe impl GlobalAlloc for Profiling {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        profile();
        System.alloc(layout)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        profile();
        System.dealloc(block, layout);
    }
}

#[global_allocator]
static ALLOCATOR: Profiling = Profiling;

#[test]
fn the_allocator_may_use_a_table_that_is_allocating() {
    const THREADS: usize = 100;
    let hooked = HOOKED.get_or_init(|| WithExitHook::new(|()| _ = HOOK_CALLS.fetch_add(1, SeqCst)));
    for _ in 0..THREADS {
        let thread = std::thread::spawn(|| {
            IS_PROFILED.with(|profiled| profiled.set(true));
            drop(std::hint::black_box(Box::new(*LARGE.get_or(|| [8; 40]))));
        });
        thread.join().unwrap();
    }
    assert!(
        LARGE.iter().all(|value| *value == [7; 40]),
        "the allocator's call made the value first"
    );
    assert!((THREADS..4 * THREADS).contains(&HOOK_CALLS.load(SeqCst)));
    assert!(hooked.iter().count() < THREADS / 2, "areas are handed on");
}
