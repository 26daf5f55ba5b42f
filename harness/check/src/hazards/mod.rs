//! The hazards, one in each file.

mod address_reuse;
mod after_refusal;
mod allocation_free_reads;
mod bounded_churn;
mod bounded_stall;
mod clear_and_set;
mod early_release;
mod entry_counts;
mod entry_limit;
mod exit_race;
mod finalise_before_drop;
mod first_call;
mod fork_safe;
mod growth_race;
mod high_bits;
mod id_reuse;
mod id_values;
mod kernel_ids;
mod last_destructor;
mod leak_on_destroy;
mod lifetime_limit;
mod live_limit;
mod lost_write;
mod many_tables;
mod no_false_sharing;
mod overflow;
mod racing_creation;
mod random_operations;
mod reentrant_creation;
mod rewrite_race;
mod sanitizers;
mod signal_safe_creation;
mod signal_safe_reads;
mod stress;
mod thread_exit;
mod two_ended_ids;
mod unload_safe;
mod visit_once;
mod visit_race;

use crate::hazard::Hazard;

/// Every hazard: the faults, then the properties.
pub fn hazards() -> &'static [&'static Hazard] {
    &[
        &random_operations::HAZARD,
        &clear_and_set::HAZARD,
        &visit_once::HAZARD,
        &entry_counts::HAZARD,
        &id_values::HAZARD,
        &high_bits::HAZARD,
        &kernel_ids::HAZARD,
        &overflow::HAZARD,
        &after_refusal::HAZARD,
        &many_tables::HAZARD,
        &address_reuse::HAZARD,
        &leak_on_destroy::HAZARD,
        &reentrant_creation::HAZARD,
        &finalise_before_drop::HAZARD,
        &id_reuse::HAZARD,
        &thread_exit::HAZARD,
        &early_release::HAZARD,
        &last_destructor::HAZARD,
        &growth_race::HAZARD,
        &lost_write::HAZARD,
        &racing_creation::HAZARD,
        &rewrite_race::HAZARD,
        &visit_race::HAZARD,
        &first_call::HAZARD,
        &exit_race::HAZARD,
        &stress::HAZARD,
        &entry_limit::HAZARD,
        &lifetime_limit::HAZARD,
        &live_limit::HAZARD,
        &two_ended_ids::HAZARD,
        &sanitizers::THREAD,
        &sanitizers::ADDRESS,
        &signal_safe_reads::HAZARD,
        &signal_safe_creation::HAZARD,
        &fork_safe::HAZARD,
        &unload_safe::HAZARD,
        &allocation_free_reads::HAZARD,
        &no_false_sharing::HAZARD,
        &bounded_stall::HAZARD,
        &bounded_churn::HAZARD,
    ]
}
