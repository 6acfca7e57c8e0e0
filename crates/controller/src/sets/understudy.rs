//! Makes the plans of an ApplicationSet's task, and plays their writes through in memory.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use headway_generate::Generation;
use headway_model::application_set::ApplicationSet;
use headway_plan::check::Finding;
use headway_plan::check::set::{PLANS, Playthrough};
use headway_plan::done::RECHECK;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::SetSlot;
use super::worker::Worker;
use crate::context::Context;

pub(crate) struct SetUnderstudy {
    pub set: Arc<ApplicationSet>,
    context: Arc<Context>,
    wake: Arc<Notify>,
    worker: Worker,
}

impl SetUnderstudy {
    /// Its generators start at once.
    pub async fn start(context: &Arc<Context>, set: ApplicationSet) -> Self {
        let wake = Arc::new(Notify::new());
        let (state, inbox) = (Mutex::default(), Arc::default());
        let slot = SetSlot { wake: wake.clone(), state, is_staffed: AtomicBool::new(true), inbox };
        let mut worker = Worker::new(context.clone(), Arc::new(slot));
        let settings = context.configuration.read().settings.clone();
        worker.gather(&set, &settings).await;
        Self { set: Arc::new(set), context: context.clone(), wake, worker }
    }

    /// For when its Applications have been rehearsed. It waits, without a bound, for the generators.
    pub async fn rehearse(&mut self) -> Vec<Finding> {
        let Self { set, context, wake, worker } = self;
        let settings = context.configuration.read().settings.clone();
        let (generation, mut standings) = loop {
            match worker.gather(set, &settings).await {
                (Generation::Pending, _) if !set.is_being_deleted() => {}
                answer => break answer,
            }
            let _ = tokio::time::timeout(RECHECK, wake.notified()).await;
        };
        let mut playthrough = Playthrough::default();
        for _ in 0..PLANS {
            let (plan, _) = worker.plan(set, &settings, &generation, &standings);
            if !playthrough.take_in(plan, &mut standings, Timestamp::now()) {
                break;
            }
            worker.changes.update(context, set, &standings).await;
        }
        let failure = match &generation {
            Generation::Failed(failure) => Some(failure.message.as_str()),
            Generation::Ready(generated) => generated.outage.as_deref(),
            Generation::Pending => None,
        };
        playthrough.findings(set, &settings, failure)
    }
}
