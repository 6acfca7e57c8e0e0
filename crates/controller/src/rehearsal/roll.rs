//! Looks for the Applications and sets that the controller would pass over in silence, and reads the sets.

use std::collections::BTreeSet;

use headway_cluster::{ApiError, Path};
use headway_model::application::Application;
use headway_model::application_set::ApplicationSet;
use headway_model::names::{GROUP, PARAMETERS_CONFIG_MAP};
use headway_plan::check::{Finding, Subject, Topic};
use headway_plan::namespaces::NamespaceList;
use serde::Deserialize;
use serde_json::Value;

use crate::context::Context;

const SET_NAMESPACES: &str = "applicationsetcontroller.namespaces";
const MALFORMED: &str = "it is malformed, and would be left alone; `kubectl get -o yaml` shows it";

#[derive(Default)]
pub(super) struct Roll {
    pub sets: Vec<ApplicationSet>,
    /// One for each that cannot be rehearsed.
    pub absentees: Vec<Finding>,
}

impl Roll {
    pub async fn call(context: &Context) -> Self {
        let (home, mut roll) = (&context.namespace, Self::default());
        let (settings, followed) = {
            let configuration = context.configuration.read();
            (configuration.settings.clone(), configuration.application_namespaces())
        };
        let is_confined = context.cluster.scope().is_limited();
        let listed = NamespaceList::new(settings.parameters.list(SET_NAMESPACES));
        let mut unfollowed_sets = BTreeSet::new();
        let mut of_application = |object: Value| {
            let subject = subject("Application", &object);
            let Subject { namespace, name, .. } = &subject;
            let is_ours = object["status"]["controllerNamespace"] == **home;
            if is_ours && namespace != home && !listed.matches(namespace) {
                let owners = object["metadata"]["ownerReferences"].as_array().into_iter().flatten();
                let sets = owners.filter(|it| it["kind"] == "ApplicationSet").filter_map(|it| it["name"].as_str());
                unfollowed_sets.extend(sets.map(|set| Subject::new("ApplicationSet", namespace, set)));
            }
            if namespace != home && (is_confined || !followed.matches(namespace)) {
                let remedy = format!("add it to `application.namespaces` in {PARAMETERS_CONFIG_MAP}");
                let message = format!("Argo CD has worked on it, but Headway would not follow its namespace; {remedy}");
                roll.absentees.extend(is_ours.then(|| subject.finding(Topic::Refusal, message)));
            } else if context.slot(&settings.instance(namespace, name)).is_none()
                && Application::deserialize(&object).is_err()
            {
                roll.absentees.push(subject.finding(Topic::Unread, MALFORMED));
            }
        };
        // Argo CD may have its list of namespaces from a flag. An account that may not look there cannot tell.
        let applications = match list(context, "", "applications", &mut of_application).await {
            Err(error) if error.code() == Some(403) => list(context, home, "applications", &mut of_application).await,
            listed => listed,
        };

        let message =
            format!("Headway would not follow its namespace; add it to `{SET_NAMESPACES}` in {PARAMETERS_CONFIG_MAP}");
        roll.absentees.extend(unfollowed_sets.iter().map(|set| set.finding(Topic::Refusal, &message)));

        let of_set = |object: Value| {
            let subject = subject("ApplicationSet", &object);
            match ApplicationSet::deserialize(&object) {
                _ if subject.namespace != *home && !listed.matches(&subject.namespace) => {}
                Ok(set) => roll.sets.push(set),
                Err(_) => roll.absentees.push(subject.finding(Topic::Unread, MALFORMED)),
            }
        };
        let sets =
            list(context, if listed.is_empty() || is_confined { home } else { "" }, "applicationsets", of_set).await;

        for (kind, listed) in [("Application", applications), ("ApplicationSet", sets)] {
            // A cluster need not have the CRD of sets.
            let failure =
                listed.err().filter(|error| !error.is_not_found()).map(|it| format!("cannot list them: {it}"));
            roll.absentees.extend(failure.map(|message| Subject::new(kind, home, "").finding(Topic::Unread, message)));
        }
        roll
    }
}

async fn list(context: &Context, namespace: &str, plural: &str, take: impl FnMut(Value)) -> Result<(), ApiError> {
    context.cluster.api().for_each_in(&Path::collection(GROUP, "v1alpha1", namespace, plural), take).await
}

fn subject(kind: &'static str, object: &Value) -> Subject {
    let text = |field: &str| object["metadata"][field].as_str().unwrap_or_default();
    Subject::new(kind, text("namespace"), text("name"))
}
