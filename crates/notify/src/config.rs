//! Reads `argocd-notifications-cm` and its Secret. A key that cannot be read harms no other.

use std::collections::{BTreeMap, BTreeSet};

use headway_gotemplate::{Expression, Template};
use headway_model::application_set::LabelSelector;
use headway_model::yaml;
use serde_json::Value;
use sha1::{Digest, Sha1};

use crate::service::{Notification, Service};

pub const CONFIG_MAP: &str = "argocd-notifications-cm";
pub const SECRET: &str = "argocd-notifications-secret";

const BUILT_IN: &str = include_str!("rollouts.yaml");
const SET_VARIABLES: [&str; 2] = ["appSet", "rollout"];
/// Masking a shorter value would garble messages, and give it away.
const SHORTEST_SECRET: usize = 4;

type Data = BTreeMap<String, String>;

/// Something that has no effect. It quotes no secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key}: {message}")]
pub struct Problem {
    pub key: String,
    pub message: String,
}

#[derive(Default)]
pub struct Config {
    pub services: BTreeMap<String, NamedService>,
    pub triggers: BTreeMap<String, Vec<Condition>>,
    pub templates: BTreeMap<String, Value>,
    pub problems: Vec<Problem>,
    /// The ConfigMap's own keys, whether or not they could be read.
    keys: BTreeSet<String>,
    pub(crate) subscriptions: Vec<DefaultSubscription>,
    pub(crate) default_triggers: Vec<String>,
    pub(crate) default_triggers_by_service: BTreeMap<String, Vec<String>>,
    pub(crate) context: Data,
    pub(crate) secrets: Data,
}

pub struct NamedService {
    pub kind: String,
    pub service: Service,
}

pub struct Condition {
    /// The text of `when`.
    pub text: String,
    pub send: Vec<String>,
    /// What the annotation knows it by: its place, and a hash of `when`.
    pub(crate) key: String,
    pub(crate) when: Expression,
    pub(crate) once_per: Option<Expression>,
}

pub(crate) struct DefaultSubscription {
    pub recipients: Vec<String>,
    pub triggers: Vec<String>,
    pub selector: LabelSelector,
}

impl Config {
    /// From the data of the ConfigMap and of the Secret.
    pub fn parse(data: &Data, secrets: &Data) -> Self {
        let mut config = Self { keys: data.keys().cloned().collect(), secrets: secrets.clone(), ..Self::default() };
        let mut all: Data = yaml::from_str(BUILT_IN).unwrap_or_default();
        all.extend(data.clone());
        for (key, text) in &all {
            let mut notes = Vec::new();
            let failure = config.read(key, text, &mut notes).err();
            notes.into_iter().chain(failure).for_each(|message| config.note(key, &message));
        }
        if secrets.get("notifiers.yaml").is_some_and(|text| !text.trim().is_empty()) {
            config.note("notifiers.yaml", "this key of the Secret is not read; move each service to a `service.*` key");
        }
        config.check_references();
        config
    }

    /// Whether anything could be sent, or was meant to be.
    pub fn is_in_use(&self) -> bool {
        !self.names_of("service").is_empty()
    }

    /// What the ConfigMap defines of `service`, `trigger` or `template`.
    pub fn names_of(&self, sort: &str) -> BTreeSet<&str> {
        let names = self.keys.iter().filter_map(|key| key.strip_prefix(sort)?.strip_prefix('.'));
        names.map(|name| if sort == "service" { name.rsplit('.').next().unwrap_or(name) } else { name }).collect()
    }

    /// A trigger is about sets if it reads one of their variables, and otherwise about Applications.
    pub fn is_about_sets(&self, trigger: &str) -> Option<bool> {
        let mut expressions = self.triggers.get(trigger)?.iter().flat_map(|it| it.once_per.iter().chain([&it.when]));
        Some(expressions.any(|expression| SET_VARIABLES.iter().any(|name| expression.variables().contains(*name))))
    }

    /// For a message that a template or a receiver may have put a secret in.
    pub fn mask(&self, message: &str) -> String {
        let secrets = self.secrets.values().map(|value| value.trim()).filter(|value| value.len() >= SHORTEST_SECRET);
        let mut secrets: Vec<_> = secrets.collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.into_iter().fold(message.to_owned(), |message, secret| message.replace(secret, "******"))
    }

