tidstore::conformance!(my_table::LockedMap);
