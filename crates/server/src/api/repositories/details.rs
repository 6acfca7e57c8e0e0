//! What a source offers to be set, for a form that creates or edits an Application.

use std::collections::BTreeSet;

use headway_controller::{ChartValues, Details};
use headway_model::application::{Application, Source, SourceType};
use headway_model::desired::Rendered;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Query, contents};
use crate::api::applications::access::policy_object;
use crate::api::{Call, Error, Result, without_empty};
use crate::auth::Resource::Applications;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Request {
    source: Source,
    /// `<name>` or `<namespace>/<name>`. It need not exist yet.
    app_name: String,
    app_project: String,
}

pub(super) async fn get(call: Call, Request { source, app_name, app_project }: Request) -> Result<Value> {
    let query = Query { repo: source.repo_url.clone(), app_project, force_refresh: false };
    contents::open(&call, &query).await?;
    let app = subject(&call, &app_name, &query.app_project, &source)?;
    let details = call.api.controller.details(&app, &source).await.ok_or_else(|| contents::not_permitted(&query))?;
    let Details { tool, chart, rendered } = details?;
    let mut reply = json!({"type": tool});
    match (tool, chart, rendered) {
        (_, Some(ChartValues { files, defaults, parameters }), _) => {
            let parameter = |(name, value)| without_empty(json!({"name": name, "value": value}));
            reply["helm"] = without_empty(json!({
                "valueFiles": files,
                "values": defaults,
                "parameters": parameters.into_iter().map(parameter).collect::<Vec<_>>(),
                "fileParameters": source.helm.as_ref().map(|helm| &helm.file_parameters),
            }));
        }
        (SourceType::Kustomize, _, Some(rendered)) => {
            reply["kustomize"] = without_empty(json!({"images": images(&rendered)}));
        }
        (SourceType::Plugin, ..) => reply["plugin"] = json!({}),
        _ => {}
    }
    Ok(reply)
}

/// A source can name any file of its repository as a values file. So a caller who may only look is held to the sources
/// that the Application has, or has had.
fn subject(call: &Call, qualified_name: &str, project: &str, source: &Source) -> Result<Application> {
    let controller = &call.api.controller;
    let (namespace, name) = qualified_name.split_once('/').unwrap_or((controller.namespace(), qualified_name));
    let (app, lacking) = match controller.application(namespace, name) {
        Some(app) if app.spec.project() != project => return Err(Error::permission_denied()),
        Some(app) => (Application::clone(&app), (!has_had(&app, source)).then_some("update")),
        None => {
            let mut app = Application::default();
            (app.metadata.namespace, app.metadata.name) = (Some(namespace.to_owned()), Some(name.to_owned()));
            project.clone_into(&mut app.spec.project);
            (app, Some("create"))
        }
    };
    let object = policy_object(call, &app);
    ["get"].into_iter().chain(lacking).try_for_each(|action| call.require(Applications, action, &object))?;
    Ok(app)
}

fn has_had(app: &Application, source: &Source) -> bool {
    let history = app.status.iter().flat_map(|status| &status.history);
    let mut deployed = history.flat_map(|entry| entry.sources().iter().zip(entry.revisions()));
    app.spec.sources().contains(source)
        || deployed
            .any(|(past, revision)| *source == Source { target_revision: Some(revision.clone()), ..past.clone() })
}

/// Of every list of containers, wherever it is.
fn images(rendered: &Rendered) -> BTreeSet<String> {
    let shown = rendered.manifests.iter().filter(|manifest| !manifest.object_type.kind.is_secret());
    let (mut unread, mut images): (Vec<_>, _) = (shown.map(|it| it.to_value()).collect(), BTreeSet::new());
    while let Some(value) = unread.pop() {
        let containers = ["containers", "initContainers"].into_iter().filter_map(|list| value[list].as_array());
        images.extend(containers.flatten().filter_map(|container| Some(container["image"].as_str()?.to_owned())));
        match value {
            Value::Object(fields) => unread.extend(fields.into_values()),
            Value::Array(items) => unread.extend(items),
            _ => {}
        }
    }
    images
}
