//! What a watcher knows of each thing that is followed, and what it tells the subscribers.

use std::collections::HashMap;
use std::sync::Arc;

use headway_model::repository::Access;
use tokio::sync::{OnceCell, watch};
use tokio_util::task::AbortOnDropHandle;

use super::address::{Place, Want};
use super::lead::{Lead, Setback};
use super::store::Stored;
use super::{ArtifactPin, ArtifactState};
use crate::doubt::Doubt;

/// What is missing is looked for with back-off this many times, some five minutes, and then only at each poll.
const EAGER_SEARCHES: u32 = 15;

#[derive(Default)]
pub(super) struct Book {
    pub pages: HashMap<Want, Page>,
    /// With how many subscribers hold each. A rotated credential reaches them one by one, so the newest goes first.
    accesses: Vec<(Arc<Access>, usize)>,
    /// The number of the latest look to have begun.
    pub look: u64,
    /// Someone waits for a look that has not begun.
    pub is_asked: bool,
}

/// One want, shared by all who follow it.
pub(super) struct Followed {
    pub want: Want,
    /// Subscribers at rest listen to this alone, so a look that changes nothing wakes none of them.
    pub state: watch::Sender<ArtifactState>,
    /// The number of the latest look to have been dealt with.
    pub answered: watch::Sender<u64>,
    /// Set once the disk has been searched for a stand-in.
    pub recalled: OnceCell<()>,
    pub doubt: Doubt,
}

pub(super) struct Page {
    pub followed: Arc<Followed>,
    pub users: usize,
    pub fetch: Option<Fetch>,
    stored: Option<Arc<Stored>>,
    /// The lead that the pin came from.
    basis: Option<Basis>,
    /// In a row.
    failures: u32,
    is_missing: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Basis {
    pub revision: String,
    evidence: String,
}

impl Basis {
    pub fn of(lead: &Lead) -> Self {
        Self { revision: lead.revision.clone(), evidence: lead.evidence.clone() }
    }
}

/// A download that runs beside the looks, so that a slow one holds up nothing else.
pub(super) struct Fetch {
    pub basis: Basis,
    /// The latest look to have found this lead.
    pub look: u64,
    pub _task: AbortOnDropHandle<Option<()>>,
}

impl Book {
    pub fn access(&self) -> Option<Arc<Access>> {
        self.accesses.first().map(|(access, _)| access.clone())
    }

    /// Returns the shared copy, and whether it is new.
    pub fn hold(&mut self, access: &Access) -> (Arc<Access>, bool) {
        if let Some((held, users)) = self.accesses.iter_mut().find(|(held, _)| **held == *access) {
            *users += 1;
            return (held.clone(), false);
        }
        let held = Arc::new(access.clone());
        self.accesses.insert(0, (held.clone(), 1));
        (held, true)
    }

    pub fn release(&mut self, access: &Arc<Access>) {
        self.accesses.retain_mut(|(held, users)| {
            *users -= usize::from(Arc::ptr_eq(held, access));
            *users > 0
        });
    }

    /// Damage that a failed look left unrepaired waits for the retry.
    pub fn is_due(&self) -> bool {
        self.is_asked || self.pages.values().any(|page| page.is_damaged() && page.failures == 0 && page.fetch.is_none())
    }

    /// The number of failures that decides the back-off: that of the newest trouble, or zero if there is none.
    pub fn failures(&self, is_polling: bool) -> u32 {
        let is_left_to_polls = |page: &Page| is_polling && page.is_missing && page.failures > EAGER_SEARCHES;
        let troubled = self.pages.values().filter(|page| page.failures > 0 && page.fetch.is_none());
        troubled.filter(|page| !is_left_to_polls(page)).map(|page| page.failures).min().unwrap_or(0)
    }
}

impl Page {
    pub fn new(want: &Want) -> Self {
        let (state, answered, recalled, doubt) = Default::default();
        let followed = Arc::new(Followed { want: want.clone(), state, answered, recalled, doubt });
        Self { followed, users: 0, fetch: None, stored: None, basis: None, failures: 0, is_missing: false }
    }

    fn is_damaged(&self) -> bool {
        self.stored.as_ref().is_some_and(|stored| stored.is_damaged())
    }

