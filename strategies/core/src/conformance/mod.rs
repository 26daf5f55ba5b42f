//! The tests that every strategy must pass. [`conformance!`](crate::conformance!) runs them all.

#[cfg(not(loom))]
pub mod behaviour;
#[cfg(not(loom))]
pub mod model;
#[cfg(loom)]
pub mod races;
#[cfg(not(loom))]
pub mod threads;

/// Defines a test for each part of the contract: `tidstore::conformance!(MyStrategy);`.
///
/// Under `--cfg loom` it defines the loom models instead. Those see the atomics and locks that the
/// strategy takes from [`crate::raw::sync`].
#[macro_export]
macro_rules! conformance {
    ($strategy:ty) => {
        $crate::conformance_tests!($strategy);
    };
    ($strategy:ty; $($module:ident: $($test:ident)+;)+) => {
        $($(
            #[test]
            fn $test() {
                $crate::conformance::$module::$test::<$strategy>();
            }
        )+)+
    };
}

#[cfg(not(loom))]
#[doc(hidden)]
#[macro_export]
macro_rules! conformance_tests {
    ($strategy:ty) => {
        $crate::conformance!($strategy;
            behaviour:
                extreme_ids_are_stored_or_refused
                values_keep_their_address
                an_initialiser_may_panic
                an_initialiser_or_visitor_may_use_the_table
                each_value_is_dropped_once
                a_panicking_drop_spares_no_other_value
                values_of_any_size_and_alignment_fit
                a_group_is_finalised_once_before_any_drop;
            model:
                random_operations_match_a_map;
            threads:
                racing_creators_agree
                growth_hides_nothing_from_readers_and_visitors
                taking_one_id_disturbs_no_other
                own_values_outlive_threads_and_share_no_cache_line
                a_harness_can_bind_ids_for_its_own_calls_alone
                only_a_table_that_recycles_ids_passes_values_on
                own_slots_keep_to_their_table_and_end_when_taken;
        );
    };
}

#[cfg(loom)]
#[doc(hidden)]
#[macro_export]
macro_rules! conformance_tests {
    ($strategy:ty) => {
        $crate::conformance!($strategy;
            races:
                loom_racing_creators_agree
                loom_the_first_creators_lose_nothing
                loom_no_reader_sees_a_creator_that_lost
                loom_growth_hides_nothing_from_a_reader
                loom_growth_loses_no_write
                loom_a_visit_during_growth_sees_each_value_once
                loom_a_value_taken_during_growth_stays_gone
                loom_a_reused_slot_misleads_no_reader;
        );
    };
}
