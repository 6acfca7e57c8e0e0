//! What a sync may wait for, and the words that say what would end the wait.

use std::fmt;

use headway_model::ObjectKey;
use headway_model::names::annotation;
use jiff::Timestamp;

use crate::deletion::PEER_RECHECK;
use crate::notice::name_some;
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

impl Wait {
    /// Waits for a person or a window do not count towards the deadline.
    pub(super) fn stops_the_clock(&self) -> bool {
        matches!(self, Self::Window(_) | Self::Confirmation(_))
    }

    /// When to look again, where nothing announces its end.
    pub(super) fn until(&self, now: Timestamp) -> Option<Timestamp> {
        match self {
            Self::Window(closed) => closed.until,
            Self::Peers(_) => Some(time::after(now, PEER_RECHECK)),
            _ => None,
        }
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = |what: &str, keys: &[ObjectKey]| format!("waiting {what} {}", name_some(keys));
        formatter.write_str(&match self {
            Self::Render => "waiting for the sources to be rendered and compared".to_owned(),
            Self::Sources(cause) => format!("waiting until the sources can be read: {cause}"),
            Self::Cluster(cause) => format!("waiting for the destination cluster: {cause}"),
            Self::Window(closed) => format!("blocked by {}", closed.reason),
            Self::Health(objects) => {
                let describe = |(key, reason): &(ObjectKey, Option<String>)| {
                    reason.as_ref().map_or_else(|| key.to_string(), |reason| format!("{key} ({reason})"))
                };
                format!("waiting for healthy state of {}", name_some(objects.iter().map(describe)))
            }
            Self::Hooks(keys) => named("for completion of hook", keys),
            Self::HooksBeforeEnd(keys, cause) => {
                let hooks = if keys.is_empty() { "its hooks".to_owned() } else { format!("hook {}", name_some(keys)) };
                format!("{cause}; waiting for completion of {hooks} first; terminate the sync to go on at once")
            }
            Self::OthersHooks(keys) => named("for another Application to finish with the hook", keys),
            Self::Deletion(objects) => {
                let describe = |(key, finalizers): &(ObjectKey, Vec<String>)| match finalizers.join(", ") {
                    names if names.is_empty() => key.to_string(),
                    names => format!("{key} (until the finalizers {names} are removed)"),
                };
                format!("waiting for deletion of {}", name_some(objects.iter().map(describe)))
            }
            Self::Kind(keys) => named("for the cluster to serve the kind of", keys),
            Self::Readable(keys) => named("until the cluster can be read (see the conditions) for", keys),
            Self::Confirmation(keys) => {
                let approval = annotation::DELETION_APPROVED;
                format!("{}; set {approval} to the current time", named("for pruning confirmation of", keys))
            }
            Self::Peers(keys) => {
                named("for the Applications that share the repository to show whether they declare", keys)
            }
            Self::NewestCommit(keys) => named("for the newest commit to render, in case it declares", keys),
        })
    }
}
