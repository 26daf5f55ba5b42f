//! Tables that are finalised together.

use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

type Finaliser<G> = Box<dyn FnOnce(&G) + Send>;

/// Tables with a finaliser that runs once, while all of them are whole: before the group is dropped,
/// and before it gives out the `&mut` that could drop a value. `G` is any struct, tuple or array
/// of tables.
pub struct Group<G> {
    tables: G,
    finaliser: Mutex<Option<Finaliser<G>>>,
}

impl<G> Group<G> {
    /// Groups `tables`.
    pub fn new(tables: G, finaliser: impl FnOnce(&G) + Send + 'static) -> Self {
        Self { tables, finaliser: Mutex::new(Some(Box::new(finaliser))) }
    }

    /// Runs the finaliser, unless it has already started.
    pub fn finalise(&self) {
        let finaliser = self.finaliser.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(finaliser) = finaliser {
            finaliser(&self.tables);
        }
    }

    /// Finalises, then gives the tables for taking or draining.
    pub fn finalised(&mut self) -> &mut G {
        self.finalise();
        &mut self.tables
    }
}

impl<G> Deref for Group<G> {
    type Target = G;

    fn deref(&self) -> &G {
        &self.tables
    }
}

impl<G> Drop for Group<G> {
    fn drop(&mut self) {
        self.finalise();
    }
}
