use crate::context::Context;
use crate::finding::{Finding, Outcome};
use crate::hazard::{Hazard, Method};
use crate::table::{Mark, PluginCalls, Table};
use crate::threads::{on_new_thread, take_slot, with_crowd};
use std::sync::RwLock;
use std::thread;
use std::time::Duration;
use tidbench_child::doing;
use tidstore_plugin::Plugin;

pub(super) const HAZARD: Hazard = Hazard::property(
    "unload-safe",
    "After its library is closed, a thread that used the table can still exit",
    Method::Calls(run),
);

/// Time for a thread that the table has left running to come back to its code.
const LINGER: Duration = Duration::from_millis(50);

fn run(context: &Context) -> Outcome<String> {
    let files =
        context.plugin_files().ok_or(Finding::Unsupported("the table is not a plug-in".into()))?;
    let load =
        || Plugin::load(&files.library).map_err(|error| Finding::Unjudged(error.to_string()));
    // What goes wrong with the library still loaded is a fault.
    context.in_new_process(|| outlive(context, load()?, |_| false))?;
    context.answers.leave_the_contract();
    // SAFETY: its one table has been destroyed.
    let unloaded =
        context.in_new_process(|| outlive(context, load()?, |plugin| unsafe { plugin.unload() }));
    Ok(match unloaded.map_err(Finding::outside_the_contract)? {
        true => "threads that used the table exit after its library is unloaded",
        false => "its library stays loaded after dlclose, and threads that used the table exit",
    }
    .into())
}

/// Threads use a table, and exit after its destruction and `close`, whose result this returns.
fn outlive(
    context: &Context,
    plugin: Plugin,
    close: impl FnOnce(Plugin) -> bool + Send,
) -> Outcome<bool> {
    on_new_thread(|| {
        let place = RwLock::new(Some(Table::new(
            || Box::new(PluginCalls(plugin.raw_table())),
            context.answers,
        )));
        let arrive = |member: usize| {
            let place = place.read().expect("a panic ends the process");
            let Some(table) = place.as_ref() else { return Ok(()) };
            if context.claims.by_id && context.claims.has_own_call {
                table.set(member as u64, Mark::nth(member));
            }
            take_slot(table, Mark::nth(member)).map(drop)
        };
        let destroy_and_close = |_: &[()]| {
            *place.write().expect("a panic ends the process") = None;
            doing(format_args!(
                "threads exit after the table was destroyed and its library closed"
            ));
            let is_unloaded = close(plugin);
            thread::sleep(LINGER);
            Ok(is_unloaded)
        };
        with_crowd([None; 3], arrive, destroy_and_close, |()| Ok(()))
    })
}
