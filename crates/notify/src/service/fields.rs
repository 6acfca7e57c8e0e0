//! Reads settings and templates as leniently as Go does, and notes the fields that nobody asked for.
//!
//! A reader never fails halfway: a field at fault reads as empty, and the first fault is the result of the whole.
//! No message holds a value, for any of them may be a secret.

use std::collections::BTreeMap;
use std::time::Duration;

use headway_model::repository::Sensitive;
use headway_model::{parse_duration, parse_go_bool};
use headway_source::http::is_web;
use serde_json::Value;
use url::Url;

/// Evaluates one Go template.
pub type Expand<'a> = &'a mut dyn FnMut(&str) -> Result<String, String>;

pub(super) fn verbatim(text: &str) -> Result<String, String> {
    Ok(text.to_owned())
}

#[derive(Default)]
struct Findings {
    ignored: Vec<String>,
    fault: Option<String>,
}

/// The fields of one mapping that are not read yet.
pub(super) struct Fields<'a> {
    unread: Vec<(&'a String, &'a Value)>,
    /// Empty, or ends in a dot.
    path: String,
    expand: Expand<'a>,
    findings: &'a mut Findings,
}

impl<'a> Fields<'a> {
    /// Returns what `read` makes of `value`, and the paths of the fields that it left.
    pub fn read<T>(
        value: &Value,
        expand: Expand<'_>,
        read: impl FnOnce(&mut Fields<'_>) -> T,
    ) -> Result<(T, Vec<String>), String> {
        if !value.is_object() && !value.is_null() {
            return Err("it must be a YAML mapping".to_owned());
        }
        let mut findings = Findings::default();
        let mut root =
            Fields { unread: Vec::new(), path: String::new(), expand: &mut *expand, findings: &mut findings };
        let made = root.enter(String::new(), value, read);
        findings.fault.map_or(Ok((made, findings.ignored)), Err)
    }

    fn enter<T>(&mut self, path: String, value: &Value, read: impl FnOnce(&mut Fields<'_>) -> T) -> T {
        let unread = value.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()).collect();
        let mut inner = Fields { unread, path, expand: &mut *self.expand, findings: &mut *self.findings };
        let made = read(&mut inner);
        let left = inner.unread.iter().map(|(name, _)| format!("{}{name}", inner.path));
        inner.findings.ignored.extend(left);
        made
    }

    fn take(&mut self, name: &str) -> Option<&'a Value> {
        let exact = self.unread.iter().position(|(key, _)| *key == name);
        let index = exact.or_else(|| self.unread.iter().position(|(key, _)| key.eq_ignore_ascii_case(name)))?;
        Some(self.unread.remove(index).1)
    }

    pub fn refuse(&mut self, name: &str, why: &str) {
        self.findings.fault.get_or_insert_with(|| format!("`{}{name}` {why}", self.path));
    }

    /// None, and no fault, for a field that is absent or empty.
    pub fn parsed<T>(&mut self, name: &str, expected: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let text = Some(self.text(name)).filter(|text| !text.trim().is_empty())?;
        let parsed = parse(text.trim());
        if parsed.is_none() {
            self.refuse(name, &format!("must be {expected}"));
        }
        parsed
    }

    pub fn text(&mut self, name: &str) -> String {
        self.take(name).map(|value| self.scalar(name, value)).unwrap_or_default()
    }

    fn scalar(&mut self, name: &str, value: &Value) -> String {
        match value {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            Value::Bool(_) | Value::Number(_) => value.to_string(),
            Value::Array(_) | Value::Object(_) => {
                self.refuse(name, "must be text; put it in quotes or after `|`");
                String::new()
            }
        }
    }

    pub fn secret(&mut self, name: &str) -> Sensitive {
        Sensitive::new(self.text(name))
    }

    /// A secret that the service cannot do without. One from a file often ends in a line break.
    pub fn token(&mut self, name: &str) -> Option<Sensitive> {
        self.required(name, |fields, name| fields.parsed(name, "text", |text| Some(Sensitive::new(text))))
    }

    /// A secret for each recipient.
    pub fn secrets(&mut self, name: &str) -> BTreeMap<String, Sensitive> {
        self.section_or_empty(name, |entries| {
            let names = entries.names().into_iter();
            names.map(|name| (name.clone(), Sensitive::new(entries.text(&name).trim()))).collect()
        })
    }

    pub fn template(&mut self, name: &str) -> String {
        let text = self.text(name);
        self.expanded(name, &text)
    }

    /// For the parts of a payload that a line break would spoil, as YAML's `|` leaves one.
    pub fn word(&mut self, name: &str) -> String {
        self.template(name).trim().to_owned()
    }

