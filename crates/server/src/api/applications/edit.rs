//! Creates, changes and deletes Applications. None of these can set an operation or a status.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use headway_controller::Revisions;
use headway_model::ObjectMeta;
use headway_model::application::{Application, ApplicationSpec};
use headway_model::names::{API_VERSION, annotation, finalizer};
use headway_plan::admission::{Admission, Unplaced};
use serde::Deserialize;
use serde_json::{Value, json};

use super::access::{CONTROLLERS_ANNOTATIONS, Named, audit, require, shown};
use crate::api::records::is_same_to_go;
use crate::api::{Call, Code, Empty, Input, Result};

/// A client that sends a whole Application does not mean to remove these.
const CONTROLLERS_FINALIZERS: [&str; 2] = [finalizer::PRE_DELETE, finalizer::POST_DELETE];
const MAX_TRANSFERS: usize = 4;
const MAX_PATH: usize = 32;

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default)]
pub(super) struct Whole {
    application: Written,
    upsert: bool,
    validate: Option<bool>,
    project: String,
}

/// The parts of an Application that a user writes.
#[derive(Clone, Default, Deserialize, schemars::JsonSchema)]
#[serde(default)]
struct Written {
    metadata: ObjectMeta,
    spec: ApplicationSpec,
}

impl Written {
    fn into_application(self, call: &Call) -> Application {
        let ObjectMeta { name, namespace, labels, annotations, finalizers, owner_references, .. } = self.metadata;
        let namespace =
            namespace.filter(|it| !it.is_empty()).or_else(|| Some(call.api.controller.namespace().to_owned()));
        Application {
            api_version: Some(API_VERSION.to_owned()),
            kind: Some("Application".to_owned()),
            metadata: ObjectMeta {
                name,
                namespace,
                labels,
                annotations,
                finalizers,
                owner_references,
                ..Default::default()
            },
            spec: ApplicationSpec { project: self.spec.project().to_owned(), ..self.spec },
            ..Application::default()
        }
    }
}

pub(super) async fn create(call: Call, request: Whole) -> Result<Arc<Application>> {
    let (wanted, controller) = (request.application.into_application(&call), &call.api.controller);
    require(&call, "create", &wanted)?;
    if wanted.name().is_empty() {
        return Err(Code::InvalidArgument.error("the Application has no name; set `metadata.name`"));
    }
    if !controller.may_hold_applications(wanted.namespace()) {
        let namespace = wanted.namespace();
        let message = format!("namespace '{namespace}' is not permitted; list it in `application.namespaces`");
        return Err(Code::PermissionDenied.error(message));
    }
    let renders = request.validate != Some(false);
    let existing = match controller.read_application(wanted.namespace(), wanted.name()).await? {
        Some(existing) => existing,
        None => {
            validate(&call, &wanted, renders).await?;
            match controller.create_application(&wanted).await {
                Ok(created) => {
                    audit(&call, &created, "ResourceCreated", "created application");
                    return Ok(shown(&call, created));
                }
                Err(error) if error.is_conflict() => {
                    controller.read_application(wanted.namespace(), wanted.name()).await?.ok_or(error)?
                }
                Err(error) => return Err(error.into()),
            }
        }
    };
    let mut replaced = existing.clone();
    overwrite(&mut replaced, &wanted);
    if is_same(&replaced, &existing) || (!request.upsert && is_same_to_go("Application", &replaced, &existing)) {
        return Ok(shown(&call, existing));
    }
    if !request.upsert {
        return Err(
            Code::InvalidArgument.error("existing application spec is different, use upsert flag to force update")
        );
    }
    let merge = |app: &mut Application| {
        let mut merged = wanted.clone();
        merged.metadata.labels = united(&app.metadata.labels, &wanted.metadata.labels);
        merged.metadata.annotations = united(&app.metadata.annotations, &wanted.metadata.annotations);
        overwrite(app, &merged);
        Ok(())
    };
    Ok(shown(&call, revise(&call, &Named::of(&wanted), renders, merge).await?))
}

pub(super) async fn update(call: Call, request: Whole) -> Result<Arc<Application>> {
    let wanted = request.application.into_application(&call);
    let named = Named { project: request.project, ..Named::of(&wanted) };
    let replace = |app: &mut Application| {
        let before = app.clone();
        overwrite(app, &wanted);
        // Terraform then waits for `reconciledAt` to move, which it would not if the status stays the same.
        if !is_same(app, &before) && !call.api.controller.is_frozen(app) {
            let annotations = app.metadata.annotations.get_or_insert_default();
            annotations.entry(annotation::REFRESH.to_owned()).or_insert_with(|| "normal".to_owned());
        }
        Ok(())
    };
    Ok(shown(&call, revise(&call, &named, request.validate != Some(false), replace).await?))
}

