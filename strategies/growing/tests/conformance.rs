//! The suite that every strategy passes. Under `--cfg loom` it is the loom models.

tidstore::conformance!(tidstore_growing::Growing);
