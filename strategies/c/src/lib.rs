//! tidstore for C and C++. `include/tidstore.h` documents each function.

mod by_id;
mod own;
mod per_thread;
mod static_tls;
mod table;
