//! Makes the passes of an Application's task, and keeps what they would store and do.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use headway_cluster::Path;
use headway_model::Digest;
use headway_model::application::Application;
use headway_model::names::GROUP;
use headway_plan::Plan;
use headway_plan::check::{self, Forecast};
use jiff::Timestamp;

use super::Worker;
use crate::context::Context;
use crate::replicas::Tenure;
use crate::slot::Slot;

pub(crate) struct Understudy {
    worker: Box<Worker>,
    /// As Argo CD has left it. The slot has it with our status, for the Applications and sets that wait for it.
    pub recorded: Arc<Application>,
    /// The error says what it waits for.
    pub forecast: Result<Forecast, String>,
    pub is_gone: bool,
    /// Reading it again has shown no change.
    is_steady: bool,
}

impl Understudy {
    /// From here on it claims what its status lists.
    pub fn new(context: &Arc<Context>, slot: Arc<Slot>, tenure: &Arc<Tenure>) -> Option<Self> {
        let recorded = slot.staff(tenure)?;
        let worker = Worker::new(context.clone(), slot, tenure.clone(), &recorded);
        Some(Self {
            worker,
            recorded,
            forecast: Err("its turn has not come".to_owned()),
            is_gone: false,
            is_steady: false,
        })
    }

    /// Returns once it has a new forecast. Until then it keeps the last.
    pub async fn rehearse(&mut self) {
        let (context, slot) = (self.worker.context.clone(), self.worker.slot.clone());
        let project = Digest::of(self.recorded.spec.project());
        while let Some(pause) = context.turns.take(move || project, &slot.wake, || self.pass()).await {
            let _ = tokio::time::timeout(pause, slot.wake.notified()).await;
        }
    }

    /// Whether anything that the forecast went by has changed, or it would change what Argo CD has since caught up on.
    pub fn is_worth_repeating(&self) -> bool {
        self.worker.slot.wake.notified().now_or_never().is_some() || self.should_read_again()
    }

    fn should_read_again(&self) -> bool {
        !self.is_steady && self.forecast.as_ref().is_ok_and(Forecast::finds_a_change)
    }

    async fn read_again(&mut self) {
        let app = &self.recorded;
        let path = Path::collection(GROUP, "v1alpha1", app.namespace(), "applications").join(app.name());
        match self.worker.context.cluster.api().get(&path).await.and_then(|reply| reply.json::<Application>()) {
            Ok(now) if now.metadata.uid == app.metadata.uid && check::has_moved_on(app, &now) => {
                self.recorded = Arc::new(now);
            }
            reply => (self.is_gone, self.is_steady) = (reply.is_err_and(|error| error.is_not_found()), true),
        }
    }

    /// Returns how long to wait for news, unless it has come to a forecast.
    async fn pass(&mut self) -> Option<Duration> {
        if self.should_read_again() {
            self.read_again().await;
        }
        let (app, worker) = (self.recorded.clone(), &mut *self.worker);
        worker.slot.wake.notified().now_or_never();
        let (settings, admission) = {
            let configuration = worker.context.configuration.read();
            (configuration.settings.clone(), configuration.admit(&app))
        };
        let (mut forecast, mut wake_at) = (Err(String::new()), None);
        if app.is_frozen() || worker.context.clusters.freeze(&app) {
            worker.publish_feed(&app);
            forecast = Ok(Forecast::of_frozen(&app));
        } else {
            let reach = worker.destination.follow(&app, &settings, &admission);
            let planning = worker.plan(&app, &settings, &admission, &reach, |app, observed, _| {
                forecast = check::forecast(app, observed);
                Plan { app: Application::default(), work: None, wake_at: None, is_informed: false }
            });
            wake_at = planning.await.0.wake_at;
        }
        let Ok(Forecast { described, .. }) = &forecast else {
            if self.forecast.is_err() {
                self.forecast = forecast;
            }
            let until = |time: Timestamp| Duration::try_from(time.duration_since(Timestamp::now())).unwrap_or_default();
            return Some(wake_at.map_or(Duration::MAX, until));
        };
        let verdict = |it: &Forecast| check::Verdict::of(&it.described);
        let is_news = self.forecast.as_ref().ok().map(verdict) != Some(check::Verdict::of(described));
        worker.slot.on_reply(described.clone());
        worker.slot.set_status_current(true);
        if is_news {
            worker.context.followers.announce(&worker.instance);
        }
        self.forecast = forecast;
        None
    }
}
