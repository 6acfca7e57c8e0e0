//! From a set and what is known of its inputs to its Applications. It blocks only to read pinned files.

use std::collections::BTreeSet;

use headway_model::application_set::ApplicationSet;
use headway_model::cluster::RegisteredCluster;
use headway_model::settings::Settings;
use headway_model::{Digest, Digester};
use jiff::Timestamp;

use crate::budget::{Budget, MAX_APPLICATIONS};
use crate::clock::Clock;
use crate::generators::{Batch, Setback, Walk};
use crate::inputs::{Asked, Inputs};
use crate::parameters::Parameters;
use crate::template::{Mould, Templater, sift};
use crate::{Failure, Generated, Stage};

pub(crate) struct Evaluation {
    /// None while an input has not answered. The pins and the outage are left to the caller.
    pub outcome: Option<Result<Generated, Failure>>,
    pub asked: Asked,
    /// The same inputs may give another outcome later.
    pub is_transient: bool,
}

/// What is remembered of one spec, so that an Application changes only when its parameters do.
pub(crate) struct Memory {
    clock: Clock,
    /// Most commits change no parameter.
    last: Option<(Vec<Digest>, Generated)>,
}

impl Memory {
    pub fn new(clock: Clock) -> Self {
        Self { clock, last: None }
    }
}

pub(crate) struct Evaluator<'a> {
    pub set: &'a ApplicationSet,
    pub clusters: &'a [RegisteredCluster],
    pub inputs: &'a Inputs,
    pub settings: &'a Settings,
    pub now: Timestamp,
}

impl Evaluator<'_> {
    pub fn run(&self, memory: &mut Memory) -> Evaluation {
        let failure = |stage, message| Some(Err(Failure { stage, message }));
        let templater = match Templater::new(self.set) {
            Ok(templater) => templater,
            Err(message) => {
                let outcome = failure(Stage::Template, message);
                return Evaluation { outcome, asked: Asked::default(), is_transient: false };
            }
        };
        let mut walk = Walk::new(self, &templater, memory.clock.since);
        let outcome = match walk.all(self.set.spec.generators()) {
            Err(Setback::Pending) => None,
            Err(Setback::Failed(message)) => failure(Stage::Parameters, message),
            Ok(batches) => match self.applications(&batches, &templater, &mut walk.budget, memory) {
                Err(message) => failure(Stage::Template, message),
                Ok(mut generated) => {
                    generated.warnings.extend(walk.warnings);
                    Some(Ok(generated))
                }
            },
        };
        Evaluation { outcome, asked: walk.asked, is_transient: walk.is_transient || walk.budget.is_out_of_time() }
    }

    fn applications(
        &self,
        batches: &[Batch<'_>],
        templater: &Templater,
        budget: &mut Budget,
        memory: &mut Memory,
    ) -> Result<Generated, String> {
        let all = || batches.iter().flat_map(|batch| batch.parameters.iter().map(move |it| digest(batch, it)));
        let digests: Vec<Digest> = all().collect();
        if digests.len() > MAX_APPLICATIONS {
            let count = digests.len();
            return Err(format!(
                "spec.generators: {count} Applications are more than {MAX_APPLICATIONS}; split the set"
            ));
        }
        if let Some((_, generated)) = memory.last.as_ref().filter(|(known, _)| *known == digests) {
            return Ok(generated.clone());
        }

        let times: Vec<_> = digests.iter().map(|it| (*it, memory.clock.first_seen(*it).unwrap_or(self.now))).collect();
        let (mut made, mut warnings, mut next_time) = (Vec::new(), BTreeSet::new(), times.iter().copied());
        for batch in batches {
            let mould = Mould::new(self.set, &batch.field, batch.template, &mut warnings)?;
            for (parameters, (digest, now)) in batch.parameters.iter().zip(&mut next_time) {
                let origin = format!("{} of {}", parameters.origin, batch.field);
                let application = mould.cast(&templater.with(parameters, now), budget, &mut warnings);
                let mut application = application.map_err(|cause| format!("{cause} (for {origin})"))?;
                memory.clock.stamp(&mut application, digest, now);
                made.push((application, origin));
            }
        }
        let (applications, skipped) = sift(made);
        let warnings = warnings.into_iter().collect();
        let generated = Generated { applications: applications.into(), skipped, warnings, ..Generated::default() };
        memory.clock.keep(times.into_iter());
        memory.last = Some((digests, generated.clone()));
        Ok(generated)
    }
}

fn digest(batch: &Batch<'_>, parameters: &Parameters) -> Digest {
    Digester::default().part(&batch.field).part(serde_json::to_vec(&parameters.values).unwrap_or_default()).finish()
}
