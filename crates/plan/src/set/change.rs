//! What must change for one Application to be what its set generates.

use std::collections::BTreeMap;
use std::sync::Arc;

use headway_model::ObjectMeta;
use headway_model::application::Application;
use headway_model::application_set::{ApplicationSet, IgnoredApplicationDifference};
use headway_model::names::{API_VERSION, annotation, finalizer};
use headway_model::settings::Parameters;
use serde_json::{Value, json};

use super::{Policy, ignore};
use crate::rollout::{Steps, automation};

const KIND: &str = "ApplicationSet";
/// Controllers and clients put these on an Application and take them off again, so a template cannot keep them.
const PASSING_ANNOTATIONS: [&str; 4] =
    [annotation::INPUTS, annotation::PINS, annotation::REFRESH, "argocd.argoproj.io/hydrate"];
const PASSING_FINALIZERS: [&str; 2] = [finalizer::PRE_DELETE, finalizer::POST_DELETE];
const PRESERVED_ANNOTATIONS: [&str; 2] = ["notified.notifications.argoproj.io", annotation::DELETION_APPROVED];

/// The Applications in it have only what a set writes: see [`shape`].
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    None,
    Create(Arc<Application>),
    Update(Arc<Application>),
    /// With the cause, which reads well after the Application's name and a colon.
    Impossible(String),
}

pub enum Draft {
    Settled(Change),
    /// The answer depends on what jq expressions select.
    NeedsJq(Difference),
}

pub struct Difference {
    pub expressions: Vec<String>,
    /// The live and the wanted Application, from which the expressions are to delete.
    pub objects: [Value; 2],
    pointers: Vec<String>,
}

/// The parts of an Application that a set writes.
pub fn shape(app: &Application) -> Application {
    let ObjectMeta { name, namespace, labels, annotations, finalizers, owner_references, .. } = &app.metadata;
    Application {
        api_version: Some(API_VERSION.to_owned()),
        kind: Some("Application".to_owned()),
        metadata: ObjectMeta {
            name: name.clone(),
            namespace: namespace.clone(),
            labels: labels.clone().filter(|labels| !labels.is_empty()),
            annotations: annotations.clone().filter(|annotations| !annotations.is_empty()),
            finalizers: finalizers.clone().filter(|finalizers| !finalizers.is_empty()),
            owner_references: owner_references.clone().filter(|owners| !owners.is_empty()),
            ..ObjectMeta::default()
        },
        spec: app.spec.clone(),
        ..Application::default()
    }
}

/// Whether [`draft`] would say the same of both.
pub fn is_alike(left: &Application, right: &Application) -> bool {
    let (old, new) = (&left.metadata, &right.metadata);
    (&old.labels, &old.annotations, &old.finalizers, &old.owner_references, &old.deletion_timestamp, &left.spec)
        == (&new.labels, &new.annotations, &new.finalizers, &new.owner_references, &new.deletion_timestamp, &right.spec)
}

pub fn owns(set: &ApplicationSet, app: &Application) -> bool {
    app.metadata.owner_references.iter().flatten().any(|owner| Some(&owner.uid) == set.metadata.uid.as_ref())
}

pub fn draft(
    set: &ApplicationSet,
    parameters: &Parameters,
    generated: &Application,
    live: Option<&Application>,
) -> Draft {
    let mut wanted = shape(generated);
    if Steps::of(set).is_some() {
        automation::turn_off(&mut wanted);
    }
    let Some(live) = live else {
        return Draft::Settled(
            adopt(set, &mut wanted).map_or_else(Change::Impossible, |()| Change::Create(wanted.into())),
        );
    };
    let (is_being_deleted, live) = (live.is_being_deleted(), shape(live));
    if !Policy::of(set, parameters).is_ok_and(|policy| policy.may_update) {
        wanted = live.clone();
    }
    wanted.metadata.owner_references.clone_from(&live.metadata.owner_references);
    if let Err(cause) = adopt(set, &mut wanted) {
        return Draft::Settled(Change::Impossible(cause));
    }
    preserve(set, parameters, &live, &mut wanted);
    if is_being_deleted || shape(&wanted) == live {
        return Draft::Settled(Change::None);
    }
    let applies = |rule: &&IgnoredApplicationDifference| {
        rule.name.as_deref().is_none_or(|name| name.is_empty() || name == generated.name())
    };
    let rules = || set.spec.ignore_application_differences.iter().flatten().filter(applies);
    let difference = Difference {
        expressions: rules().flat_map(|rule| rule.jq_path_expressions.clone()).flatten().collect(),
        pointers: rules().flat_map(|rule| rule.json_pointers.clone()).flatten().collect(),
        objects: [json!(live), json!(wanted)],
    };
    if difference.expressions.is_empty() {
        Draft::Settled(difference.settle(difference.objects.clone()))
    } else {
        Draft::NeedsJq(difference)
    }
}

