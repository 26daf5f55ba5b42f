//! A strategy from outside tidbench: the obvious one, an ordered map under a lock.

use std::collections::BTreeMap;
use std::sync::RwLock;
use tidstore::raw::Value;
use tidstore::{Id, Refusal, Strategy};

#[derive(Default)]
pub struct LockedMap(RwLock<BTreeMap<Id, Value>>);

// SAFETY: the lock orders every call, and an entry keeps the first value that it is given.
unsafe impl Strategy for LockedMap {
    const NAME: &'static str = "locked-map";
    const ABOUT: &'static str = "an ordered map under a read-write lock";

    fn get(&self, id: Id) -> Option<Value> {
        self.0.read().unwrap().get(&id).copied()
    }

    fn publish(&self, id: Id, value: Value) -> Result<Value, Refusal> {
        Ok(*self.0.write().unwrap().entry(id).or_insert(value))
    }

    unsafe fn remove(&self, id: Id) -> Option<Value> {
        self.0.write().unwrap().remove(&id)
    }

    fn visit(&self, mut each: impl FnMut(Id, Value)) {
        // `each` may use the table, so it must not run under the lock.
        let snapshot = self.0.read().unwrap().clone();
        snapshot.into_iter().for_each(|(id, value)| each(id, value));
    }
}
