//! From a recording's events to its processes.

use crate::error::excerpt;
use crate::event::{Event, printable};
use crate::line::Line;
use crate::process::Thread;
use crate::{BadTrace, Process};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

/// Reads the lines that follow the header. Gives the processes, and whether the recording has its end.
pub(crate) fn read<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    max_threads: usize,
) -> Result<(Vec<Process>, bool), BadTrace> {
    let mut replay = Replay::default();
    for line in lines {
        let event = Event::parse(line.text);
        // A line cut inside a number would still parse, as the wrong thread.
        if line.unfinished && !matches!(event, Some(Event::End)) {
            break;
        }
        let damaged = |why| BadTrace::Damaged { line: line.number, text: excerpt(line.text), why };
        event.ok_or("is not an event").and_then(|event| replay.apply(event)).map_err(damaged)?;
        if replay.threads > max_threads {
            return Err(BadTrace::TooManyThreads);
        }
    }
    if replay.processes.is_empty() {
        return Err(BadTrace::Empty);
    }
    Ok((replay.processes, replay.ended))
}

#[derive(Default)]
struct Replay {
    processes: Vec<Process>,
    /// The latest holder of each pid.
    running: HashMap<u32, Running>,
    threads: usize,
    ended: bool,
}

#[derive(Default)]
struct Running {
    /// Its place in `Replay::processes`.
    index: usize,
    /// The recycled id of each live thread, by kernel id.
    alive: HashMap<u32, u64>,
    free: BinaryHeap<Reverse<u64>>,
}

const NO_PROCESS: &str = "names a process that has not begun";

impl Replay {
    fn apply(&mut self, event: Event) -> Result<(), &'static str> {
        match event {
            _ if self.ended => Err("comes after the end"),
            Event::Process { pid, name } => self.begin(pid, name),
            Event::Exec { pid, name } => self.exec(pid, name),
            Event::Start { pid, tid } => self.start(pid, tid),
            Event::Exit { pid, tid } => self.exit(pid, tid),
            Event::End => {
                self.ended = true;
                Ok(())
            }
        }
    }

    fn begin(&mut self, pid: u32, name: &str) -> Result<(), &'static str> {
        self.running.insert(pid, Running { index: self.processes.len(), ..Running::default() });
        let name = printable(name);
        self.processes.push(Process { pid: Some(pid), name, threads: Vec::new(), alive_at_end: 0 });
        self.start(pid, pid)
    }

    fn exec(&mut self, pid: u32, name: &str) -> Result<(), &'static str> {
        let (_, process) = self.find(pid)?;
        if process.threads.len() == 1 {
            // The usual fork and exec is one process to its user, not two.
            process.name = printable(name);
            return Ok(());
        }
        process.alive_at_end = 0;
        self.begin(pid, name)
    }

    fn start(&mut self, pid: u32, tid: u32) -> Result<(), &'static str> {
        let (running, process) = self.find(pid)?;
        let recycled = running.free.pop().map_or(running.alive.len() as u64, |Reverse(id)| id);
        if running.alive.insert(tid, recycled).is_some() {
            return Err("starts a thread that is already alive");
        }
        process.threads.push(Thread { kernel: tid.into(), recycled });
        process.alive_at_end += 1;
        self.threads += 1;
        Ok(())
    }

    fn exit(&mut self, pid: u32, tid: u32) -> Result<(), &'static str> {
        let (running, process) = self.find(pid)?;
        let recycled = running.alive.remove(&tid).ok_or("ends a thread that is not alive")?;
        running.free.push(Reverse(recycled));
        process.alive_at_end -= 1;
        Ok(())
    }

    fn find(&mut self, pid: u32) -> Result<(&mut Running, &mut Process), &'static str> {
        let running = self.running.get_mut(&pid).ok_or(NO_PROCESS)?;
        let process = &mut self.processes[running.index];
        Ok((running, process))
    }
}
