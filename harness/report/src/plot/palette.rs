//! The colour and marker of each strategy.

use super::draw::Shape;
use itertools::Itertools;
use plotters::style::RGBColor;
use std::collections::HashMap;
use tidbench_results::{Cell, Origin};

/// Okabe and Ito's colours for the bundled strategies and Paul Tol's muted ones for the peers. Each
/// set is safe for colour-blind readers, and markers tell the sets apart.
const KNOWN: [(&str, RGBColor); 16] = [
    ("adaptive", RGBColor(0xD5, 0x5E, 0x00)),
    ("local", RGBColor(0x56, 0xB4, 0xE9)),
    ("fixed", RGBColor(0xE6, 0x9F, 0x00)),
    ("growing", RGBColor(0x00, 0x9E, 0x73)),
    ("segmented", RGBColor(0x00, 0x72, 0xB2)),
    ("sharded", RGBColor(0xCC, 0x79, 0xA7)),
    ("thread_local", RGBColor(0x33, 0x22, 0x88)),
    ("boxcar", RGBColor(0x88, 0xCC, 0xEE)),
    ("dashmap", RGBColor(0x11, 0x77, 0x33)),
    ("papaya", RGBColor(0x99, 0x99, 0x33)),
    ("scc", RGBColor(0x88, 0x22, 0x55)),
    ("scc-index", RGBColor(0xCC, 0x66, 0x77)),
    ("sharded-slab", RGBColor(0x44, 0xAA, 0x99)),
    ("rwlock-vec", RGBColor(0xAA, 0x44, 0x99)),
    ("floor", RGBColor(0x22, 0x22, 0x22)),
    ("floor-plugin", RGBColor(0x88, 0x88, 0x88)),
];

/// Paul Tol's bright colours, for any other name in alphabetical order. Their number is odd, so with
/// two markers in turn they tell 14 plug-ins apart.
const SPARE: [RGBColor; 7] = [
    RGBColor(0x44, 0x77, 0xAA),
    RGBColor(0xEE, 0x66, 0x77),
    RGBColor(0x22, 0x88, 0x33),
    RGBColor(0xCC, 0xBB, 0x44),
    RGBColor(0x66, 0xCC, 0xEE),
    RGBColor(0xAA, 0x33, 0x77),
    RGBColor(0x77, 0x77, 0x77),
];

#[derive(Clone, Copy)]
pub struct Look {
    /// The strategy's place in legends and tables.
    pub rank: usize,
    pub origin: Origin,
    pub colour: RGBColor,
    pub shape: Shape,
}

impl Look {
    /// What the page's filter knows the strategy by. Its name could not be trusted in a selector.
    pub fn class(self) -> String {
        format!("s{}", self.rank)
    }
}

pub struct Palette(HashMap<String, Look>);

impl Palette {
    pub fn new<'a>(cells: impl Iterator<Item = &'a Cell>) -> Self {
        let known = |name| KNOWN.iter().position(|(known, _)| *known == name);
        let subjects = cells
            .map(|cell| (cell.origin, cell.key.strategy.as_str()))
            .unique_by(|(_, name)| *name);
        let subjects = subjects.filter(|(_, name)| !name.is_empty());
        let subjects = subjects
            .sorted_by_key(|&(origin, name)| (origin != Origin::Plugin, origin, known(name), name));
        let mut spare = SPARE.into_iter().cycle();
        let looks = subjects.enumerate().filter_map(|(rank, (origin, name))| {
            let colour = known(name).map(|index| KNOWN[index].1).or_else(|| spare.next())?;
            let shape = match origin {
                Origin::Bundled => Shape::Circle,
                Origin::Peer => Shape::Square,
                Origin::Plugin if rank % 2 == 1 => Shape::Wedge,
                Origin::Plugin | Origin::Specimen => Shape::Triangle,
                Origin::Floor => Shape::Diamond,
            };
            Some((name.to_owned(), Look { rank, origin, colour, shape }))
        });
        Self(looks.collect())
    }

    pub fn look(&self, strategy: &str) -> Option<Look> {
        self.0.get(strategy).copied()
    }

    pub fn class(&self, strategy: &str) -> Option<String> {
        self.look(strategy).map(Look::class)
    }

    /// The distinct strategies among `names`, in the order of legends.
    pub fn ranked<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Vec<(&'a str, Look)> {
        let looks = names.into_iter().unique().filter_map(|name| Some((name, self.look(name)?)));
        looks.sorted_by_key(|(_, look)| look.rank).collect()
    }

    pub fn all(&self) -> Vec<(&str, Look)> {
        self.ranked(self.0.keys().map(String::as_str))
    }
}