    fn note(&mut self, key: &str, message: &str) {
        self.problems.push(Problem { key: key.to_owned(), message: self.mask(message) });
    }

    /// `notes` takes what has no effect in a key that is otherwise in force.
    fn read(&mut self, key: &str, text: &str, notes: &mut Vec<String>) -> Result<(), String> {
        let value = || yaml::from_str::<Value>(text).map_err(|error| error.to_string());
        match key.split_once('.').unwrap_or((key, "")) {
            ("service", name) => self.read_service(name, value()?, notes)?,
            ("trigger", name) => {
                let value = value()?;
                let conditions = items(&value)?.iter().enumerate().map(|(place, it)| condition(place, it, notes));
                self.triggers.insert(name.to_owned(), conditions.collect::<Result<_, _>>()?);
            }
            ("template", name) => _ = self.templates.insert(name.to_owned(), template(value()?, notes)?),
            ("defaultTriggers", "") => self.default_triggers = texts(&value()?)?,
            ("defaultTriggers", name) => _ = self.default_triggers_by_service.insert(name.into(), texts(&value()?)?),
            ("subscriptions", "") => {
                for item in items(&value()?)? {
                    note_unknown(item, &["recipients", "triggers", "selector"], notes);
                    self.subscriptions.push(DefaultSubscription {
                        recipients: texts(field(item, "recipients"))?,
                        triggers: texts(field(item, "triggers"))?,
                        selector: LabelSelector::parse(&scalar(field(item, "selector"))?)?,
                    });
                }
            }
            ("context", "") => match value()? {
                Value::Null => {}
                Value::Object(entries) => {
                    for (name, value) in entries {
                        self.context.insert(name, scalar(&value)?);
                    }
                }
                _ => return Err("it must be a mapping".to_owned()),
            },
            _ if text.trim().is_empty() => {}
            ("config", "yaml") => return Err("it is not read; move each part to a `trigger.*` or `template.*`".into()),
            _ => return Err("there is no such setting".to_owned()),
        }
        Ok(())
    }

    fn read_service(&mut self, key: &str, mut settings: Value, notes: &mut Vec<String>) -> Result<(), String> {
        let (kind, name) = key.split_once('.').unwrap_or((key, key));
        if name.is_empty() || name.contains('.') {
            return Err("the key must be `service.<type>` or `service.<type>.<name>`".to_owned());
        }
        for (path, text) in strings_in(&mut settings) {
            let (replaced, is_dangling) = with_secrets(text, &self.secrets);
            *text = replaced;
            notes.extend(is_dangling.then(|| format!("`{path}` has a `$` reference to a key that {SECRET} lacks")));
        }
        let service = Service::parse(kind, &settings).map_err(|error| error.to_string())?;
        notes.extend(service.ignored_fields().iter().map(|path| has_no_effect(path)));
        self.services.insert(name.to_owned(), NamedService { kind: kind.to_owned(), service });
        Ok(())
    }

    fn check_references(&mut self) {
        let mut dangling = BTreeSet::new();
        let mut check = |key: &str, sort: &str, name: &str, is_usable: bool| {
            if !is_usable && !self.names_of(sort).contains(name) {
                dangling.insert((key.to_owned(), format!("there is no {sort} {name}")));
            }
        };
        for (trigger, conditions) in &self.triggers {
            for name in conditions.iter().flat_map(|condition| &condition.send) {
                check(&format!("trigger.{trigger}"), "template", name, self.templates.contains_key(name));
            }
        }
        let defaults = self.default_triggers_by_service.values().flatten().chain(&self.default_triggers);
        defaults.for_each(|name| check("defaultTriggers", "trigger", name, self.triggers.contains_key(name)));
        for DefaultSubscription { recipients, triggers, .. } in &self.subscriptions {
            triggers.iter().for_each(|name| check("subscriptions", "trigger", name, self.triggers.contains_key(name)));
            let services = recipients.iter().filter_map(|recipient| recipient.split(':').next());
            services.for_each(|name| check("subscriptions", "service", name, false));
        }
        dangling.into_iter().for_each(|(key, message)| self.note(&key, &message));
    }
}

