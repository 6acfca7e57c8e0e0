//! Keeps in touch with a destination: notices its loss, says why, and brings it back.
//!
//! A watch on a dead connection is as silent as one at rest, so only asking tells the two apart.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use crate::link::SLOW;
use crate::steady::Steady;
use crate::{Api, ApiError, Discovery, Path, discovery};

const HEARTBEAT: Duration = Duration::from_secs(10);
const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LAST_RETRY: Duration = Duration::from_secs(5);
/// A server that only restarts is back by then, and no Application is written to.
const GRACE: Duration = Duration::from_secs(15);
const GRACE_AT_FIRST: Duration = Duration::from_secs(2);
/// A server may be unready for good over a check that does not concern us.
const READINESS_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contact {
    Good,
    /// Connecting, or waiting for an answer. Nothing may be concluded, and there is nothing to report yet.
    Unsure,
    Lost(ApiError),
}

pub(crate) struct Monitor {
    pub api: Api,
    pub server: String,
    pub discovery: watch::Sender<Option<Arc<Discovery>>>,
    pub contact: watch::Sender<Contact>,
}

impl Monitor {
    pub async fn run(self) -> Infallible {
        tokio::select! {
            never = self.api.link().transport.keep_renewed() => never,
            never = self.keep_in_touch() => never,
        }
    }

    async fn keep_in_touch(&self) -> Infallible {
        let gate = &self.api.link().is_open;
        let mut report_at = Instant::now() + GRACE_AT_FIRST;
        let mut failure = None;
        loop {
            self.establish(failure, report_at).await;
            gate.send_replace(true);
            self.publish(Contact::Good);
            let (error, since) = tokio::select! {
                never = discovery::keep_fresh(&self.api, &self.discovery) => return never,
                loss = self.until_lost() => loss,
            };
            gate.send_replace(false);
            (failure, report_at) = (Some(error), since + GRACE);
        }
    }

    /// Returns once the cluster has answered and its kinds are current.
    async fn establish(&self, mut failure: Option<ApiError>, report_at: Instant) {
        let (mut cause, mut pause, mut first_answer) = (Steady::default(), FIRST_RETRY, None);
        loop {
            if let Some(error) = failure {
                if Instant::now() >= report_at {
                    self.publish(Contact::Lost(cause.offer(&error)));
                    pause = (pause * 2).min(LAST_RETRY);
                }
                sleep(pause.mul_f64(0.75 + fastrand::f64() / 2.0)).await;
                self.api.link().transport.redial().await;
            }
            let attempt = async {
                self.probe().await?;
                let api = self.api.ungated();
                if first_answer.get_or_insert_with(Instant::now).elapsed() < READINESS_PATIENCE {
                    discovery::check_readiness(&api).await?;
                }
                discovery::refresh(&api, &self.discovery).await
            };
            match attempt.await {
                Ok(_) => return,
                Err(error) => failure = Some(error),
            }
        }
    }

    /// Returns why the cluster is lost, and since when.
    async fn until_lost(&self) -> (ApiError, Instant) {
        let (link, mut pause) = (self.api.link(), FIRST_RETRY);
        loop {
            sleep(pause).await;
            let _ = timeout(HEARTBEAT - FIRST_RETRY, link.suspicion.notified()).await;
            let since = Instant::now();
            let mut probe = Box::pin(self.probe());
            let answer = match timeout(SLOW, &mut probe).await {
                Ok(answer) => answer,
                Err(_) => {
                    self.publish(Contact::Unsure);
                    probe.await
                }
            };
            pause = answer.as_ref().map_or(FIRST_RETRY, |asked| FIRST_RETRY.max(*asked));
            if let Err(error) = answer {
                self.publish(Contact::Unsure);
                if since.elapsed() > GRACE {
                    return (error, since);
                }
                // Perhaps only the connections have died, as when a NAT forgets them.
                link.transport.redial().await;
                if let Err(error) = self.probe().await {
                    return (error, since);
                }
                link.is_open.send_replace(true);
            }
            self.publish(Contact::Good);
        }
    }

    /// A 429 is an answer too. Returns its `Retry-After`.
    async fn probe(&self) -> Result<Duration, ApiError> {
        let api = self.api.ungated();
        // A credential provider has a deadline of its own.
        let session = api.link().transport.session().await?;
        match self.ask(&api).await {
            Err(error) if error.code() == Some(401) && api.link().transport.renew_refused(&session).await? => {
                self.ask(&api).await
            }
            answer => answer,
        }
    }

    async fn ask(&self, api: &Api) -> Result<Duration, ApiError> {
        match timeout(PROBE_TIMEOUT, api.knock(&Path::root("version"))).await {
            Ok(Err(error)) if error.code() == Some(403) => Ok(Duration::ZERO),
            Ok(answer) => answer,
            Err(_) => Err(ApiError::TimedOut(PROBE_TIMEOUT.as_secs())),
        }
    }

    fn publish(&self, contact: Contact) {
        let server = &self.server;
        self.contact.send_if_modified(|known| {
            match (&*known, &contact) {
                (known, contact) if known == contact => return false,
                (_, Contact::Lost(error)) => tracing::warn!(server, %error, "cannot use this cluster; trying again"),
                (Contact::Lost(_), _) => tracing::info!(server, "this cluster answers again"),
                _ => {}
            }
            *known = contact;
            true
        });
    }
}
