//! One followed input, whatever its kind.

use std::sync::Arc;

use headway_model::desired::RenderFailure;
use headway_model::{Digest, Digester, redact_repo_url};
use headway_source::{ArtifactMark, ArtifactSubscription, CommitId, PinMark, Revision, Subscription};

use super::address::{self, Address};
use super::pins;
use crate::engine::Engine;
use crate::job::{Answer, Pinned};

pub(super) enum Input {
    Git(Subscription),
    Artifact { subscription: Box<ArtifactSubscription>, origin: Digest },
    Local { url: String, pinned: Box<Pinned> },
    Refused(String),
}

/// What an input says at one moment.
#[derive(Default)]
pub(super) struct Reading {
    /// None until a listing that began after the subscription has ended, or is overdue.
    pub answer: Option<Answer>,
    pub has_never_answered: bool,
    pub outage: Option<Arc<str>>,
    /// A listing that was asked for has neither ended nor become overdue.
    pub is_waiting: bool,
    pub mark: Option<Mark>,
}

pub(super) enum Mark {
    Git(PinMark),
    Artifact(Box<ArtifactMark>),
}

impl Mark {
    pub fn has_moved(&self) -> bool {
        match self {
            Self::Git(mark) => mark.has_moved(),
            Self::Artifact(mark) => mark.has_moved(),
        }
    }
}

impl Input {
    pub fn new(engine: &Engine, address: Address) -> Self {
        match address {
            Address::Git(remote, revision) => Self::Git(engine.repositories.subscribe(&remote, &revision)),
            Address::Artifact(artifact, access) => Self::Artifact {
                subscription: engine.artifacts.subscribe(&artifact, &access).into(),
                origin: address::origin(&artifact, &access),
            },
            Address::Local { url, pinned } => Self::Local { url, pinned: pinned.into() },
            Address::Refused(message) => Self::Refused(message),
        }
    }

    /// Whether it follows this address, if perhaps with an older token.
    pub fn follows(&self, address: &Address) -> bool {
        match (self, address) {
            (Self::Git(it), Address::Git(remote, revision)) => {
                it.remote().key() == remote.key() && it.revision() == revision
            }
            (Self::Artifact { subscription, origin }, Address::Artifact(artifact, access)) => {
                subscription.artifact() == artifact && *origin == address::origin(artifact, access)
            }
            (Self::Local { url, .. }, Address::Local { url: other, .. }) => url == other,
            (Self::Refused(message), Address::Refused(other)) => message == other,
            _ => false,
        }
    }

    /// Takes up the token of an address that it follows.
    pub fn renew(&mut self, address: &Address) {
        match (self, address) {
            (Self::Git(subscription), Address::Git(remote, _)) => subscription.set_access(remote.access()),
            (Self::Artifact { subscription, .. }, Address::Artifact(_, access)) => subscription.set_access(access),
            _ => {}
        }
    }

    pub fn refresh(&mut self) {
        match self {
            Self::Git(subscription) => subscription.refresh(),
            Self::Artifact { subscription, .. } => subscription.refresh(),
            Self::Local { .. } | Self::Refused(_) => {}
        }
    }

    /// Returns when [`Self::read`] may have something new to say. It is safe to cancel.
    pub async fn changed(&mut self) {
        match self {
            Self::Git(subscription) => subscription.changed().await,
            Self::Artifact { subscription, .. } => subscription.changed().await,
            Self::Local { .. } | Self::Refused(_) => std::future::pending().await,
        }
    }

    pub fn read(&mut self) -> Reading {
        match self {
            Self::Git(subscription) => {
                let status = subscription.status();
                let waiting = Reading { is_waiting: status.is_waiting, ..Reading::default() };
                let Some(state) = status.known else { return waiting };
                let (remote, revision) = (subscription.remote(), subscription.revision());
                let word = state.pin.map(|pin| pin.map_err(|unresolved| unresolved.explain(remote, revision)));
                let pin = pins::choose(word, state.outage.as_deref(), remote);
                Reading {
                    answer: Some(pin.map(|commit| at_commit(subscription, commit))),
                    has_never_answered: state.pin.is_none(),
                    mark: Some(Mark::Git(subscription.mark(&state))),
                    outage: state.outage,
                    ..waiting
                }
            }
            Self::Artifact { subscription, origin } => {
                let status = subscription.status();
                let waiting = Reading { is_waiting: status.is_waiting, ..Reading::default() };
                let Some(state) = status.known else { return waiting };
                let word = state.pin.clone().map(|pin| pin.map_err(|message| message.to_string()));
                let answer = pins::choose(word, state.outage.as_deref(), subscription.artifact()).map(|pin| {
                    let id = Digester::default().part(*origin).part(&pin.revision).part(pin.digest).finish();
                    Pinned { revision: pin.revision.into(), files: pin.files, origin: *origin, id }
                });
                Reading {
                    answer: Some(answer),
                    has_never_answered: state.pin.is_none(),
                    mark: Some(Mark::Artifact(subscription.mark(&state).into())),
                    outage: state.outage,
                    ..waiting
                }
            }
            Self::Local { pinned, .. } => Reading { answer: Some(Ok(Pinned::clone(pinned))), ..Reading::default() },
            Self::Refused(message) => {
                let failure = RenderFailure { message: message.clone(), transient: false };
                Reading { answer: Some(Err(failure)), ..Reading::default() }
            }
        }
    }

    /// The commit that was last compared, if it is on disk, or else the one in force.
    pub async fn stand_in(
        &self,
        engine: &Engine,
        compared: Option<&str>,
        in_force: Option<&(Digest, Arc<str>)>,
    ) -> Option<Pinned> {
        let Self::Git(subscription) = self else { return None };
        let in_force = in_force.filter(|(origin, _)| *origin == origin_of(subscription));
        let in_force = in_force.and_then(|(_, revision)| CommitId::parse(revision));
        // A status that loses its record does not take away what is in force.
        let commit = compared.and_then(CommitId::parse).or(in_force)?;
        let mirror = subscription.mirror().clone();
        let is_usable = matches!(subscription.revision(), Revision::Name(_))
            && (in_force == Some(commit) || engine.lookups.run(move || mirror.has(commit)).await == Ok(true));
        is_usable.then(|| at_commit(subscription, commit))
    }

    /// For messages.
    pub fn describe(&self, pinned: &Pinned) -> String {
        let revision = &pinned.revision;
        match self {
            Self::Git(subscription) => format!("{} at commit {revision:.7}", subscription.remote()),
            Self::Artifact { subscription, .. } => format!("{} at {revision}", subscription.artifact()),
            Self::Local { url, .. } => format!("the working tree of {}", redact_repo_url(url)),
            Self::Refused(_) => revision.to_string(),
        }
    }
}

fn origin_of(subscription: &Subscription) -> Digest {
    Digest::of(subscription.remote().key())
}

fn at_commit(subscription: &Subscription, commit: CommitId) -> Pinned {
    let (origin, revision) = (origin_of(subscription), commit.to_string());
    let id = Digester::default().part(origin).part(&revision).finish();
    Pinned { revision: revision.into(), files: subscription.mirror().files(commit), origin, id }
}
