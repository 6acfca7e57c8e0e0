//! What a template's `github` section asks for, as the bodies of requests.

use serde_json::{Value, json};

use crate::service::failure::shorten;
use crate::service::fields::Fields;
use crate::service::web::{or, without_blanks};

const REPOSITORY: &str = "{{.app.spec.source.repoURL}}";
const REVISION: &str = "{{.app.status.operationState.syncResult.revision}}";
const MAX_DESCRIPTION_CHARS: usize = 140;
const MAX_TEXT_CHARS: usize = 65_535;

pub(in crate::service) struct Content {
    /// Its owner and its name.
    pub(super) repository: Option<(String, String)>,
    pub(super) revision: String,
    pub(super) status: Option<Value>,
    pub(super) deployment: Option<Deployment>,
    pub(super) comment: Option<Comment>,
    pub(super) check_run: Option<Value>,
    pub(super) dispatch: Option<Value>,
}

pub(super) struct Deployment {
    pub reference: String,
    pub environment: String,
    pub request: Value,
    pub status: Value,
}

pub(super) struct Comment {
    pub body: String,
    /// What marks a comment to replace. The body ends in it.
    pub marker: Option<String>,
}

impl Content {
    pub fn read(section: &mut Fields<'_>, message: &str) -> Self {
        let [repository, revision] =
            [("repoURLPath", REPOSITORY), ("revisionPath", REVISION)].map(|(name, default)| {
                let template = or(section.text(name), default.to_owned());
                section.expanded(name, &template).trim().to_owned()
            });
        // GitHub refuses a description with characters beyond the first plane of Unicode, such as most emoji.
        let description: String = message.chars().filter(|letter| letter.len_utf8() < 4).collect();
        let description = shorten(description.trim(), MAX_DESCRIPTION_CHARS);
        Self {
            repository: owner_and_name(&repository),
            status: section.section("status", |fields| status(fields, &description)),
            deployment: section.section("deployment", |fields| deployment(fields, &revision, &description)),
            comment: section.section("pullRequestComment", comment),
            check_run: section.section("checkRun", |fields| check_run(fields, &revision)),
            dispatch: section.section("repositoryDispatch", dispatch),
            revision,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        let bodies = [&self.status, &self.check_run, &self.dispatch];
        bodies.iter().all(|body| body.is_none()) && self.deployment.is_none() && self.comment.is_none()
    }
}

fn status(fields: &mut Fields<'_>, description: &str) -> Value {
    without_blanks(json!({
        "state": fields.word("state"),
        "context": fields.word("label"),
        "target_url": fields.word("targetURL"),
        "description": description,
    }))
}

fn deployment(fields: &mut Fields<'_>, revision: &str, description: &str) -> Deployment {
    let reference = or(fields.word("reference"), revision.to_owned());
    let environment = or(fields.word("environment"), "production".to_owned());
    let request = without_blanks(json!({
        "ref": reference,
        "environment": environment,
        "required_contexts": fields.texts("requiredContexts"),
        "auto_merge": fields.flag("autoMerge").unwrap_or(true),
        "transient_environment": fields.flag("transientEnvironment").unwrap_or(false),
    }));
    let status = without_blanks(json!({
        "state": fields.word("state"),
        "environment": environment,
        "environment_url": fields.word("environmentURL"),
        "log_url": fields.word("logURL"),
        "description": description,
    }));
    Deployment { reference, environment, request, status }
}

fn comment(fields: &mut Fields<'_>) -> Comment {
    let tag = fields.word("commentTag");
    let marker = (!tag.is_empty()).then(|| format!("<!-- argocd-notifications {tag} -->"));
    let end = marker.as_ref().map(|marker| format!("\n{marker}")).unwrap_or_default();
    let text = shorten(&fields.template("content"), MAX_TEXT_CHARS.saturating_sub(end.len()));
    Comment { body: format!("{text}{end}"), marker }
}

fn check_run(fields: &mut Fields<'_>, revision: &str) -> Value {
    let output = fields.section("output", |output| {
        let [summary, text] = ["summary", "text"].map(|name| shorten(&output.template(name), MAX_TEXT_CHARS));
        json!({"title": output.word("title"), "summary": summary, "text": text})
    });
    let (status, conclusion) = (fields.word("status"), fields.word("conclusion"));
    let status = if conclusion.is_empty() { status } else { or(status, "completed".to_owned()) };
    without_blanks(json!({
        "name": fields.word("name"),
        "head_sha": revision,
        "external_id": "argocd-notifications",
        "details_url": fields.word("details_url"),
        "status": status,
        "conclusion": conclusion,
        "started_at": fields.word("started_at"),
        "completed_at": fields.word("completed_at"),
        "output": output,
    }))
}

fn dispatch(fields: &mut Fields<'_>) -> Value {
    without_blanks(json!({"event_type": fields.word("event_type"), "client_payload": fields.json("client_payload")}))
}

/// From a URL of any scheme, `user@host:owner/name` or a bare `owner/name`.
fn owner_and_name(url: &str) -> Option<(String, String)> {
    let path = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?.1,
        None => url.split_once(':').map_or(url, |(_, path)| path),
    };
    let mut names = path.split('/').filter(|name| !name.is_empty());
    let (owner, name) = (names.next()?, names.next()?);
    let name = name.strip_suffix(".git").unwrap_or(name);
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    let is_name = |name: &str| name.chars().all(is_allowed) && !name.trim_matches('.').is_empty();
    (is_name(owner) && is_name(name)).then(|| (owner.to_owned(), name.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_repository_is_found_in_every_spelling_of_its_url() {
        let spellings = [
            "https://git.test/Team/app.git",
            "https://me:secret@git.test:8443/Team/app/",
            "git@git.test:Team/app.git",
            "ssh://git@git.test:22/Team/app",
            "Team/app",
        ];
        for url in spellings {
            assert_eq!(owner_and_name(url), Some(("Team".into(), "app".into())), "{url}");
        }
        for url in ["", "<no value>", "https://charts.test/stable", "https://git.test/../app", "a/b?c"] {
            assert_eq!(owner_and_name(url), None, "{url}");
        }
    }
}