    /// A digest that is on disk needs no further word from the registry.
    pub fn is_final(&self) -> bool {
        self.followed.want.digest().is_some() && self.stored.is_some() && !self.is_damaged()
    }

    pub fn is_current(&self, basis: &Basis) -> bool {
        self.basis.as_ref() == Some(basis) && !self.is_damaged()
    }

    /// Subscribers see it only once the first look has failed or is overdue.
    pub fn stand_in(&mut self, revision: String, stored: Arc<Stored>) {
        if self.followed.state.borrow().pin.is_none() {
            let pin = self.pin(revision, stored);
            self.followed.state.send_modify(|state| state.pin = Some(Ok(pin)));
        }
    }

    /// The look found what the pin came from.
    pub fn confirm(&mut self, look: u64) {
        (self.fetch, self.failures, self.is_missing) = (None, 0, false);
        self.publish(look, None, None);
    }

    pub fn fetched(&mut self, place: &Place, look: u64, basis: Basis, outcome: Result<Arc<Stored>, Setback>) {
        // A later look failed while this download ran, and its outage is the latest word.
        let later_outage =
            self.followed.state.borrow().outage.clone().filter(|_| *self.followed.answered.borrow() > look);
        let subject = subject(place, &self.followed.want, &basis.revision);
        let pin = match outcome {
            Ok(stored) => Ok(self.pin(basis.revision.clone(), stored)),
            Err(Setback::Unusable(cause)) => {
                self.stored = None;
                Err(format!("cannot use {subject}: {cause}").into())
            }
            Err(Setback::Outage(cause)) => return self.suffer(look, format!("cannot fetch {subject}: {cause}")),
            Err(Setback::Missing(message)) => return self.miss(look, message),
        };
        (self.basis, self.is_missing) = (Some(basis), false);
        self.failures = later_outage.as_ref().map_or(0, |_| self.failures);
        self.publish(look, Some(pin), later_outage);
    }

    /// The look found no lead.
    pub fn set_back(&mut self, place: &Place, look: u64, setback: Setback) {
        let message = match (setback, place) {
            (_, Place::Nowhere(flaw)) => flaw.clone(),
            (Setback::Outage(cause), _) => return self.suffer(look, format!("cannot reach {place}: {cause}")),
            (Setback::Missing(message), _) => return self.miss(look, message),
            (Setback::Unusable(cause), _) => {
                format!("cannot use {}: {cause}", subject(place, &self.followed.want, self.followed.want.revision()))
            }
        };
        (self.failures, self.is_missing) = (0, false);
        self.unpin(look, message);
    }

    fn suffer(&mut self, look: u64, outage: String) {
        if self.failures == 0 {
            tracing::warn!(%outage, "a source is out of reach");
        }
        (self.failures, self.is_missing) = (self.failures.saturating_add(1), false);
        self.publish(look, None, Some(format!("{outage}; Headway keeps trying").into()));
    }

    fn miss(&mut self, look: u64, message: String) {
        (self.failures, self.is_missing) = (self.failures.saturating_add(1), true);
        self.unpin(look, message);
    }

    fn unpin(&mut self, look: u64, message: String) {
        (self.fetch, self.stored, self.basis) = (None, None, None);
        self.publish(look, Some(Err(message.into())), None);
    }

    fn pin(&mut self, revision: String, stored: Arc<Stored>) -> ArtifactPin {
        self.stored = Some(stored.clone());
        ArtifactPin { revision, digest: stored.digest(), files: stored }
    }

    /// Without a new pin, the one in force stays.
    fn publish(&self, look: u64, pin: Option<Result<ArtifactPin, Arc<str>>>, outage: Option<Arc<str>>) {
        if outage.is_none() {
            self.followed.doubt.set(false);
        }
        self.followed.state.send_if_modified(|state| {
            let next = ArtifactState { pin: pin.or_else(|| state.pin.clone()), outage };
            std::mem::replace(state, next) != *state
        });
        self.followed.answered.send_modify(|answered| *answered = look.max(*answered));
    }
}

fn subject(place: &Place, want: &Want, revision: &str) -> String {
    match want {
        Want::Chart { name, .. } => format!("version {revision:?} of chart {name:?} from {place}"),
        Want::Oci { .. } => format!("{revision:?} of {place}"),
        Want::File => place.to_string(),
    }
}
