//! One followed input, whatever its kind.

use std::sync::Arc;
use std::task::Poll;

use futures::future::select_all;
use headway_model::desired::{FurtherPin, RenderFailure};
use headway_model::{Digest, Digester, redact_repo_url};
use headway_source::{
    Artifact, ArtifactMark, ArtifactPin, ArtifactSubscription, CommitId, PinMark, Revision, Subscription, TagId,
};

use super::address::{self, Address};
use super::pins;
use crate::engine::Engine;
use crate::job::{Answer, Pinned};

pub(super) enum Input {
    Git(Subscription),
    Artifact {
        subscription: Box<ArtifactSubscription>,
        origin: Digest,
        /// Follows the revision that was last compared, until the server has answered.
        stand_in: Option<Box<ArtifactSubscription>>,
    },
    Local {
        url: String,
        pinned: Box<Pinned>,
    },
    Refused(String),
}

/// What an input says at one moment.
#[derive(Default)]
pub(super) struct Reading {
    /// None until a listing that began after the subscription has ended, or is overdue.
    pub answer: Option<Answer>,
    pub tag: Option<TagId>,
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
                stand_in: None,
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
            (Self::Artifact { subscription, origin, .. }, Address::Artifact(artifact, access)) => {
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
            (Self::Artifact { subscription, stand_in, .. }, Address::Artifact(_, access)) => {
                std::iter::once(subscription).chain(stand_in).for_each(|it| it.set_access(access));
            }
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
            Self::Artifact { subscription, stand_in, .. } => {
                select_all(std::iter::once(subscription).chain(stand_in).map(|it| Box::pin(it.changed()))).await;
            }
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
                    tag: state.tag,
                    has_never_answered: state.pin.is_none(),
                    mark: Some(Mark::Git(subscription.mark(&state))),
                    outage: state.outage,
                    ..waiting
                }
            }
            Self::Artifact { subscription, origin, stand_in } => {
                let status = subscription.status();
                stand_in.take_if(|_| status.known.as_ref().is_some_and(|state| state.pin.is_some()));
                // A subscription keeps waking its owner until it is asked for its status.
                stand_in.iter_mut().for_each(|it| _ = it.status());
                let waiting = Reading { is_waiting: status.is_waiting, ..Reading::default() };
                let Some(state) = status.known else { return waiting };
                let word = state.pin.clone().map(|pin| pin.map_err(|message| message.to_string()));
                let pin = pins::choose(word, state.outage.as_deref(), subscription.artifact());
                Reading {
                    answer: Some(pin.map(|pin| at_artifact(*origin, pin))),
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

    /// The revision that was last compared, if it is on disk. Only for an input that has never answered.
    pub async fn stand_in(
        &mut self,
        engine: &Engine,
        compared: Option<&str>,
        in_force: Option<&(Digest, Arc<str>)>,
    ) -> Poll<Option<Pinned>> {
        let in_force_at = |own| in_force.filter(|(origin, _)| *origin == own).map(|(_, revision)| &**revision);
        // A status that loses its record does not take away what is in force.
        match self {
            Self::Git(subscription) if matches!(subscription.revision(), Revision::Name(_)) => {
                let in_force = in_force_at(origin_of(subscription)).and_then(CommitId::parse);
                let Some(commit) = compared.and_then(CommitId::parse).or(in_force) else { return Poll::Ready(None) };
                let mirror = subscription.mirror().clone();
                let is_usable =
                    in_force == Some(commit) || engine.lookups.run(move || mirror.has(commit)).await == Ok(true);
                Poll::Ready(is_usable.then(|| at_commit(subscription, commit)))
            }
            Self::Artifact { subscription, origin, stand_in } => {
                let wanted =
                    compared.or(in_force_at(*origin)).and_then(|it| pins::narrowed(subscription.artifact(), it));
                let Some(wanted) = wanted else { return Poll::Ready(None) };
                stand_in.take_if(|it| *it.artifact() != wanted);
                let stand_in =
                    stand_in.get_or_insert_with(|| engine.artifacts.subscribe(&wanted, subscription.access()).into());
                let Some(state) = stand_in.status().known else { return Poll::Pending };
                Poll::Ready(state.pin.and_then(Result::ok).map(|pin| at_artifact(*origin, pin)))
            }
            _ => Poll::Ready(None),
        }
    }

    /// None for what cannot move.
    pub fn as_further(&self, pinned: &Pinned) -> Option<FurtherPin> {
        let (url, name, revision) = match self {
            Self::Git(it) => (it.remote().to_string(), String::new(), it.revision().to_string()),
            Self::Artifact { subscription, origin, .. } => match subscription.artifact() {
                Artifact::Chart { repository, name, version, .. } => {
                    (repository.clone(), name.clone(), version.clone())
                }
                Artifact::Oci { url, revision } => (url.clone(), String::new(), revision.clone()),
                // Its content may depend on the credential, and on a query that is not shown.
                Artifact::File { url } => {
                    let name = Digester::default().part(origin).part(url).finish().to_string();
                    (url.clone(), format!("{name:.16}"), "the content".to_owned())
                }
            },
            Self::Local { .. } | Self::Refused(_) => return None,
        };
        let url = redact_repo_url(url.split('?').next().unwrap_or_default());
        (revision != *pinned.revision).then(|| FurtherPin { url, name, revision, pin: pinned.revision.to_string() })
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

fn at_artifact(origin: Digest, pin: ArtifactPin) -> Pinned {
    let id = Digester::default().part(origin).part(&pin.revision).part(pin.digest).finish();
    Pinned { revision: pin.revision.into(), files: pin.files, origin, id }
}

fn at_commit(subscription: &Subscription, commit: CommitId) -> Pinned {
    let (origin, revision) = (origin_of(subscription), commit.to_string());
    let id = Digester::default().part(origin).part(&revision).finish();
    Pinned { revision: revision.into(), files: subscription.mirror().files(commit), origin, id }
}
