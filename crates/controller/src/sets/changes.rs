//! Remembers what each Application of a set needs, so that a change of status compares no specs and runs no jq.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use headway_model::application::Application;
use headway_model::application_set::ApplicationSet;
use headway_model::settings::Parameters;
use headway_plan::done::Standing;
use headway_plan::rollout::automation;
use headway_plan::set::{self, Candidate, Change, Difference, Draft};
use headway_script::Pool;
use headway_script::jq::Fault;

use crate::context::Context;

const JQ_RETRY: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Changes {
    /// The set's `metadata.generation`, and the settings.
    rules: (Option<i64>, Parameters),
    generated: Option<Arc<[Application]>>,
    known: HashMap<String, Known>,
}

struct Known {
    live: Option<Arc<Application>>,
    change: Change,
    expires: Option<Instant>,
}

impl Changes {
    /// Forgets what these outdate, and returns whether there was any such thing.
    pub fn set_inputs(
        &mut self,
        set: &ApplicationSet,
        parameters: &Parameters,
        generated: &Arc<[Application]>,
    ) -> bool {
        let before = self.generated.replace(generated.clone());
        if (self.rules.0, &self.rules.1) != (set.metadata.generation, parameters) {
            self.rules = (set.metadata.generation, parameters.clone());
            self.known.clear();
            return true;
        }
        if before.as_ref().is_some_and(|before| Arc::ptr_eq(before, generated) || before == generated) {
            return false;
        }
        self.known.retain(|name, _| before.as_deref().and_then(|before| named(before, name)) == named(generated, name));
        true
    }

    pub async fn update(&mut self, context: &Context, set: &ApplicationSet, standings: &BTreeMap<String, Standing>) {
        for app in self.generated.iter().flat_map(|generated| generated.iter()) {
            let live = standings.get(app.name()).map(|standing| standing.app.clone());
            if let Some(known) = self.known.get_mut(app.name()).filter(|known| known.holds_for(live.as_ref())) {
                known.live = live;
                continue;
            }
            let needs_moving = match automation::needs_moving(set, app, live.as_deref()) {
                Some(decided) => decided,
                None => !context.sets.switch.exists(context.cluster.api()).await,
            };
            let moved = needs_moving.then(|| automation::moved(app));
            let wanted = moved.as_ref().unwrap_or(app);
            let (change, expires) = match set::draft(set, &self.rules.1, wanted, live.as_deref()) {
                Draft::Settled(change) => (change, None),
                Draft::NeedsJq(difference) => with_jq(&context.scripts, &difference).await,
            };
            self.known.insert(app.name().to_owned(), Known { live, change, expires });
        }
    }

    pub fn candidates(&self) -> Vec<Candidate<'_>> {
        let generated = self.generated.iter().flat_map(|generated| generated.iter());
        generated.filter_map(|app| Some(Candidate { app, change: &self.known.get(app.name())?.change })).collect()
    }

    pub fn expire_in(&self) -> Option<Duration> {
        self.known
            .values()
            .filter_map(|known| known.expires)
            .min()
            .map(|at| at.saturating_duration_since(Instant::now()))
    }

    /// What the server made of our write is what we wanted, whatever its schema or its webhooks changed.
    pub fn note_written(&mut self, app: &Application) {
        if let Some(known) = self.known.get_mut(app.name()) {
            *known = Known { live: Some(Arc::new(app.clone())), change: Change::None, expires: None };
        }
    }
}

impl Known {
    fn holds_for(&self, live: Option<&Arc<Application>>) -> bool {
        let is_same = match (&self.live, live) {
            (Some(then), Some(now)) => Arc::ptr_eq(then, now) || set::is_alike(then, now),
            (then, now) => then.is_none() && now.is_none(),
        };
        is_same && self.expires.is_none_or(|at| Instant::now() < at)
    }
}

fn named<'a>(sorted: &'a [Application], name: &str) -> Option<&'a Application> {
    sorted.get(sorted.binary_search_by(|app| app.name().cmp(name)).ok()?)
}

/// An expression that cannot run stops the update, which might overwrite what it is there to protect.
async fn with_jq(scripts: &Pool, difference: &Difference) -> (Change, Option<Instant>) {
    let deleted = scripts.jq_delete(&difference.expressions, difference.objects.to_vec()).await;
    let expires = deleted.is_transient().then(|| Instant::now() + JQ_RETRY);
    let failure = deleted.failures.iter().find(|failure| !matches!(failure.fault, Fault::Misfit(_)));
    let change = match (failure, deleted.objects.as_slice()) {
        (Some(failure), _) => Change::Impossible(format!("in `ignoreApplicationDifferences`, {failure}")),
        (None, [live, wanted]) => difference.settle([live.object.clone(), wanted.object.clone()]),
        (None, _) => Change::Impossible("jq gave no answer for `ignoreApplicationDifferences`".to_owned()),
    };
    (change, expires)
}