#[derive(Deserialize, schemars::JsonSchema)]
pub(super) struct SpecRequest {
    #[serde(flatten)]
    app: Named,
    #[serde(default)]
    spec: ApplicationSpec,
    validate: Option<bool>,
}

pub(super) async fn update_spec(call: Call, request: SpecRequest) -> Result<ApplicationSpec> {
    let replace = |app: &mut Application| {
        app.spec = ApplicationSpec { project: request.spec.project().to_owned(), ..request.spec.clone() };
        Ok(())
    };
    Ok(revise(&call, &request.app, request.validate != Some(false), replace).await?.spec)
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct PatchRequest {
    #[serde(flatten)]
    app: Named,
    patch: String,
    patch_type: String,
}

pub(super) async fn patch(call: Call, request: PatchRequest) -> Result<Arc<Application>> {
    request.app.find(&call, "get").await?;
    let apply = |app: &mut Application| {
        // What the caller may not read, a patch may not copy or test.
        let mut document = json!(shown(&call, app.clone()));
        apply_patch(&mut document, &request.patch_type, &request.patch)?;
        overwrite(app, &Input::Json(document).read::<Written>()?.into_application(&call));
        Ok(())
    };
    Ok(shown(&call, revise(&call, &request.app, true, apply).await?))
}

fn apply_patch(document: &mut Value, patch_type: &str, text: &str) -> Result<()> {
    let refusal =
        |cause: &dyn std::fmt::Display| Code::InvalidArgument.error(format!("the patch cannot be applied: {cause}"));
    match patch_type {
        "merge" => json_patch::merge(document, &serde_json::from_str(text).map_err(|error| refusal(&error))?),
        "json" | "" => {
            let steps: json_patch::Patch = serde_json::from_str(text).map_err(|error| refusal(&error))?;
            if !is_bounded(&steps) {
                let limits = format!("{MAX_TRANSFERS} steps that copy or move, and paths of {MAX_PATH} parts");
                return Err(refusal(&format!("it may have at most {limits}")));
            }
            json_patch::patch(document, &steps).map_err(|error| refusal(&error))?;
        }
        other => {
            return Err(
                Code::InvalidArgument.error(format!("Patch type '{other}' is not supported; use json or merge"))
            );
        }
    }
    Ok(())
}

/// Each copy or move may double the size or the depth of the document.
fn is_bounded(steps: &json_patch::Patch) -> bool {
    use json_patch::PatchOperation::{Copy, Move};
    steps.iter().filter(|step| matches!(step, Copy(_) | Move(_))).count() <= MAX_TRANSFERS
        && steps.iter().all(|step| step.path().count() <= MAX_PATH)
}

/// Validates outside the loop that stores, since a render takes longer than the gap between two status writes.
async fn revise(
    call: &Call,
    named: &Named,
    renders: bool,
    edit: impl Fn(&mut Application) -> Result<()> + Sync,
) -> Result<Application> {
    let checked = |app: &mut Application| {
        let project = app.spec.project().to_owned();
        edit(app)?;
        if app.spec.project() == project {
            Ok(())
        } else {
            require(call, "create", app).and(require(call, "update", app))
        }
    };
    let before = named.read(call, "update").await?;
    let mut validated = before.clone();
    checked(&mut validated)?;
    let inputs =
        |app: &Application| (app.spec.project().to_owned(), app.spec.sources().to_vec(), app.spec.destination.clone());
    // While a repository is down, its Applications can still be edited: automated sync turned off, for one.
    validate(call, &validated, renders && inputs(&validated) != inputs(&before)).await?;
    let as_validated = |app: &mut Application| {
        checked(app)?;
        let overtaken = || Code::Aborted.error("someone else has changed the sources or the destination; try again");
        (inputs(app) == inputs(&validated)).then_some(()).ok_or_else(overtaken)
    };
    let stored = named.change(call, "update", as_validated).await?;
    audit(call, &stored, "ResourceUpdated", "updated application spec");
    Ok(stored)
}

async fn validate(call: &Call, app: &Application, renders: bool) -> Result<()> {
    let invalid = |cause: &str| {
        Code::InvalidArgument
            .error(format!("application spec for {} is invalid: InvalidSpecError: {cause}", app.name()))
    };
    let admission = call.api.controller.admission(app);
    if matches!(admission, Admission::Unplaced(Unplaced::MissingProject(_) | Unplaced::ForeignNamespace(_))) {
        let project = app.spec.project();
        return Err(Code::InvalidArgument
            .error(format!("app is not allowed in project {project:?}, or the project does not exist")));
    }
    admission.verdict().map_err(|faults| invalid(&faults.join("; ")))?;
    let mut names = HashSet::new();
    let mut named =
        app.spec.sources().iter().filter_map(|source| source.name.as_deref()).filter(|name| !name.is_empty());
    if let Some(name) = named.find(|name| !names.insert(*name)) {
        return Err(invalid(&format!("two sources have the name {name}; rename one")));
    }
    if renders {
        let app = Arc::new(app.clone());
        let rendered = async { call.api.controller.inspect(&app).await?.render(&Revisions::default()).await };
        rendered.await.map_err(|cause| invalid(&format!("{cause} (with validate=false it is stored all the same)")))?;
    }
    Ok(())
}

type Strings = Option<BTreeMap<String, String>>;

fn united(old: &Strings, new: &Strings) -> Strings {
    Some(old.iter().chain(new).flatten().map(|(key, value)| (key.clone(), value.clone())).collect())
}

fn overwrite(app: &mut Application, wanted: &Application) {
    let mut annotations = wanted.metadata.annotations.clone().unwrap_or_default();
    for key in CONTROLLERS_ANNOTATIONS {
        annotations.remove(key);
        annotations.extend(app.annotation(key).map(|value| (key.to_owned(), value.to_owned())));
    }
    if let Some(pending) = app.annotation(annotation::REFRESH) {
        annotations.entry(annotation::REFRESH.to_owned()).or_insert_with(|| pending.to_owned());
    }
    // Once it is being deleted, removing these is how a user gives up on a hook.
    let is_kept =
        |name: &&String| !app.is_being_deleted() && CONTROLLERS_FINALIZERS.iter().any(|it| name.starts_with(it));
    let kept = app.finalizers().iter().filter(is_kept).filter(|name| !wanted.finalizers().contains(name));
    let finalizers: Vec<_> = wanted.finalizers().iter().chain(kept).cloned().collect();
    app.metadata.labels = wanted.metadata.labels.clone().filter(|labels| !labels.is_empty());
    app.metadata.annotations = Some(annotations).filter(|annotations| !annotations.is_empty());
    app.metadata.finalizers = Some(finalizers).filter(|finalizers| !finalizers.is_empty());
    app.spec = wanted.spec.clone();
}

fn is_same(left: &Application, right: &Application) -> bool {
    let essence = |app: &Application| {
        let mut spec = ApplicationSpec { project: app.spec.project().to_owned(), ..app.spec.clone() };
        spec.sync_policy.take_if(|policy| *policy == Default::default());
        let finalizers: HashSet<_> = app.finalizers().iter().cloned().collect();
        (spec, united(&app.metadata.labels, &None), united(&app.metadata.annotations, &None), finalizers)
    };
    essence(left) == essence(right)
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct DeleteRequest {
    #[serde(flatten)]
    app: Named,
    cascade: Option<bool>,
    propagation_policy: String,
}

pub(super) async fn delete(call: Call, request: DeleteRequest) -> Result<Empty> {
    request.app.find(&call, "get").await?;
    let set_finalizer = |app: &mut Application| {
        let (cascades, policy) = (request.cascade != Some(false), request.propagation_policy.to_lowercase());
        let wanted = match (cascades, policy.as_str()) {
            (false, "") => None,
            (false, _) => {
                return Err(Code::InvalidArgument.error("cannot set propagation policy when cascading is disabled"));
            }
            (true, "") => Some(finalizer::RESOURCES.to_owned()),
            (true, "foreground" | "background") => Some(format!("{}/{policy}", finalizer::RESOURCES)),
            (true, other) => {
                return Err(Code::InvalidArgument
                    .error(format!("invalid propagation policy: {other}; use foreground or background")));
            }
        };
        let (present, mut others): (Vec<_>, Vec<_>) =
            app.finalizers().iter().cloned().partition(|name| name.starts_with(finalizer::RESOURCES));
        // No finalizer can be added once a deletion has begun.
        let stays = cascades && (app.is_being_deleted() || (policy.is_empty() && !present.is_empty()));
        if !stays {
            others.extend(wanted);
            app.metadata.finalizers = Some(others).filter(|finalizers| !finalizers.is_empty());
        }
        Ok(())
    };
    let app = request.app.change(&call, "delete", set_finalizer).await?;
    call.api.controller.delete_application(&app).await?;
    audit(&call, &app, "ResourceDeleted", "deleted application");
    Ok(Empty {})
}
