//! Streams, which are threads, and events.

use crate::device::Tally;
use crate::kernel::{Call, Kernel};
use crate::{INVALID_VALUE, NOT_READY, handle};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

/// How long an idle stream takes to notice new work, which lets its caller get ahead.
const WAKING: Duration = Duration::from_micros(200);

/// When a point in a stream was reached.
type Mark = Arc<OnceLock<Instant>>;

/// The mark of its latest recording.
#[derive(Default)]
pub(crate) struct Event(Mutex<Option<Mark>>);

impl Event {
    fn mark(&self) -> Option<Mark> {
        self.0.lock().unwrap().clone()
    }
}

pub(crate) struct Stream {
    jobs: mpsc::Sender<Box<dyn FnOnce() + Send>>,
    last: Mark,
}

impl Stream {
    fn new() -> Self {
        let (jobs, queue) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        thread::spawn(move || {
            while let Ok(first) = queue.recv() {
                thread::sleep(WAKING);
                [first].into_iter().chain(queue.try_iter()).for_each(|job| job());
            }
        });
        Self { jobs, last: Arc::new(Instant::now().into()) }
    }

    pub(crate) fn push(&mut self, job: impl FnOnce() + Send + 'static) {
        self.last = Mark::default();
        let mark = self.last.clone();
        let marked = move || {
            job();
            mark.get_or_init(Instant::now);
        };
        self.jobs.send(Box::new(marked)).unwrap();
    }

    pub(crate) fn record(&mut self, event: &Event) {
        self.push(|| {});
        *event.0.lock().unwrap() = Some(self.last.clone());
    }
}

export! {
    fn hipStreamCreateWithFlags(out: *mut *mut Stream, _: u32) { *out = handle(Stream::new()) }
    fn hipStreamDestroy(stream: *mut Stream) { drop(Box::from_raw(stream)) }
    fn hipStreamSynchronize(stream: &Stream) { stream.last.wait() }

    fn hipStreamQuery(stream: &Stream) {
        if stream.last.get().is_none() {
            return NOT_READY;
        }
    }

    fn hipMemsetAsync(tally: *mut Tally, byte: i32, bytes: usize, stream: &mut Stream) {
        stream.last.wait();
        tally.cast::<u8>().write_bytes(byte as u8, bytes);
    }

    fn hipMemcpyDtoHAsync(to: *mut u8, from: *const u8, bytes: usize, stream: &Stream) {
        stream.last.wait();
        to.copy_from(from, bytes);
    }

    fn hipModuleLaunchKernel(
        kernel: *const Kernel, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32, _: u32,
        stream: &mut Stream, arguments: *const [*const u64; 3], _: usize,
    ) {
        let call = Call::new(kernel, arguments);
        stream.push(move || call.run());
    }

    fn hipEventCreate(out: *mut *mut Event) { *out = handle(Event::default()) }
    fn hipEventDestroy(event: *mut Event) { drop(Box::from_raw(event)) }
    fn hipEventRecord(event: &Event, stream: &mut Stream) { stream.record(event) }
    fn hipEventSynchronize(event: &Event) { event.mark().map(|mark| *mark.wait()) }

    fn hipEventQuery(event: &Event) {
        if event.mark().is_some_and(|mark| mark.get().is_none()) {
            return NOT_READY;
        }
    }

    fn hipEventElapsedTime(ms: *mut f32, start: &Event, end: &Event) {
        let Some((start, end)) = start.mark().zip(end.mark()) else { return INVALID_VALUE };
        let Some((start, end)) = start.get().zip(end.get()) else { return NOT_READY };
        *ms = end.duration_since(*start).as_secs_f32() * 1000.0;
    }
}
