//! The generators whose parameters are the answer of a service.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value};

use super::{Outcome, Setback, Walk, failed};
use crate::inputs::{Question, Service};
use crate::parameters::Parameters;

impl Walk<'_> {
    pub(super) fn hosted(
        &mut self,
        field: &str,
        service: Service,
        generator: &impl Serialize,
        values: &Option<BTreeMap<String, String>>,
    ) -> Outcome {
        let mut all = Vec::new();
        for (number, result) in (1..).zip(self.ask(field, service, generator)?.iter()) {
            let text = |key| result.get(key).and_then(Value::as_str).unwrap_or_default();
            let origin = match service {
                Service::PullRequests => format!("pull request {}", text("number")),
                Service::ScmProvider => format!("the branch {} of {}", text("branch"), text("repository")),
                Service::Plugin | Service::Decisions => format!("result {number}"),
            };
            self.emit(field, &mut all, Parameters::new(origin, result.clone()), values)?;
        }
        Ok(all)
    }

    pub(super) fn ask(
        &mut self,
        field: &str,
        service: Service,
        generator: &impl Serialize,
    ) -> Outcome<Arc<[Map<String, Value>]>> {
        self.check_room_for_input(field)?;
        let question = Question::new(service, generator, self.templater.is_go());
        let answer = self.given.inputs.answers.get(&question).cloned();
        self.asked.questions.insert(question);
        answer.ok_or(Setback::Pending)?.map_err(|cause| failed(field, cause))
    }
}