    /// A template that makes JSON. None if it makes nothing.
    pub fn json(&mut self, name: &str) -> Option<Value> {
        let text = Some(self.template(name)).filter(|text| !text.trim().is_empty())?;
        let remedy = "a value with quotes or line breaks in it needs `toJson`";
        serde_json::from_str(&text)
            .map_err(|error| self.refuse(name, &format!("makes no JSON: {error}; {remedy}")))
            .ok()
    }

    pub fn json_list(&mut self, name: &str) -> Vec<Value> {
        match self.json(name) {
            Some(Value::Array(items)) => items,
            None | Some(Value::Null) => Vec::new(),
            Some(_) => {
                self.refuse(name, "must make a JSON array");
                Vec::new()
            }
        }
    }

    pub fn expanded(&mut self, name: &str, template: &str) -> String {
        if template.is_empty() {
            return String::new();
        }
        (self.expand)(template).unwrap_or_else(|error| {
            self.refuse(name, &format!("cannot be rendered: {error}"));
            String::new()
        })
    }

    pub fn flag(&mut self, name: &str) -> Option<bool> {
        // YAML 1.1, which Go reads, has more words for the two.
        self.parsed(name, "true or false", |text| match text.to_ascii_lowercase().as_str() {
            "yes" | "y" | "on" => Some(true),
            "no" | "n" | "off" => Some(false),
            other => parse_go_bool(other),
        })
    }

    pub fn number<T: std::str::FromStr>(&mut self, name: &str) -> Option<T> {
        self.parsed(name, "a whole number in its range", |text| text.parse().ok())
    }

    /// A plain number counts nanoseconds.
    pub fn duration(&mut self, name: &str) -> Option<Duration> {
        self.parsed(name, "a duration such as `5s`", |text| {
            text.parse().ok().map(Duration::from_nanos).or_else(|| parse_duration(text))
        })
    }

    pub fn url(&mut self, name: &str) -> Option<Url> {
        self.parsed(name, "an http:// or https:// URL; if it names a secret, check that the secret exists", |text| {
            Url::parse(text).ok().filter(is_web)
        })
    }

    pub fn url_or(&mut self, name: &str, default: &str) -> Option<Url> {
        self.url(name).or_else(|| Url::parse(default).ok())
    }

    pub fn insecure(&mut self) -> bool {
        self.flag("insecureSkipVerify").unwrap_or(false)
    }

    /// For a field that has no effect in Argo CD either.
    pub fn skip(&mut self, name: &str) {
        self.take(name);
    }

    pub fn required<T>(&mut self, name: &str, read: impl FnOnce(&mut Self, &str) -> Option<T>) -> Option<T> {
        let value = read(self, name);
        if value.is_none() {
            self.refuse(name, "is missing");
        }
        value
    }

    pub fn section<T>(&mut self, name: &str, read: impl FnOnce(&mut Fields<'_>) -> T) -> Option<T> {
        let value = self.take(name)?;
        Some(self.mapping(name, value, read))
    }

    pub fn section_or_empty<T>(&mut self, name: &str, read: impl FnOnce(&mut Fields<'_>) -> T) -> T {
        match self.take(name) {
            Some(value) => self.mapping(name, value, read),
            None => self.enter(format!("{}{name}.", self.path), &Value::Null, read),
        }
    }

    fn mapping<T>(&mut self, name: &str, value: &Value, read: impl FnOnce(&mut Fields<'_>) -> T) -> T {
        if !value.is_object() {
            self.refuse(name, "must be a mapping");
        }
        self.enter(format!("{}{name}.", self.path), value, read)
    }

    fn items(&mut self, name: &str) -> &'a [Value] {
        match self.take(name) {
            Some(Value::Array(items)) => items,
            Some(_) => {
                self.refuse(name, "must be a list");
                &[]
            }
            None => &[],
        }
    }

    pub fn sections<T>(&mut self, name: &str, mut read: impl FnMut(&mut Fields<'_>) -> T) -> Vec<T> {
        let items = self.items(name).iter().enumerate();
        items.map(|(index, item)| self.mapping(&format!("{name}[{index}]"), item, &mut read)).collect()
    }

    pub fn texts(&mut self, name: &str) -> Option<Vec<String>> {
        let is_present = self.unread.iter().any(|(key, _)| key.eq_ignore_ascii_case(name));
        is_present.then(|| self.items(name).iter().map(|item| self.scalar(name, item)).collect())
    }

    /// The keys of a mapping whose keys are the user's own.
    pub fn names(&self) -> Vec<String> {
        self.unread.iter().map(|(name, _)| (*name).clone()).collect()
    }
}
