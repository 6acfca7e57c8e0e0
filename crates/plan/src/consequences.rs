//! Which live objects a sync or a deletion would destroy, and which it would spare, for a person who is about to ask.

use headway_model::application::Application;
use headway_model::settings::Settings;
use serde::Serialize;
use serde_json::Value;

use crate::comparison::{Comparison, Resource};
use crate::deletion;
use crate::options::{Guard, SyncOptions};
use crate::policy::Placement;
use crate::recreate::{self, Recreation};
use crate::target::Target;
use crate::tree::Reference;
use crate::write;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Fate {
    Deleted,
    /// It is deleted once a person has confirmed that.
    AwaitsConfirmation,
    Recreated,
    /// It is deleted and created if the server will not change it in place.
    MayBeRecreated,
    /// It is written whole, and loses the fields of others.
    Replaced,
    Spared,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Consequence {
    #[serde(flatten)]
    pub id: Reference,
    pub fate: Fate,
    pub reason: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum Act {
    Sync { options: SyncOptions, prunes: bool },
    Deletion,
}

/// `candidates` are the live objects of the Application that the act does not declare.
pub fn of_removal(
    act: Act,
    candidates: &[Resource],
    app: &Application,
    placement: &Placement,
    settings: &Settings,
) -> Vec<Consequence> {
    let ours = Comparison::new(candidates.to_vec(), None, app, placement, settings);
    let instance = settings.instance_of(app);
    let consequence = |resource: &Resource| {
        let facts = resource.facts()?;
        let (fate, reason) = match act {
            Act::Sync { .. } if resource.is_hook() => return None,
            _ if resource.also_declared_by.is_some() => (Fate::Spared, "an Application still needs it"),
            _ if facts.owner.as_deref() != Some(&*instance) || facts.is_derived => {
                (Fate::Spared, "it is not marked as this Application's")
            }
            _ if ours.find(&resource.key).is_none() => {
                (Fate::Spared, ours.home.spares(&resource.key, facts.protection).unwrap_or("the project protects it"))
            }
            Act::Sync { options, prunes } => match options.for_object(&facts.directives.options).prune {
                Some(Guard::Never) => (Fate::Spared, "it has the option Prune=false"),
                _ if !prunes => (Fate::Spared, "it is no longer declared, but pruning is off"),
                Some(Guard::Confirm) => (Fate::AwaitsConfirmation, "it has the option Prune=confirm"),
                _ => (Fate::Deleted, "it is no longer declared"),
            },
            Act::Deletion => match (deletion::why_spared(app, resource), deletion::guard(app, resource)) {
                (Some(reason), _) => (Fate::Spared, reason),
                (None, Guard::Confirm) => (Fate::AwaitsConfirmation, "it has the option Delete=confirm"),
                (None, _) => (Fate::Deleted, "it goes with its Application"),
            },
        };
        Some(Consequence { id: Reference::new(&resource.key, &resource.version, &facts.uid), fate, reason })
    };
    candidates.iter().filter_map(consequence).collect()
}

/// None where a sync would patch the object, or leave it alone.
pub fn of_write(target: &Target, live: &Value, differs: bool, options: SyncOptions) -> Option<Consequence> {
    let options = write::options_for(target, Some(live), options);
    let is_written = differs || write::renews(&target.key.kind, options);
    let (fate, reason) = match recreate::decide(&target.key.kind, &target.marked(), live, options) {
        _ if !is_written => return None,
        Recreation::AtOnce if options.force => (Fate::Recreated, "Replace and Force are both on"),
        Recreation::AtOnce => (Fate::Recreated, "the role of a binding cannot be changed"),
        Recreation::IfImmutable => (Fate::MayBeRecreated, "Force is on"),
        Recreation::Never if options.replace => (Fate::Replaced, "Replace is on"),
        Recreation::Never => return None,
    };
    let uid = live["metadata"]["uid"].as_str().unwrap_or_default();
    Some(Consequence { id: Reference::new(&target.key, &target.object_type().version, uid), fate, reason })
}