impl Difference {
    /// `remainders` are the objects without what the expressions select.
    pub fn settle(&self, mut remainders: [Value; 2]) -> Change {
        for remainder in &mut remainders {
            self.pointers.iter().for_each(|pointer| ignore::remove(remainder, pointer));
        }
        let ([live, wanted], [heeded_live, heeded_wanted]) = (&self.objects, &remainders);
        let mut merged = ignore::merge(live, wanted, heeded_live, heeded_wanted);
        // No rule may cost an Application its owner.
        if let Some(metadata) = merged.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.insert("ownerReferences".to_owned(), wanted["metadata"]["ownerReferences"].clone());
        }
        if ignore::mean_the_same(&merged, live) {
            return Change::None;
        }
        match serde_json::from_value(merged) {
            Ok(app) => Change::Update(Arc::new(app)),
            Err(_) => Change::Impossible("`ignoreApplicationDifferences` leaves no valid Application".to_owned()),
        }
    }
}

/// Makes the set the controlling owner, unless there is another. An earlier set of the same name is none.
fn adopt(set: &ApplicationSet, app: &mut Application) -> Result<(), String> {
    if owns(set, app) {
        return Ok(());
    }
    let owners = app.metadata.owner_references.get_or_insert_default();
    owners.retain(|owner| owner.kind != KIND || owner.name != set.name());
    if let Some(other) = owners.iter().find(|owner| owner.controller == Some(true) || owner.kind == KIND) {
        return Err(format!("it belongs to the {} {}; give one of the two another name", other.kind, other.name));
    }
    let owner = json!({
        "apiVersion": API_VERSION, "kind": KIND, "name": set.name(), "uid": set.metadata.uid,
        "controller": true, "blockOwnerDeletion": true,
    });
    owners.extend(serde_json::from_value(owner).ok());
    Ok(())
}

fn preserve(set: &ApplicationSet, parameters: &Parameters, live: &Application, wanted: &mut Application) {
    let fields = set.spec.preserved_fields.clone().unwrap_or_default();
    let (live, wanted) = (&live.metadata, &mut wanted.metadata);
    let labels = fields.labels.iter().flatten().map(String::as_str);
    let labels = labels.chain(parameters.list("applicationsetcontroller.global.preserved.labels"));
    carry_over(labels, live.labels.as_ref(), &mut wanted.labels);

    wanted.annotations.iter_mut().for_each(|all| all.retain(|key, _| !PASSING_ANNOTATIONS.contains(&key.as_str())));
    let annotations = fields.annotations.iter().flatten().map(String::as_str);
    let annotations = annotations.chain(parameters.list("applicationsetcontroller.global.preserved.annotations"));
    let annotations = annotations.chain(PASSING_ANNOTATIONS).chain(PRESERVED_ANNOTATIONS);
    carry_over(annotations, live.annotations.as_ref(), &mut wanted.annotations);

    // In the live order, since the order means nothing.
    let is_passing = |name: &String| PASSING_FINALIZERS.iter().any(|prefix| name.starts_with(prefix));
    let (present, listed) = (live.finalizers.clone().unwrap_or_default(), wanted.finalizers.take().unwrap_or_default());
    let kept = present.iter().filter(|name| is_passing(name) || listed.contains(name));
    let added = listed.iter().filter(|name| !is_passing(name) && !present.contains(name));
    wanted.finalizers = Some(kept.chain(added).cloned().collect());
}

type Entries = BTreeMap<String, String>;

fn carry_over<'a>(keys: impl Iterator<Item = &'a str>, live: Option<&Entries>, wanted: &mut Option<Entries>) {
    for (key, value) in keys.filter_map(|key| live?.get_key_value(key)) {
        wanted.get_or_insert_default().insert(key.clone(), value.clone());
    }
}
