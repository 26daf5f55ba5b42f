//! The hazards: one file and one line each.

use crate::Hazard;

macro_rules! register {
    ($($file:ident,)+) => {
        $(mod $file;)+

        /// Every hazard: the faults, then the properties.
        pub fn hazards() -> &'static [&'static Hazard] {
            &[$(&$file::HAZARD),+]
        }
    };
}

register! {
    random_operations,
    clear_and_set,
    visit_once,
    entry_counts,
    id_values,
    high_bits,
    kernel_ids,
    overflow,
    after_refusal,
    many_tables,
    reentrant_creation,
    finalise_before_drop,
    lifetime_limit,
    live_limit,
    two_ended_ids,
    id_reuse,
    thread_exit,
    early_release,
    growth_race,
    lost_write,
    racing_creation,
    rewrite_race,
    visit_race,
    stress,
    signal_safe_reads,
    signal_safe_creation,
    fork_safe,
    allocation_free_reads,
    no_false_sharing,
    bounded_stall,
    bounded_churn,
}
