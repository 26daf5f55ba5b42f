//! One step of a script.

use std::fmt;
use tidstore::Id;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Step {
    Get(Id),
    /// Stores a value that no other step does.
    Set(Id),
    /// Stores the value that every such step does.
    SetAlike(Id),
    Clear(Id),
    Visit,
    /// The next step is taken by a new thread.
    Elsewhere,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Get(id) => write!(f, "get {id}"),
            Self::Set(id) => write!(f, "set {id}"),
            Self::SetAlike(id) => write!(f, "set {id} to value 0"),
            Self::Clear(id) => write!(f, "clear {id}"),
            Self::Visit => f.write_str("visit"),
            Self::Elsewhere => f.write_str("change threads for one step"),
        }
    }
}
