//! The tables that tidbench knows. A new strategy is one line in [`Registry::standard`].
//!
//! Every workload is compiled for every table here, which is most of the build. That is why this is
//! a crate of its own.

mod local;

use std::path::Path;
use std::sync::Arc;
use tidbench_check::{Candidate, specimens};
use tidbench_measure::Contender;
use tidbench_results::Origin;
use tidstore::Strategy;
use tidstore::subject::{Plain, Subject};
use tidstore_peers as peers;
use tidstore_plugin::{LoadError, Plugin};

pub use peers::VERSIONS as PEER_VERSIONS;

/// The tables that commands can name.
#[derive(Default)]
pub struct Registry(Vec<Entry>);

/// One table, as it is measured and as it is checked. A floor is no table, and is not checked.
struct Entry {
    contender: Contender,
    candidate: Option<Candidate>,
}

impl Registry {
    /// The bundled strategies, the peers, the floor and the specimens.
    pub fn standard() -> Self {
        Self::default()
            .with_strategy::<tidstore_fixed::Fixed>(Origin::Bundled)
            .with_strategy::<tidstore_growing::Growing>(Origin::Bundled)
            .with_strategy::<tidstore_segmented::Segmented>(Origin::Bundled)
            .with_strategy::<tidstore_sharded::Sharded>(Origin::Bundled)
            .with_strategy::<tidstore_adaptive::Adaptive>(Origin::Bundled)
            .with_subject(local::Local, Origin::Bundled)
            .with_subject(peers::ThreadLocal, Origin::Peer)
            .with_subject(peers::Boxcar, Origin::Peer)
            .with_subject(peers::DashMap, Origin::Peer)
            .with_subject(peers::Papaya, Origin::Peer)
            .with_subject(peers::Scc, Origin::Peer)
            .with_subject(peers::SccIndex, Origin::Peer)
            .with_subject(peers::ShardedSlab, Origin::Peer)
            .with_subject(peers::RwLockVec, Origin::Peer)
            .with(Contender::floor(), None)
            .with_subject(specimens::AbortingArray::default(), Origin::Specimen)
            .with_subject(specimens::RacyVector::default(), Origin::Specimen)
            .with_subject(specimens::MovingDirectory::default(), Origin::Specimen)
            .with_subject(specimens::CollidingIds, Origin::Specimen)
    }

    /// Adds the tables that are built on `S`.
    pub fn with_strategy<S: Strategy>(self, origin: Origin) -> Self {
        self.with_subject(Plain::<S>::default(), origin)
    }

    /// Adds a table in closure form.
    pub fn with_subject<S: Subject>(self, subject: S, origin: Origin) -> Self {
        let subject = Arc::new(subject);
        let candidate = Candidate::new(Arc::clone(&subject), origin);
        self.with(Contender::new::<S>(subject, origin), Some(candidate))
    }

    fn with(mut self, contender: Contender, candidate: Option<Candidate>) -> Self {
        self.0.push(Entry { contender, candidate });
        self
    }

    /// Everything that can be measured.
    pub fn contenders(self) -> Vec<Contender> {
        self.0.into_iter().map(|entry| entry.contender).collect()
    }

    /// The Rust tables that can be checked. `check` loads plug-ins by itself.
    pub fn candidates(self) -> Vec<Candidate> {
        self.0.into_iter().filter_map(|entry| entry.candidate).collect()
    }

    /// Loads C or C++ tables and adds them, with the floor that pays the same indirect call. Loading
    /// runs their code, so do it only in a process that may crash. `name` replaces their own.
    pub fn with_plugins(
        mut self,
        paths: &[impl AsRef<Path>],
        name: Option<&str>,
    ) -> Result<Self, LoadError> {
        for path in paths {
            let plugin = Plugin::load(path)?;
            let is_singleton = plugin.flags().singleton;
            let mut contender = Contender::new::<Plugin>(plugin, Origin::Plugin);
            if is_singleton {
                contender.rule_out("it is a singleton, and a measurement makes many tables");
            }
            name.inspect(|name| contender.rename(name));
            self = self.with(contender, None);
        }
        let floor = || Contender::new::<tidstore_plugin::Floor>(Plugin::floor(), Origin::Floor);
        Ok(if paths.is_empty() { self } else { self.with(floor(), None) })
    }
}
