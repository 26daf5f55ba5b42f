//! Three kinds of chart, and the figure that holds them. Nothing here knows about cells.

mod figure;
mod font;
mod lines;
mod panel;
mod pen;
mod ranges;
mod scale;
mod tiles;

pub use figure::{Figure, signature};
pub use lines::{Lines, Point, Reading, Series};
pub use panel::Panel;
pub use pen::Shape;
pub use ranges::{Range, RangeRow, Ranges};
pub use scale::Axis;
pub use tiles::{Tile, TileRow, Tiles};