fn condition(place: usize, value: &Value, notes: &mut Vec<String>) -> Result<Condition, String> {
    note_unknown(value, &["when", "oncePer", "send", "description"], notes);
    let (text, once_per) = (scalar(field(value, "when"))?, scalar(field(value, "oncePer"))?);
    let parse = |name, text: &str| Expression::parse(name, text).map_err(|error| error.to_string());
    Ok(Condition {
        key: format!("[{place}].{}", hash(&text)),
        when: parse("when", if text.is_empty() { "false" } else { &text })?,
        once_per: (!once_per.is_empty()).then(|| parse("oncePer", &once_per)).transpose()?,
        send: texts(field(value, "send"))?,
        text,
    })
}

pub(crate) fn hash(text: &str) -> String {
    base64::Engine::encode(&base64::engine::general_purpose::URL_SAFE_NO_PAD, Sha1::digest(text))
}

fn template(mut value: Value, notes: &mut Vec<String>) -> Result<Value, String> {
    notes.extend(Notification::ignored_fields(&value)?.iter().map(|path| has_no_effect(path)));
    let faults = strings_in(&mut value).into_iter().filter_map(|(path, text)| Template::parse(&path, text).err());
    notes.extend(faults.map(|error| error.to_string()));
    Ok(value)
}

fn has_no_effect(path: &str) -> String {
    format!("`{path}` has no effect")
}

fn note_unknown(value: &Value, known: &[&str], notes: &mut Vec<String>) {
    let names = value.as_object().into_iter().flat_map(|fields| fields.keys());
    let unknown = names.filter(|name| !known.iter().any(|known| known.eq_ignore_ascii_case(name)));
    notes.extend(unknown.map(|name| has_no_effect(name)));
}

/// Each with its path.
pub(crate) fn strings_in(value: &mut Value) -> Vec<(String, &mut String)> {
    let (mut unread, mut found) = (vec![(String::new(), value)], Vec::new());
    while let Some((path, value)) = unread.pop() {
        let below = |name: &str| format!("{path}.{name}").trim_start_matches('.').to_owned();
        match value {
            Value::String(text) => found.push((path, text)),
            Value::Array(items) => unread.extend(items.iter_mut().map(|item| (path.clone(), item))),
            Value::Object(fields) => unread.extend(fields.iter_mut().map(|(name, item)| (below(name), item))),
            _ => {}
        }
    }
    found
}

/// Replaces each `$key`, and says whether one was left as it is.
fn with_secrets(text: &str, secrets: &Data) -> (String, bool) {
    let mut pieces = text.split('$');
    let (mut replaced, mut is_dangling) = (pieces.next().unwrap_or_default().to_owned(), false);
    for piece in pieces {
        let is_of_a_key = |character: char| character.is_ascii_alphanumeric() || matches!(character, '_' | '-');
        let (key, rest) = piece.split_at(piece.find(|character| !is_of_a_key(character)).unwrap_or(piece.len()));
        match secrets.get(key) {
            Some(value) => replaced.extend([value.as_str(), rest]),
            None => {
                is_dangling |= !key.is_empty();
                replaced.extend(["$", piece]);
            }
        }
    }
    (replaced, is_dangling)
}

/// Go matches the names of fields in any case.
pub(crate) fn field<'a>(value: &'a Value, name: &str) -> &'a Value {
    let found = value.as_object().into_iter().flatten().find(|(written, _)| written.eq_ignore_ascii_case(name));
    found.map_or(&Value::Null, |(_, value)| value)
}

pub(crate) fn items(value: &Value) -> Result<&[Value], String> {
    match value {
        Value::Null => Ok(&[]),
        Value::Array(items) => Ok(items),
        _ => Err("expected a list".to_owned()),
    }
}

/// Where Go wants a string, it also takes a number or a boolean.
pub(crate) fn scalar(value: &Value) -> Result<String, String> {
    match value {
        Value::Null => Ok(String::new()),
        Value::String(text) => Ok(text.clone()),
        Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
        Value::Array(_) | Value::Object(_) => Err("expected a string; put it in quotes".to_owned()),
    }
}

pub(crate) fn texts(value: &Value) -> Result<Vec<String>, String> {
    items(value)?.iter().map(scalar).collect()
}
