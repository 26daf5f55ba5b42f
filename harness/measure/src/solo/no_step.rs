//! For processors on which a thread cannot single-step itself.

pub(super) fn through(work: &mut dyn FnMut()) -> Option<(u64, u64)> {
    work();
    None
}
