//! Whether all who follow one ref have seen the same commit, and what an Application tells other replicas of its pins.
//!
//! Those on different replicas, or with different credentials, hear of a commit at different times. An early step
//! that is done at the old commit says nothing about the new one.

use std::collections::HashMap;
use std::sync::Arc;

use headway_model::application::Application;
use headway_model::desired::{FurtherPin, Rendered};
use headway_model::names::annotation;
use headway_model::{Digest, normalize_repo_url, redact_repo_url};
use serde::{Deserialize, Serialize};

use crate::phrase::Phrase;
use crate::rollout::Gated;

/// Keeps the annotation small. An Application with more is ordered by these alone.
const MAX_FURTHER_PINS: usize = 64;

/// The commit that a generator read.
#[derive(Clone, Copy, Debug)]
pub struct Pin<'a> {
    pub repo_url: &'a str,
    pub revision: &'a str,
    pub commit: &'a str,
}

/// The repository is to be listed again, once for each of these.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{}",
    Gated::PinsDiffer.say(&[&first.0, revision, &redact_repo_url(repo_url), &first.1, &second.0, &second.1])
)]
pub struct Disagreement {
    pub repo_url: String,
    pub revision: String,
    /// Who, and at which pin.
    pub first: (String, String),
    pub second: (String, String),
}

/// The same for all spellings of a repository's URL, and free of credentials.
pub fn repository(url: &str) -> String {
    normalize_repo_url(&redact_repo_url(url.split('?').next().unwrap_or(url)).replacen("***@", "", 1))
}

/// Each pin, with what tells its subject from others at that URL and revision.
fn pins_of<'a>(app: &'a Application, rendered: &'a Rendered) -> impl Iterator<Item = (&'a str, Pin<'a>)> {
    let sources = app.spec.sources().iter().zip(&rendered.revisions).map(|(source, commit)| {
        let name = source.chart.as_deref().or(source.tag_prefix.as_deref()).unwrap_or_default();
        (name, Pin { repo_url: &source.repo_url, revision: source.target_revision(), commit })
    });
    let further = rendered.further_pins.iter();
    sources.chain(further.map(|it| (&*it.name, Pin { repo_url: &it.url, revision: &it.revision, commit: &it.pin })))
}

/// Each of `applications` comes with the name to call it by.
pub fn disagreement<'a>(
    generators: &[Pin<'a>],
    applications: impl IntoIterator<Item = (&'a str, &'a Application, &'a Rendered)>,
) -> Option<Disagreement> {
    let of_applications = (applications.into_iter())
        .flat_map(|(who, app, rendered)| pins_of(app, rendered).map(move |(name, pin)| (who, name, pin)));
    let mut seen = HashMap::new();
    for (who, name, pin) in generators.iter().map(|pin| ("the generator", "", *pin)).chain(of_applications) {
        let revision = if pin.revision.is_empty() { "HEAD" } else { pin.revision };
        let first = *seen.entry((repository(pin.repo_url), name, revision)).or_insert((who, pin.commit));
        if first.1 != pin.commit {
            return Some(Disagreement {
                repo_url: pin.repo_url.to_owned(),
                revision: revision.to_owned(),
                first: (first.0.to_owned(), first.1.to_owned()),
                second: (who.to_owned(), pin.commit.to_owned()),
            });
        }
    }
    None
}

/// The value of the annotation `headway/pins`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    digest: String,
    further: Vec<FurtherPin>,
}

/// Notes on the Application what it has been compared with. The status has the sources' own pins.
pub(crate) fn record(app: &mut Application, rendered: &Rendered) {
    let annotations = app.metadata.annotations.get_or_insert_default();
    annotations.insert(annotation::INPUTS.to_owned(), rendered.digest.to_string());
    let further: Vec<_> = rendered.further_pins.iter().take(MAX_FURTHER_PINS).cloned().collect();
    let record = (!further.is_empty()).then(|| Record { digest: rendered.pins.to_string(), further });
    match record.and_then(|record| serde_json::to_string(&record).ok()) {
        Some(text) => annotations.insert(annotation::PINS.to_owned(), text),
        None => annotations.remove(annotation::PINS),
    };
}

/// The render that the Application was last compared with, less its manifests: all that another replica knows of it.
pub fn recorded(app: &Application) -> Option<Rendered> {
    let digest = Digest::parse(app.annotation(annotation::INPUTS)?)?;
    let record: Record = serde_json::from_str(app.annotation(annotation::PINS).unwrap_or("{}")).unwrap_or_default();
    // Without further pins, only the revisions say whether anything has moved since the last sync.
    let of_last_sync = || Digest::parse(app.operation_state()?.operation.info(annotation::PINS)?);
    Some(Rendered {
        revisions: app.status.as_ref()?.sync.as_ref()?.revisions().to_vec(),
        source_types: Vec::new(),
        digest,
        pins: Digest::parse(&record.digest).or_else(of_last_sync).unwrap_or(digest),
        further_pins: record.further,
        manifests: Arc::new([]),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn app(source: Value, revision: &str, base: Option<&str>) -> (Application, Rendered) {
        let spec = json!({"project": "default", "destination": {}, "source": source});
        let status = json!({"sync": {"status": "Synced", "revision": revision}});
        let app = serde_json::from_value(json!({"metadata": {"name": "a"}, "spec": spec, "status": status})).unwrap();
        let further = base.map(|pin| FurtherPin {
            url: "https://git.example/base".to_owned(),
            name: String::new(),
            revision: "main".to_owned(),
            pin: pin.to_owned(),
        });
        let rendered = Rendered {
            revisions: vec![revision.to_owned()],
            source_types: Vec::new(),
            digest: Digest::of("inputs"),
            pins: Digest::of("pins"),
            further_pins: further.into_iter().collect(),
            manifests: Arc::new([]),
        };
        (app, rendered)
    }

    #[test]
    fn another_replica_reads_what_was_recorded() {
        let (mut app, rendered) = app(json!({"repoURL": "https://git.example/web"}), "r1", Some("b1"));
        assert_eq!(recorded(&app), None);
        record(&mut app, &rendered);
        assert_eq!(recorded(&app).as_ref(), Some(&rendered));
        record(&mut app, &Rendered { further_pins: Vec::new(), ..rendered });
        assert_eq!(app.annotation(annotation::PINS), None);
    }

    #[test]
    fn only_those_who_follow_the_same_thing_must_agree() {
        let web = |url: &str, more: Value| {
            let mut source = json!({"repoURL": url, "targetRevision": "1.x"});
            source.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
            source
        };
        let first = app(web("https://git.example/web", json!({})), "r1", Some("b1"));
        let base = json!({"repoURL": "https://me:secret@git.example/base.git", "targetRevision": "main"});
        let cases = [
            ("the same pins", app(web("https://git.example/web.git", json!({})), "r1", Some("b1")), false),
            ("another commit", app(web("https://git.example/web.git", json!({})), "r2", None), true),
            ("another base", app(web("https://git.example/web", json!({})), "r1", Some("b2")), true),
            ("a source that is the other's base", app(base, "b2", None), true),
            ("other tags", app(web("https://git.example/web", json!({"tagPrefix": "db/"})), "r2", None), false),
            ("another repository", app(web("https://git.example/db", json!({})), "r2", None), false),
        ];
        for (story, second, expected) in cases {
            let found = disagreement(&[], [("first", &first.0, &first.1), ("second", &second.0, &second.1)]);
            assert_eq!(found.is_some(), expected, "{story}");
            assert!(!found.is_some_and(|it| it.to_string().contains("secret")), "{story}");
        }
    }
}
