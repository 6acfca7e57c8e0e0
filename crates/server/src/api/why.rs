//! Why an Application or a set is not done. Each link of the chain needs the caller's permission.

use std::sync::Arc;

use headway_model::application::Application;
use headway_model::application_set::ApplicationSet;
use headway_plan::set::owns;
use headway_plan::why::{self, Explanation, Hop, Subject};

use super::applications::access::{self, Named};
use super::applicationsets::{self, NamedSet};
use super::{Call, Operation, Result, Rule};
use crate::auth::Resource::{ApplicationSets, Applications};

pub(super) fn operations() -> Vec<Operation> {
    let (of_app, of_set) = (Rule::Policy(Applications, "get"), Rule::Policy(ApplicationSets, "get"));
    vec![
        Operation::new("WhyService_Application", "GET /api/headway/v1/applications/{name}/why", of_app, application),
        Operation::new("WhyService_ApplicationSet", "GET /api/headway/v1/applicationsets/{name}/why", of_set, set),
    ]
}

async fn application(call: Call, request: Named) -> Result<Explanation> {
    let app = request.find(&call, "get").await?;
    let first = match call.api.controller.standby() {
        Some(reason) => Subject::application(app.namespace(), app.name()).is_left_to_argo_cd(reason),
        None => of_application(&call, &app).await,
    };
    Ok(follow(&call, first).await)
}

async fn set(call: Call, request: Named) -> Result<Explanation> {
    let set = NamedSet { name: request.name, appset_namespace: request.app_namespace }.find(&call, "get").await?;
    Ok(follow(&call, of_set(&call, &set)).await)
}

fn of_set(call: &Call, set: &ApplicationSet) -> Hop {
    let held = call.api.controller.argo_cd().borrow().holds_sets();
    match held {
        Some(reason) => Subject::set(set.namespace(), set.name()).is_left_to_argo_cd(reason),
        None => why::of_set(set),
    }
}

async fn follow(call: &Call, first: Hop) -> Explanation {
    let (mut explanation, mut hop) = (Explanation::default(), Some(first));
    while let Some(next) = hop.take().and_then(|hop| explanation.add(hop)) {
        hop = ask(call, next).await;
    }
    explanation
}

/// None if it does not exist, or the caller may not see it.
async fn ask(call: &Call, Subject { is_set, namespace, name }: Subject) -> Option<Hop> {
    let controller = &call.api.controller;
    if is_set {
        let set = controller.application_set(&namespace, &name)?;
        return call
            .may(ApplicationSets, "get", &applicationsets::policy_object(call, &set))
            .then(|| of_set(call, &set));
    }
    let app = controller.application(&namespace, &name);
    let app = app.filter(|app| call.may(Applications, "get", &access::policy_object(call, app)))?;
    Some(of_application(call, &app).await)
}

/// A destination that cannot be read leaves the status to speak for itself.
async fn of_application(call: &Call, app: &Arc<Application>) -> Hop {
    let tree = async { call.api.controller.inspect(app).await.ok()?.tree().await.ok() };
    why::of_application(app, owner(call, app).await.as_deref(), &tree.await.unwrap_or_default())
}

/// Only its entry about this Application is used, so that needs no permission of its own.
pub(super) async fn owner(call: &Call, app: &Application) -> Option<Arc<ApplicationSet>> {
    let reference = app.metadata.owner_references.iter().flatten().find(|owner| owner.kind == "ApplicationSet")?;
    call.api.controller.records::<ApplicationSet>().await.ok()?;
    call.api.controller.application_set(app.namespace(), &reference.name).filter(|set| owns(set, app))
}
