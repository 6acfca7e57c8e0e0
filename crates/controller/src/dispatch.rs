//! Follows the Applications, and keeps one task for each that is in a share of this replica.

use std::collections::HashMap;
use std::sync::Arc;

use headway_cluster::Update;
use headway_model::application::Application;

use crate::application::Worker;
use crate::configuration::{Configuration, create_default_project};
use crate::context::Context;
use crate::namespaces;
use crate::readiness::Input;
use crate::replicas::Tenure;
use crate::slot::Slot;

pub(crate) async fn follow(context: &Arc<Context>) {
    // An Application claims its objects as soon as it is read, and must know in which cluster.
    context.readiness.configured().await;
    let listed = Configuration::application_namespaces;
    let follow = namespaces::follow(context, "applications", listed, |update: Update<Application>| {
        context.readiness.follow(Input::Applications, &update);
        match update {
            Update::Put { name, object } => {
                let version = crate::directory::version(&object);
                put(context, name, object);
                context.directory.note_watched(version);
            }
            Update::Removed { name } | Update::Unreadable { name, .. } => {
                let slot = context.slots.lock().remove(&name);
                slot.iter().for_each(|slot| slot.on_removal());
                context.followers.announce(&name);
                context.clusters.reconsider(&name.into());
            }
            Update::CaughtUp | Update::Failed(_) => {}
        }
    });
    let begin = async {
        context.readiness.reached().await;
        if !context.is_read_only() && context.standby.reason().is_none() {
            create_default_project(context).await;
        }
        tracing::info!(applications = context.slots.lock().len(), "ready");
        context.started.cancel();
    };
    tokio::join!(follow, begin);
}

/// `name` is the instance name.
fn put(context: &Arc<Context>, name: String, app: Application) {
    let slot = match context.slot(&name) {
        Some(slot) if slot.latest().is_some_and(|known| known.metadata.uid == app.metadata.uid) => {
            slot.on_watch(app);
            slot
        }
        // Another Application may have had the name until the watch was down.
        earlier => {
            earlier.iter().for_each(|slot| slot.on_removal());
            let slot = Arc::new(Slot::new(context.directory.clone()));
            slot.on_watch(app);
            context.slots.lock().insert(name.clone(), slot.clone());
            context.clusters.reconsider(&name.as_str().into());
            slot
        }
    };
    if !slot.is_staffed() {
        staff(context, &slot);
        context.followers.announce(&name);
    }
}

/// Starts a task for the Application if it has none, and this replica holds its cluster.
pub(crate) fn staff(context: &Arc<Context>, slot: &Arc<Slot>) {
    if let Some(app) = slot.latest()
        && let Some(tenure) = context.replicas.tenure(&context.share_of(&app))
    {
        if app.status.is_some() {
            expect_newcomers(context);
        }
        start(context, slot, &tenure);
    }
}

/// Work that comes from another replica may be at newer pins than this one has.
pub(crate) fn expect_newcomers(context: &Context) {
    if context.replicas.has_had_company() {
        context.renderer.doubt_pins();
    }
}

fn start(context: &Arc<Context>, slot: &Arc<Slot>, tenure: &Arc<Tenure>) {
    if let Some(app) = slot.staff(tenure) {
        context.directory.offer(&app);
        tenure.spawn(Worker::new(context.clone(), slot.clone(), tenure.clone(), &app).run());
    }
}

/// The same for every Application.
pub(crate) fn staff_all(context: &Arc<Context>) {
    let vacant: Vec<_> = context.slots.lock().values().filter(|slot| !slot.is_staffed()).cloned().collect();
    let mut tenures = HashMap::new();
    for (slot, app) in vacant.iter().filter_map(|slot| Some((slot, slot.latest()?))) {
        let cluster = (app.spec.destination.server().to_owned(), app.spec.destination.name().to_owned());
        if let Some(tenure) = tenures.entry(cluster).or_insert_with(|| context.replicas.tenure(&context.share_of(&app)))
        {
            start(context, slot, tenure);
        }
    }
}
