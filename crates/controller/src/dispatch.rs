//! Follows the Applications, and keeps one task for each.

use std::sync::Arc;

use headway_cluster::Update;
use headway_model::application::Application;

use crate::application::Worker;
use crate::configuration::{Configuration, create_default_project};
use crate::context::Context;
use crate::namespaces;
use crate::readiness::Input;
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
            }
            Update::CaughtUp | Update::Failed(_) => {}
        }
    });
    let begin = async {
        context.readiness.reached().await;
        if !context.is_read_only() {
            create_default_project(context).await;
        }
        tracing::info!(applications = context.slots.lock().len(), "ready");
        context.started.cancel();
    };
    tokio::join!(follow, begin);
}

/// `name` is the instance name.
fn put(context: &Arc<Context>, name: String, app: Application) {
    let known = context.slots.lock().get(&name).cloned();
    if let Some(slot) = known {
        if slot.latest().is_some_and(|known| known.metadata.uid == app.metadata.uid) {
            return slot.on_watch(app);
        }
        // A new Application has taken the name while the watch was down.
        slot.on_removal();
    }
    let slot = Arc::new(Slot::new(context.directory.clone()));
    let worker = (!context.is_read_only()).then(|| Worker::new(context.clone(), slot.clone(), &app));
    slot.on_watch(app);
    context.slots.lock().insert(name, slot);
    if let Some(worker) = worker {
        context.tasks.spawn(worker.run());
    }
}
