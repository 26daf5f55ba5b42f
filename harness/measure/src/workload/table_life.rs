use super::setup::Setup;
use super::{Addressing, Trial, Value, Workload};
use crate::Fault;
use tidstore::subject::{Store, Subject};

pub(super) const WORKLOAD: Workload = Workload {
    operations: "the creation and destruction of tables",
    access: Addressing::Own,
    has_floor: false,
    ..Workload::new("table-life", "create a table, use the thread's own slot in it, and destroy it")
};

struct TableLife<S: Subject, const N: usize>(Setup<S>);

pub(super) fn trial<S: Subject, const N: usize>(setup: Setup<S>) -> Result<Box<dyn Trial>, Fault> {
    Ok(Box::new(TableLife::<S, N>(setup)))
}

impl<S: Subject, const N: usize> Trial for TableLife<S, N> {
    fn prepare(&mut self, _rounds: usize) -> Result<(), Fault> {
        Ok(())
    }

    fn enter(&self, worker: usize) -> Result<(), Fault> {
        tidstore::subject::thread::bind(self.0.inputs.own_id(worker));
        Ok(())
    }

    fn run(&self, _worker: usize, rounds: usize) -> Result<u64, Fault> {
        for mark in 1..=rounds as u64 {
            tidbench_child::progress();
            let table = self.0.empty_for_own::<Value<N>>();
            table.with_own(Value::zero, |value| value.set(mark))?;
            let found = table.with_own(Value::zero, Value::get)?;
            Fault::unless_equal("the thread's own value in a new table", found, mark)?;
        }
        Ok(rounds as u64)
    }
}
