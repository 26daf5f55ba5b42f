//! The regression gate: did the head get slower, bigger or wrong?
//!
//! Each [`Side`] gives its cells with their statuses and exact figures. Where both sides can be run,
//! they are timed in pairs until [`timing`] can decide. Verdicts are pure functions of that evidence
//! and the [`Rules`].

pub mod calibration;
mod cause;
mod compare;
mod comparison;
mod coverage;
mod exact;
mod hazards;
mod pairing;
mod rules;
mod side;
mod timed;
pub mod timing;

pub use compare::Judgement;
pub use comparison::{Comparison, Progress};
pub use hazards::{Checker, Search};
pub use rules::{BadRules, Rules};
pub use side::{Side, Source};

/// Why the gate has no verdict.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum CannotGate {
    #[error(
        "nothing was compared: the base and the head have no cell in common that works on either side; check the selection, and that both sides are of the same table"
    )]
    NothingCompared,
    #[error("{0} has an instruction count of zero, so callgrind did not see it run; count again")]
    ZeroInstructions(String),
    #[error("{0}")]
    Check(String),
    #[error("interrupted, so there is no verdict")]
    Interrupted,
}
