//! For processors on which a thread cannot single-step itself: there is nowhere to pause.

pub(super) type Point = std::convert::Infallible;

pub(crate) fn explain_crashes() {}

pub(super) fn trace(work: &mut dyn FnMut()) -> Vec<Point> {
    work();
    Vec::new()
}

pub(super) fn pause_at(point: &Point, _paused: &mut dyn FnMut(), _work: &mut dyn FnMut()) {
    match *point {}
}
