//! What a sync may wait for, and the words that say what would end the wait.

use std::fmt;

use headway_model::ObjectKey;
use headway_model::names::annotation;
use jiff::Timestamp;

use crate::deletion::PEER_RECHECK;
use crate::notice::name_some;
use crate::phrase::{Phrase, phrases};
use crate::time;
use crate::windows::Closed;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wait {
    Render,
    /// The sources cannot be read, for this reason.
    Sources(String),
    /// The destination cannot be reached, for this reason.
    Cluster(String),
    Window(Closed),
    /// Between two waves, until then.
    Pause(Timestamp),
    /// With the reason, for a child Application.
    Health(Vec<(ObjectKey, Option<String>)>),
    Hooks(Vec<ObjectKey>),
    /// The sync is over for this reason, but for its running hooks.
    HooksBeforeEnd(Vec<ObjectKey>, String),
    OthersHooks(Vec<ObjectKey>),
    /// With the finalizers that hold each.
    Deletion(Vec<(ObjectKey, Vec<String>)>),
    Kind(Vec<ObjectKey>),
    Readable(Vec<ObjectKey>),
    Confirmation(Vec<ObjectKey>),
    Peers(Vec<ObjectKey>),
    NewestCommit(Vec<ObjectKey>),
}

phrases! {
    /// How each [`Wait`] reads.
    pub(crate) enum Awaiting {
        HooksBeforeEnd = "{}; waiting for completion of {} first; terminate the sync to go on at once",
        Render = "waiting for the sources to be rendered and compared",
        Sources = "waiting until the sources can be read: {}",
        Cluster = "waiting for the destination cluster: {}",
        Window = "blocked by {}",
        Pause = "waiting out the pause between waves",
        Health = "waiting for healthy state of {}",
        Hooks = "waiting for completion of hook {}",
        OthersHooks = "waiting for another Application to finish with the hook {}",
        Deletion = "waiting for deletion of {}",
        Kind = "waiting for the cluster to serve the kind of {}",
        Readable = "waiting until the cluster can be read (see the conditions) for {}",
        Confirmation = "waiting for pruning confirmation of {}; set {} to the current time",
        Peers = "waiting for the Applications that share the repository to show whether they declare {}",
        NewestCommit = "waiting for the newest commit to render, in case it declares {}",
    }
}

impl Wait {
    /// Waits for a person or a window do not count towards the deadline.
    pub(super) fn stops_the_clock(&self) -> bool {
        matches!(self, Self::Window(_) | Self::Confirmation(_))
    }

    /// When to look again, where nothing announces its end.
    pub(super) fn until(&self, now: Timestamp) -> Option<Timestamp> {
        match self {
            Self::Window(closed) => closed.until,
            Self::Pause(end) => Some(*end),
            Self::Peers(_) => Some(time::after(now, PEER_RECHECK)),
            _ => None,
        }
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = |phrase: Awaiting, keys: &[ObjectKey]| phrase.say(&[&name_some(keys)]);
        formatter.write_str(&match self {
            Self::Render => Awaiting::Render.say(&[]),
            Self::Sources(cause) => Awaiting::Sources.say(&[cause]),
            Self::Cluster(cause) => Awaiting::Cluster.say(&[cause]),
            Self::Window(closed) => Awaiting::Window.say(&[&closed.reason]),
            Self::Pause(_) => Awaiting::Pause.say(&[]),
            Self::Health(objects) => {
                let describe = |(key, reason): &(ObjectKey, Option<String>)| {
                    reason.as_ref().map_or_else(|| key.to_string(), |reason| format!("{key} ({reason})"))
                };
                Awaiting::Health.say(&[&name_some(objects.iter().map(describe))])
            }
            Self::Hooks(keys) => named(Awaiting::Hooks, keys),
            Self::HooksBeforeEnd(keys, cause) => {
                let hooks = if keys.is_empty() { "its hooks".to_owned() } else { format!("hook {}", name_some(keys)) };
                Awaiting::HooksBeforeEnd.say(&[cause, &hooks])
            }
            Self::OthersHooks(keys) => named(Awaiting::OthersHooks, keys),
            Self::Deletion(objects) => {
                let describe = |(key, finalizers): &(ObjectKey, Vec<String>)| match finalizers.join(", ") {
                    names if names.is_empty() => key.to_string(),
                    names => format!("{key} (until the finalizers {names} are removed)"),
                };
                Awaiting::Deletion.say(&[&name_some(objects.iter().map(describe))])
            }
            Self::Kind(keys) => named(Awaiting::Kind, keys),
            Self::Readable(keys) => named(Awaiting::Readable, keys),
            Self::Confirmation(keys) => Awaiting::Confirmation.say(&[&name_some(keys), &annotation::DELETION_APPROVED]),
            Self::Peers(keys) => named(Awaiting::Peers, keys),
            Self::NewestCommit(keys) => named(Awaiting::NewestCommit, keys),
        })
    }
}
