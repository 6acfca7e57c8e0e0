//! Who is to hear of which trigger.

use std::collections::{BTreeMap, BTreeSet};

use headway_model::project::AppProject;
use headway_model::{ObjectMeta, yaml};
use serde_json::Value;

use crate::config::{field, items, scalar, texts};
use crate::{CONFIG_MAP, Config, Subject};

const SUBSCRIBE: &str = "notifications.argoproj.io/subscribe.";
const SUBSCRIPTIONS: &str = "notifications.argoproj.io/subscriptions";
/// A suffix, which is read only on projects.
const LEGACY: &str = "recipients.argocd-notifications.argoproj.io";
/// Of triggers and recipients, for one object. No more fit in the annotation that remembers them.
const MAX_PAIRS: usize = 100;
/// Lists multiply, so even looking at them needs a bound.
const MAX_MENTIONS: usize = 10_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Destination {
    pub service: String,
    pub recipient: String,
}

impl Destination {
    /// From `<service>:<recipient>`. As in Argo CD, a further colon ends the recipient.
    pub fn parse(text: &str) -> Self {
        let mut parts = text.split(':').map(str::to_owned);
        Self { service: parts.next().unwrap_or_default(), recipient: parts.next().unwrap_or_default() }
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Subscriptions {
    pub by_trigger: BTreeMap<String, BTreeSet<Destination>>,
    /// Why some have no effect.
    pub problems: BTreeSet<String>,
}

impl Subscriptions {
    pub fn is_empty(&self) -> bool {
        self.by_trigger.is_empty() && self.problems.is_empty()
    }
}

struct Collector<'a> {
    config: &'a Config,
    is_a_set: bool,
    mentions: usize,
    found: Subscriptions,
}

/// Whether a subscription was written for this very object and trigger, so that it is a fault if they do not fit.
#[derive(Clone, Copy, PartialEq)]
enum Aim {
    Named,
    Default,
}

impl Config {
    pub fn subscriptions(&self, subject: &Subject, project: Option<&AppProject>) -> Subscriptions {
        let is_a_set = matches!(subject, Subject::Set(_));
        let mut collector = Collector { config: self, is_a_set, mentions: 0, found: Subscriptions::default() };
        let no_labels = BTreeMap::new();
        let labels = subject.metadata().labels.as_ref().unwrap_or(&no_labels);
        for default in self.subscriptions.iter().filter(|it| it.selector.matches(labels)) {
            let triggers = if default.triggers.is_empty() { &self.default_triggers } else { &default.triggers };
            default.recipients.iter().for_each(|it| collector.add(triggers, &Destination::parse(it), Aim::Default));
        }
        collector.read(subject.metadata());
        if let Some(project) = project {
            collector.read(&project.metadata);
            collector.read_legacy(&project.metadata);
        }
        collector.found
    }
}

impl Collector<'_> {
    fn read(&mut self, metadata: &ObjectMeta) {
        for (key, value) in metadata.annotations.iter().flatten() {
            if let Some(names) = key.strip_prefix(SUBSCRIBE) {
                let (trigger, service) = names.split_once('.').unwrap_or(("", names));
                let service = service.split('.').next().unwrap_or(service);
                let triggers: Vec<_> = (!trigger.is_empty()).then(|| trigger.to_owned()).into_iter().collect();
                let recipients = value.split(';').map(str::trim).filter(|it| !it.is_empty() || value.is_empty());
                recipients.for_each(|recipient| self.subscribe(&triggers, service, recipient));
            } else if key.starts_with(SUBSCRIPTIONS)
                && let Err(cause) = self.read_list(value)
            {
                self.found.problems.insert(format!("the annotation {key} cannot be read: {cause}"));
            }
        }
    }

    fn read_list(&mut self, text: &str) -> Result<(), String> {
        for item in items(&yaml::from_str::<Value>(text).map_err(|error| error.to_string())?)? {
            let triggers = texts(field(item, "trigger"))?;
            for destination in items(field(item, "destinations"))? {
                let service = scalar(field(destination, "service"))?;
                texts(field(destination, "recipients"))?.iter().for_each(|it| self.subscribe(&triggers, &service, it));
            }
        }
        Ok(())
    }

    fn read_legacy(&mut self, metadata: &ObjectMeta) {
        let config = self.config;
        for (key, value) in metadata.annotations.iter().flatten() {
            let Some(trigger) = key.strip_suffix(LEGACY).map(|it| it.trim_end_matches('.')) else { continue };
            let named = [trigger.to_owned()];
            let triggers = if trigger.is_empty() { config.default_triggers.as_slice() } else { named.as_slice() };
            for to in value.split(',').map(str::trim).filter(|it| !it.is_empty()).map(Destination::parse) {
                // Here a service's defaults replace even a trigger that is named.
                let triggers = config.default_triggers_by_service.get(&to.service).map_or(triggers, Vec::as_slice);
                self.add(triggers, &to, Aim::Default);
            }
        }
    }

    fn subscribe(&mut self, triggers: &[String], service: &str, recipient: &str) {
        let (config, to) = (self.config, Destination { service: service.to_owned(), recipient: recipient.to_owned() });
        let defaults = config.default_triggers_by_service.get(service).unwrap_or(&config.default_triggers);
        match (triggers, defaults.as_slice()) {
            ([], []) => self.complain(format!("the subscription to {service} names no trigger; set `defaultTriggers`")),
            ([], defaults) => self.add(defaults, &to, Aim::Default),
            (named, _) => self.add(named, &to, Aim::Named),
        }
    }

    fn complain(&mut self, problem: String) {
        if self.found.problems.len() < MAX_PAIRS {
            self.found.problems.insert(problem);
        }
    }

    fn add(&mut self, triggers: &[String], to: &Destination, aim: Aim) {
        for trigger in triggers.iter().take(MAX_MENTIONS - self.mentions) {
            self.mentions += 1;
            let unusable = |sort, name| {
                format!("a subscription names the {sort} {name}, which {CONFIG_MAP} lacks or has a fault in")
            };
            let known = &self.found.by_trigger;
            let problem = match self.config.is_about_sets(trigger) {
                None => unusable("trigger", trigger),
                Some(is_about_sets) if is_about_sets != self.is_a_set => {
                    let kind = if is_about_sets { "an ApplicationSet" } else { "an Application" };
                    if aim == Aim::Default {
                        continue;
                    }
                    format!("the subscription to {trigger} has no effect here; put it on {kind}")
                }
                Some(_) if !self.config.services.contains_key(&to.service) => unusable("service", &to.service),
                Some(_) if known.get(trigger).is_some_and(|known| known.contains(to)) => continue,
                Some(_) if known.values().map(BTreeSet::len).sum::<usize>() >= MAX_PAIRS => {
                    format!("only {MAX_PAIRS} pairs of trigger and recipient are served; remove some subscriptions")
                }
                Some(_) => {
                    self.found.by_trigger.entry(trigger.clone()).or_default().insert(to.clone());
                    continue;
                }
            };
            self.complain(problem);
        }
    }
}
