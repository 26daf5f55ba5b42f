//! A real queue: a packet is a kernel, an armed signal a timed event, and a batch a graph launch.

use super::Device;
use crate::vendor::{Event, Graph, Runtime, Stream};
use crate::{Error, Settings};
use itertools::Itertools;
use std::collections::{BTreeSet, VecDeque};

/// About a second of work. A longer backlog would make the synchronise look like a hang.
const MOST_IN_FLIGHT: u64 = 1 << 20;

pub(crate) struct Hardware {
    runtime: &'static Runtime,
    stream: Stream,
    /// Largest first.
    graphs: Vec<Graph>,
    profiling: bool,
    /// The zero of the packets' times.
    origin: Event,
    /// An event for each packet after `collected`. The ring collects in order.
    armed: VecDeque<Event>,
    idle: Vec<Event>,
    published: u64,
    /// A lower bound, which spares the runtime a query for each earlier packet.
    finished: u64,
    collected: u64,
}

impl Hardware {
    pub(crate) fn new(runtime: &'static Runtime, settings: Settings) -> Result<Self, Error> {
        let mut stream = Stream::new(runtime)?;
        let mut graphs = Vec::new();
        for packets in graph_sizes(settings).rev() {
            let mut graph = Graph::new(&stream, packets.into(), settings.profiling)?;
            // The first launch uploads the graph, which is not what is being timed.
            graph.launch(&mut stream, [])?;
            graphs.push(graph);
        }
        let signals = if settings.profiling { settings.pool.into() } else { 0 };
        let idle = (0..settings.total_packets().min(signals))
            .map(|_| Event::new(runtime).inspect(|_| tidbench_child::progress()))
            .collect::<Result<_, _>>()?;
        let mut hardware = Self {
            runtime,
            stream,
            graphs,
            profiling: settings.profiling,
            origin: Event::new(runtime)?,
            armed: VecDeque::new(),
            idle,
            published: 0,
            finished: 0,
            collected: 0,
        };
        hardware.reset()?;
        Ok(hardware)
    }

    /// Without events, a packet is known to have finished only once the stream is idle.
    fn query(&mut self, packet: u64) -> Result<(), Error> {
        match self.event(packet) {
            Some(event) if event.has_fired()? => self.finished = packet,
            None if self.stream.is_idle()? => self.finished = self.published,
            _ => {}
        }
        Ok(())
    }

    fn event(&self, packet: u64) -> Option<&Event> {
        self.armed.get(packet.checked_sub(self.collected + 1)? as usize)
    }
}

/// The sizes that a launch ramps through, and the batch itself. One packet needs no graph.
fn graph_sizes(settings: Settings) -> impl DoubleEndedIterator<Item = u32> {
    let ramp = (0..=settings.batch.next_power_of_two().ilog2()).map(|doublings| 1 << doublings);
    let sizes = BTreeSet::from_iter(ramp.chain([settings.batch]));
    sizes.into_iter().filter(move |size| (2..=settings.packets).contains(size))
}

impl Device for Hardware {
    fn attach(&mut self) -> Result<(), Error> {
        self.runtime.attach()
    }

    /// A launch's last batch can have any size, so it goes as the largest graphs that fit.
    fn publish(&mut self, mut packets: u64) -> Result<(), Error> {
        if self.published - self.finished >= MOST_IN_FLIGHT {
            self.drain()?;
        }
        self.published += packets;
        while packets > 0 {
            let graph = self.graphs.iter_mut().find(|graph| graph.packets <= packets);
            let size = graph.as_ref().map_or(1, |graph| graph.packets);
            let first = self.armed.len();
            if self.profiling {
                for _ in 0..size {
                    let event = self.idle.pop().map_or_else(|| Event::new(self.runtime), Ok)?;
                    self.armed.push_back(event);
                }
            }
            let mut events = self.armed.range(first..);
            match graph {
                Some(graph) => graph.launch(&mut self.stream, events)?,
                None => {
                    self.stream.launch_packet()?;
                    events.try_for_each(|event| event.record(&self.stream))?;
                }
            }
            packets -= size;
        }
        Ok(())
    }

    fn has_finished(&mut self, packet: u64) -> Result<bool, Error> {
        // A query costs about as much as running a packet. Asking first about a later packet
        // usually answers for all those that the ring will ask about next.
        let later = packet.midpoint(self.published);
        for asked in [later, packet].into_iter().dedup() {
            if packet > self.finished {
                self.query(asked)?;
            }
        }
        Ok(packet <= self.finished)
    }

    fn wait(&mut self, packet: u64) -> Result<(), Error> {
        self.event(packet).map_or(Ok(()), Event::wait)?;
        self.finished = self.finished.max(packet);
        Ok(())
    }

    fn collect(&mut self, packet: u64) -> Result<Option<u64>, Error> {
        self.collected += 1;
        assert_eq!(packet, self.collected, "the ring collects in order");
        let event = self.armed.pop_front().expect("each profiled packet has an event");
        let ns = event.ns_since(&self.origin);
        self.idle.push(event);
        ns.map(Some)
    }

    /// These events are never armed. A graph goes on pointing to the events of its last launch, so
    /// those cannot be destroyed.
    fn create_and_destroy_signals(&mut self, signals: u64) -> Result<(), Error> {
        (0..signals).try_for_each(|_| Event::new(self.runtime).map(|_| tidbench_child::progress()))
    }

    fn drain(&mut self) -> Result<(), Error> {
        self.stream.verify()?;
        self.finished = self.published;
        Ok(())
    }

    fn reset(&mut self) -> Result<(), Error> {
        self.attach()?;
        self.stream.clear()?;
        self.idle.extend(self.armed.drain(..));
        (self.published, self.finished, self.collected) = (0, 0, 0);
        self.origin.record(&self.stream)
    }
}

#[cfg(all(test, feature = "hip"))]
mod standin {
    use super::*;

    /// Reading an event's time fails until it has fired, so this fails if a wait does not block.
    #[test]
    #[ignore = "needs the HIP stand-in"]
    fn a_wait_blocks_until_the_packet_can_be_collected() {
        let mut device = Hardware::new(Runtime::hip().unwrap(), Settings::default()).unwrap();
        for packet in 1..=100 {
            device.publish(1).unwrap();
            device.wait(packet).unwrap();
            assert!(device.collect(packet).unwrap().is_some());
        }
    }
}
