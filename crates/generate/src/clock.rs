//! What `now` is in a set's templates: a time that stands still, so that it rewrites no Application.
//!
//! A set that reads it stamps each Application with its times, and the next process takes them up from there.

use std::collections::HashMap;
use std::sync::LazyLock;

use headway_model::application::Application;
use headway_model::application_set::ApplicationSet;
use headway_model::{Digest, Digester};
use jiff::Timestamp;
use regex::Regex;
use serde_json::json;

/// The digest of the spec and its time, then the digest of the parameters and theirs.
const STAMP: &str = "headway/now";

/// For one spec.
pub(crate) struct Clock {
    /// What `now` is in the generators.
    pub since: Timestamp,
    /// What it is in the template, for each set of parameters.
    first_seen: HashMap<String, Timestamp>,
    /// The digest of the spec, if its Applications are stamped.
    spec: Option<String>,
}

impl Clock {
    /// `stamps` are those of the Applications that exist, and None where there is no cluster to keep any.
    pub fn new(set: &ApplicationSet, stamps: Option<&[String]>, now: Timestamp) -> Self {
        let spec = stamps.filter(|_| set.spec.go_template == Some(true)).map(|_| json!(set.spec).to_string());
        let spec = spec.filter(|spec| reads_the_time(spec)).map(|spec| short(Digester::default().part(spec).finish()));
        let mut clock = Self { since: now, first_seen: HashMap::new(), spec };
        for stamp in stamps.unwrap_or_default() {
            if let [spec, since, parameters, time] = stamp.split(' ').collect::<Vec<_>>().as_slice()
                && clock.spec.as_deref() == Some(*spec)
                && let (Ok(since), Ok(time)) = (since.parse(), time.parse())
            {
                clock.since = clock.since.min(since);
                clock.first_seen.insert((*parameters).to_owned(), time);
            }
        }
        clock
    }

    pub fn first_seen(&self, parameters: Digest) -> Option<Timestamp> {
        self.first_seen.get(&short(parameters)).copied()
    }

    /// Forgets all others.
    pub fn keep(&mut self, times: impl Iterator<Item = (Digest, Timestamp)>) {
        self.first_seen = times.map(|(parameters, time)| (short(parameters), time)).collect();
    }

    pub fn stamp(&self, application: &mut Application, parameters: Digest, time: Timestamp) {
        if let Some(spec) = &self.spec {
            let stamp = format!("{spec} {} {} {time}", self.since, short(parameters));
            application.metadata.annotations.get_or_insert_default().insert(STAMP.to_owned(), stamp);
        }
    }
}

pub(crate) fn stamp_of(application: &Application) -> Option<String> {
    application.annotation(STAMP).map(str::to_owned)
}

/// `spec` is JSON, in which a line may begin after `\n`.
fn reads_the_time(spec: &str) -> bool {
    static CALL: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"\{\{(?:[^}]*(?:[ (|]|\\[nt]))?(?:now|ago)\b").ok());
    CALL.as_ref().is_some_and(|call| call.is_match(spec))
}

fn short(digest: Digest) -> String {
    digest.to_string().chars().take(16).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_call_reads_the_time() {
        let calls = ["{{now}}", "{{- now | date \"2006\" }}", "{{ date \"06\" (now) }}", "{{ .t|ago }}", "{{\nnow }}"];
        let others = ["now", "{{ .now }}", "{{ $now }}", "{{ .a }} now {{ .b }}", "{{ .chicago }}", "{{ nowhere }}"];
        for text in calls.into_iter().chain(others) {
            assert_eq!(reads_the_time(&json!(text).to_string()), calls.contains(&text), "{text}");
        }
    }
}
