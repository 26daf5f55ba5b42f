//! What a table offers and promises. It is asked to do nothing else, and is faulted for nothing else.

use serde::{Deserialize, Serialize};
use tidstore::subject::{About, Subject};
use tidstore_plugin::Plugin;

/// Fields with no comment are as in [`About`].
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Claims {
    /// The rules are those of `tidbench.h`: a write overwrites, and may race any read. In a Rust table
    /// a value is never overwritten, and nothing may race its removal.
    pub(crate) is_plugin: bool,
    pub(crate) by_id: bool,
    pub(crate) own_by_id: bool,
    /// Own slots are more than the harness's own use of `get` and `set`.
    pub(crate) has_own_call: bool,
    pub(crate) visit: bool,
    /// A visit shows the values in own slots.
    pub(crate) visits_own: bool,
    pub(crate) remove: bool,
    pub(crate) stable: bool,
    pub(crate) reentrant: bool,
    pub(crate) racing_creation: bool,
    pub(crate) fills_gaps: bool,
    /// A new thread may find the value of one that has exited.
    pub(crate) inherits: bool,
    /// A process may create only one table.
    pub(crate) singleton: bool,
    /// Loading its library starts threads.
    pub(crate) starts_threads: bool,
}

impl Claims {
    pub(crate) fn of_rust_table(about: &About) -> Self {
        Self {
            by_id: about.by_id,
            own_by_id: about.own_by_id,
            has_own_call: true,
            visit: about.visit,
            visits_own: about.visit,
            remove: about.remove,
            stable: about.stable,
            reentrant: about.reentrant,
            racing_creation: about.racing_creation,
            fills_gaps: about.fills_gaps,
            inherits: !about.own_by_id,
            ..Self::default()
        }
    }

    pub(crate) fn of_plugin(plugin: &Plugin) -> Self {
        let (about, flags) = (plugin.about(), plugin.flags());
        Self {
            is_plugin: true,
            has_own_call: plugin.has_own(),
            visit: about.by_id || flags.visits_own,
            visits_own: flags.visits_own || !plugin.has_own(),
            // There is no initialiser to race.
            racing_creation: false,
            inherits: flags.inherits,
            singleton: flags.singleton,
            ..Self::of_rust_table(&about)
        }
    }
}
