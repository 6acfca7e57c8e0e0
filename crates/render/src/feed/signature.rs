//! Keeps the verdict on one source's signatures current. Nothing is rendered from a pin before it has passed.

use std::task::Poll;
use std::time::Duration;

use headway_model::signatures::Demand;
use headway_source::{Crashed, RepoKey, Signed, Subscription, Unverified};
use jiff::Timestamp;
use tokio::time::{Instant, sleep_until};
use tokio_util::task::AbortOnDropHandle;

use crate::engine::Engine;

/// Wall-clock times are checked at least this often, since the clock may be set.
const LONGEST_SLEEP: Duration = Duration::from_hours(24);
/// GnuPG counts in whole seconds.
const EXPIRY_MARGIN: Duration = Duration::from_secs(1);

type Verdict = Result<Option<Timestamp>, Unverified>;

pub(super) struct SignatureCheck {
    demand: Demand,
    subject: Option<(RepoKey, Signed)>,
    verdict: Option<Verdict>,
    running: Option<AbortOnDropHandle<Verdict>>,
    /// When the verdict goes stale, until that time has come.
    due: Option<Instant>,
    is_stale: bool,
}

impl SignatureCheck {
    pub fn new(demand: Demand) -> Self {
        Self { demand, subject: None, verdict: None, running: None, due: None, is_stale: false }
    }

    /// Starts whatever check is called for. While one is repeated, its last verdict stands.
    pub fn advance(&mut self, engine: &Engine, source: &Subscription, signed: Signed) -> Poll<Result<(), Unverified>> {
        let subject = Some((source.mirror().key(), signed));
        if self.subject != subject {
            (self.subject, self.verdict, self.is_stale) = (subject, None, true);
        }
        if std::mem::take(&mut self.is_stale) {
            let (repositories, mirror, demand) =
                (engine.repositories.clone(), source.mirror().clone(), self.demand.clone());
            let check = async move { repositories.verify(&mirror, signed, &demand).await };
            (self.running, self.due) = (Some(AbortOnDropHandle::new(tokio::spawn(check))), None);
        }
        self.verdict.clone().map_or(Poll::Pending, |verdict| Poll::Ready(verdict.map(drop)))
    }

    /// Returns when a check has ended or is due. It is safe to cancel.
    pub async fn changed(&mut self, engine: &Engine) {
        match (&mut self.running, self.due) {
            (Some(running), _) => {
                let crashed = |_| Err(Unverified { message: Crashed.to_string(), is_transient: true });
                let verdict = running.await.unwrap_or_else(crashed);
                let pause = match &verdict {
                    Ok(until) => until.map(|until| {
                        let left = Duration::try_from(until.duration_since(Timestamp::now())).unwrap_or_default();
                        left.min(LONGEST_SLEEP) + EXPIRY_MARGIN
                    }),
                    Err(failure) => failure.is_transient.then_some(engine.timing.longest_retry),
                };
                (self.running, self.verdict) = (None, Some(verdict));
                self.due = pause.map(|pause| Instant::now() + pause);
            }
            (None, Some(due)) => {
                sleep_until(due).await;
                (self.due, self.is_stale) = (None, true);
            }
            (None, None) => std::future::pending().await,
        }
    }
}
