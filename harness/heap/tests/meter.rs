//! Each way of taking memory shows on the meter.

use std::hint::black_box;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use tidbench_heap::{
    Meter, UNWRITTEN, Usage, WriteAfterFree, activity, count, quarantine, release_quarantined,
};

const PAGE: usize = 4096;

static LARGE: [AtomicU8; 100 * PAGE] = [const { AtomicU8::new(0) }; _];

fn taken<R>(meter: &mut Meter, work: impl FnOnce() -> R) -> (u64, u64) {
    meter.zero().unwrap();
    let _kept = black_box(count(work));
    let Usage { bytes, allocations } = meter.read().unwrap();
    (bytes, allocations)
}

fn main() {
    let meter = &mut Meter::start().unwrap();

    assert_eq!(taken(meter, || vec![1u8; 1000]), (1000, 1));
    assert_eq!(taken(meter, || vec![1u8; 10 << 20]), (10 << 20, 1), "a large block counts once");
    assert_eq!(taken(meter, || drop(black_box(vec![0u8; 1000]))), (0, 1));
    let regrown = || {
        let mut bytes = black_box(vec![1u8; 10]);
        bytes.reserve_exact(90);
        bytes
    };
    assert_eq!(taken(meter, regrown), (100, 2));

    // SAFETY: the argument is a C string.
    let copied = || unsafe { libc::strdup(black_box(c"in a library").as_ptr()) };
    assert_eq!(taken(meter, copied), (13, 1));
    for name in [c"calloc", c"aligned_alloc", c"posix_memalign", c"mmap", c"mmap64"] {
        // SAFETY: lookups by C string.
        let [first, next] = [libc::RTLD_DEFAULT, libc::RTLD_NEXT]
            .map(|from| unsafe { libc::dlsym(from, name.as_ptr()) });
        assert_ne!(first, next, "plug-ins would not reach our {name:?}");
    }

    // SAFETY: a new mapping, written within its bounds.
    let mapped = || unsafe {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        libc::mmap(std::ptr::null_mut(), 1 << 30, libc::PROT_WRITE, flags, -1, 0)
            .cast::<u8>()
            .write_bytes(1, 3 * PAGE);
    };
    assert_eq!(
        taken(meter, mapped),
        (3 * PAGE as u64, 1),
        "touched pages count, reserved ones do not"
    );
    assert!(
        taken(meter, || black_box(&LARGE).iter().for_each(|byte| byte.store(1, Relaxed))).0
            >= 99 * PAGE as u64
    );

    let on_a_thread =
        || std::thread::spawn(|| count(|| Box::new(black_box([7u8; 20 * PAGE])[0]))).join();
    drop(on_a_thread());
    assert_eq!(
        taken(meter, || tidbench_heap::ignore(on_a_thread)),
        (1, 1),
        "a stack does not count"
    );

    unsafe extern "C" {
        safe fn valloc(bytes: usize) -> *mut libc::c_void;
        safe fn pvalloc(bytes: usize) -> *mut libc::c_void;
    }
    assert_eq!(taken(meter, || black_box(valloc(100))), (100, 1));
    assert_eq!(taken(meter, || black_box(pvalloc(100))), (PAGE as u64, 1));
    // SAFETY: a block may be used up to its usable size.
    let filled_and_freed = || unsafe {
        let block = black_box(libc::malloc(20));
        block.write_bytes(1, libc::malloc_usable_size(block));
        libc::free(black_box(block));
    };
    assert_eq!(taken(meter, filled_and_freed), (0, 1), "the usable size leaves out the trailer");

    quarantine(true);
    let freed = black_box(Box::into_raw(Box::new([0u64; 8])));
    // SAFETY: under quarantine a freed block stays allocated.
    let after = unsafe {
        drop(Box::from_raw(freed));
        black_box(freed).read_volatile()
    };
    assert_eq!(after, [0xa5a5_a5a5_a5a5_a5a5; 8]);
    assert_eq!(release_quarantined(), Ok(()));

    let before = activity();
    // SAFETY: under quarantine a block has a guard, and stays allocated when it is freed.
    unsafe {
        let block = black_box(libc::calloc(1, 24)).cast::<u8>();
        assert_eq!([23, 24].map(|at| block.add(at).read_volatile()), [0, UNWRITTEN]);
        libc::free(black_box(block).cast());
        black_box(block).add(5).write_volatile(0);
    }
    assert_eq!((activity().calls - before.calls, activity().bytes - before.bytes), (2, 24));
    assert_eq!(release_quarantined(), Err(WriteAfterFree { offset: 5 }));
}
