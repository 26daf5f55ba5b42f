//! A Rust table that does not look again after its initialiser has run.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use tidstore::subject::{About, Payload, Store, Subject};
use tidstore::{Id, Refusal};

pub struct Careless;

pub struct Table<T>(Mutex<BTreeMap<Id, Arc<T>>>);

impl Subject for Careless {
    type Store<T: Payload> = Table<T>;
    type OwnStore<T: Payload> = Table<T>;

    fn about(&self) -> About {
        About::new("careless", "the last creator wins")
    }

    fn store<T: Payload>(&self, _ids: usize) -> Table<T> {
        Table(Mutex::default())
    }

    fn own_store<T: Payload>(&self, ids: usize) -> Table<T> {
        self.store(ids)
    }
}

impl<T: Payload> Store<T> for Table<T> {
    fn with<R>(&self, id: Id, then: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.lock().unwrap().get(&id).map(|value| then(value))
    }

    fn with_or_create<R>(
        &self,
        id: Id,
        init: impl FnOnce() -> T,
        then: impl FnOnce(&T) -> R,
    ) -> Result<R, Refusal> {
        let found = self.0.lock().unwrap().get(&id).cloned();
        Ok(then(&found.unwrap_or_else(|| {
            let ours = Arc::new(init());
            self.0.lock().unwrap().insert(id, Arc::clone(&ours));
            ours
        })))
    }

    fn for_each(&self, mut each: impl FnMut(Id, &T)) {
        self.0.lock().unwrap().iter().for_each(|(&id, value)| each(id, value));
    }

    unsafe fn remove(&self, id: Id) -> bool {
        self.0.lock().unwrap().remove(&id).is_some()
    }
}
