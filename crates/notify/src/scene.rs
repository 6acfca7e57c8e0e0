//! What triggers and templates can see.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use headway_gotemplate::{Data, Given, Limits, Options};
use headway_model::project::AppProject;
use headway_plan::rollout::Outlook;
use headway_plan::sync::Attempt;
use jiff::Timestamp;
use serde_json::json;

use crate::{Config, Destination, Subject, functions};

/// One evaluation holds its thread for some milliseconds at most.
const LIMITS: Limits = Limits { output_bytes: 1 << 20, steps: 200_000, allocated_bytes: 16 << 20 };
const MAX_QUESTIONS: usize = 16;

/// What only the Application's repository can tell. An evaluation that needs it stops, and is repeated with the answer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Question {
    Commit(String),
    Details,
}

#[derive(Clone, Debug)]
pub enum Answer {
    Commit {
        author: String,
        message: String,
        date: Timestamp,
        tags: Vec<String>,
    },
    Details {
        tool: String,
        value_files: Vec<String>,
        values: String,
        parameters: BTreeMap<String, String>,
        images: Vec<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unanswered {
    pub message: String,
    pub may_pass: bool,
}

pub type Facts = BTreeMap<Question, Result<Answer, Unanswered>>;

#[derive(Clone)]
pub struct Scene {
    pub subject: Subject,
    pub project: Option<Arc<AppProject>>,
    pub facts: Facts,
    pub now: Timestamp,
}

/// Why a function could not answer.
pub(crate) enum Lack {
    Unasked(Question),
    Outage(String),
}

/// The facts, for the functions of one evaluation.
pub(crate) struct Witness {
    facts: Facts,
    pub lack: RefCell<Option<Lack>>,
}

impl Witness {
    pub fn ask(&self, question: Question) -> Result<&Answer, String> {
        let (lack, message) = match self.facts.get(&question) {
            Some(Ok(answer)) => return Ok(answer),
            Some(Err(Unanswered { message, may_pass: false })) => return Err(message.clone()),
            Some(Err(Unanswered { message, .. })) => (Lack::Outage(message.clone()), message.clone()),
            None if self.facts.len() >= MAX_QUESTIONS => return Err(format!("only {MAX_QUESTIONS} commits are read")),
            None => (Lack::Unasked(question), "the repository has not been asked".to_owned()),
        };
        self.lack.replace(Some(lack));
        Err(message)
    }
}

impl Scene {
    pub(crate) fn options(&self, now: Timestamp) -> Options {
        Options { now, seed: self.now.as_nanosecond() as u64, limits: LIMITS, ..Options::default() }
    }

    /// `to` is None for a trigger.
    pub(crate) fn data(&self, config: &Config, to: Option<&Destination>) -> (Data, Rc<Witness>) {
        let witness = Rc::new(Witness { facts: self.facts.clone(), lack: RefCell::default() });
        let service = to.map_or("", |to| to.service.as_str());
        let context = [("notificationType", service)].into_iter().chain(pairs(&config.context));
        let mut variables = vec![
            ("context", Given::texts(context)),
            ("secrets", Given::texts(pairs(&config.secrets))),
            ("appProject", Given::json(&self.project.as_ref().map_or_else(|| json!({}), |project| json!(project)))),
            ("time", functions::time()),
            ("strings", functions::strings()),
            ("sync", functions::sync(self.subject.application().cloned())),
            ("repo", functions::repo(self.subject.application().cloned(), &witness)),
        ];
        match &self.subject {
            Subject::Application(app) => {
                let mut shown = json!(app);
                // Argo CD replaces no sync, so the triggers written for it would raise an alarm at each quick push.
                if app.operation_state().is_some_and(|state| Attempt::of(state).was_replaced()) {
                    shown["status"]["operationState"]["phase"] = "Replaced".into();
                }
                variables.push(("app", Given::json(&shown)));
            }
            Subject::Set(set) => {
                variables
                    .extend([("appSet", Given::json(&json!(set))), ("rollout", Given::json(&json!(Outlook::of(set))))]);
            }
        }
        if let Some(to) = to {
            variables.extend([("serviceType", Given::text(service)), ("recipient", Given::text(&to.recipient))]);
        }
        (Data::of(Given::object(variables)), witness)
    }
}

fn pairs(map: &BTreeMap<String, String>) -> impl Iterator<Item = (&str, &str)> {
    map.iter().map(|(key, value)| (key.as_str(), value.as_str()))
}
