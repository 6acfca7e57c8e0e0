//! Commit statuses, deployments, comments, check runs and dispatches, as a GitHub App.

mod content;

use std::time::Duration;

use headway_model::repository::{GitHubApp, Sensitive};
use headway_source::http::Method;
use headway_source::{AppTokens, Installed, jwt};
use serde_json::{Value, json};
use url::Url;

pub(super) use self::content::Content;
use self::content::{Comment, Deployment};
use super::fields::Fields;
use super::web::{self, Call, below};
use super::{Failure, Retry, Sender};

const PAGE_SIZE: usize = 50;
const MAX_PAGES: usize = 20;
/// The errors of a login name the fields of a repository's Secret.
const OWN_NAMES: [(&str, &str); 5] = [
    ("githubAppID", "appID"),
    ("githubAppPrivateKey", "privateKey"),
    ("githubAppInstallationID", "installationID"),
    ("githubAppEnterpriseBaseUrl", "enterpriseBaseURL"),
    ("in the repository's Secret, or add a Secret that matches its URL", "of the service"),
];

pub(super) struct Settings {
    api: Url,
    app: GitHubApp,
    insecure: bool,
}

impl Settings {
    pub fn read(fields: &mut Fields<'_>) -> Option<Self> {
        let mut api = fields.url_or("enterpriseBaseURL", "https://api.github.com")?;
        if api.path() == "/" && !api.host_str().is_some_and(|host| host.starts_with("api.")) {
            api.set_path("/api/v3");
        }
        let app = GitHubApp {
            id: fields.token("appID")?.expose().to_owned(),
            installation_id: fields.number::<u64>("installationID").unwrap_or(0).to_string(),
            private_key: fields.token("privateKey")?,
            enterprise_base_url: api.to_string(),
        };
        if jwt::sign(app.private_key.expose(), &[], &Value::Null).is_none() {
            fields.refuse("privateKey", "must be an RSA key in PEM form without a passphrase");
        }
        Some(Self { api, app, insecure: fields.insecure() })
    }
}

pub(super) async fn send(sender: &Sender, settings: &Settings, content: &Content) -> Result<(), Failure> {
    if content.is_empty() {
        return Err(Failure::lasting("the template's `github` section asks for nothing; give it a `status`"));
    }
    let Some((owner, name)) = &content.repository else {
        return Err(Failure::lasting("`github.repoURLPath` names no repository; an app with `sources` must set it"));
    };
    let access = sender.access(settings.api.host_str().unwrap_or_default(), settings.insecure);
    let installed = Installed { app: &settings.app, access: &access, on: Some(format!("repos/{owner}/{name}")) };
    let tokens = sender.github_tokens.get_or_init(|| AppTokens::new(web::timing()));
    let token = tokens.get(&installed).await.map_err(|cause| {
        let cause = OWN_NAMES.iter().fold(cause, |cause, (theirs, ours)| cause.replace(theirs, ours));
        Failure::passing(format!("cannot log in as the GitHub App: {cause}"))
    })?;
    let root = below(&settings.api, &["repos", owner, name]);
    Repository { sender, insecure: settings.insecure, root, token, tokens, installed }.tell(content).await
}

struct Repository<'a> {
    sender: &'a Sender,
    insecure: bool,
    root: Url,
    token: Sensitive,
    tokens: &'a AppTokens,
    installed: Installed<'a>,
}

impl Repository<'_> {
    async fn tell(&self, content: &Content) -> Result<(), Failure> {
        if let Some(status) = &content.status {
            match self.post(&["statuses", revision(content)?], status).await {
                // A commit takes 1,000 statuses for one context, and no remedy exists.
                Err(failure) if failure.message.contains("maximum number of statuses") => {}
                outcome => drop(outcome?),
            }
        }
        if let Some(deployment) = &content.deployment {
            self.deploy(deployment, &content.revision).await?;
        }
        if let Some(comment) = &content.comment {
            for pull_request in self.list(&["commits", revision(content)?, "pulls"], 1).await? {
                self.comment(&pull_request["number"].to_string(), comment).await?;
            }
        }
        if let Some(check_run) = &content.check_run {
            self.post(&["check-runs"], check_run).await?;
        }
        if let Some(dispatch) = &content.dispatch {
            self.post(&["dispatches"], dispatch).await?;
        }
        Ok(())
    }

    async fn deploy(&self, deployment: &Deployment, revision: &str) -> Result<(), Failure> {
        let mut url = below(&self.root, &["deployments"]);
        url.query_pairs_mut()
            .append_pair("ref", &deployment.reference)
            .append_pair("environment", &deployment.environment);
        if deployment.reference != revision {
            // A branch has had a deployment for each of its commits.
            url.query_pairs_mut().append_pair("sha", revision);
        }
        let existing = self.call(Call::get(url)).await?[0]["id"].as_u64();
        let id = match existing {
            Some(id) => id,
            None => self.post(&["deployments"], &deployment.request).await?["id"].as_u64().ok_or_else(|| {
                Failure::lasting("GitHub merged the default branch instead of deploying; set `autoMerge: false`")
            })?,
        };
        self.post(&["deployments", &id.to_string(), "statuses"], &deployment.status).await.map(drop)
    }

    async fn comment(&self, number: &str, comment: &Comment) -> Result<(), Failure> {
        let (path, body) = (["issues", number, "comments"], json!({"body": comment.body}));
        let Some(marker) = &comment.marker else { return self.post(&path, &body).await.map(drop) };
        for page in 1..=MAX_PAGES {
            let comments = self.list(&path, page).await?;
            // A person who quotes the comment copies its marker.
            let is_ours = |found: &&Value| {
                found["user"]["type"] != "User" && found["body"].as_str().is_some_and(|text| text.contains(marker))
            };
            if let Some(found) = comments.iter().find(is_ours) {
                let url = below(&self.root, &["issues", "comments", &found["id"].to_string()]);
                let edit = Call::with_body(Method::PATCH, url, "application/json", body.to_string());
                return self.call(edit).await.map(drop);
            }
            if comments.len() < PAGE_SIZE {
                break;
            }
        }
        self.post(&path, &body).await.map(drop)
    }

    async fn list(&self, path: &[&str], page: usize) -> Result<Vec<Value>, Failure> {
        let mut url = below(&self.root, path);
        url.set_query(Some(&format!("per_page={PAGE_SIZE}&page={page}")));
        match self.call(Call::get(url)).await? {
            Value::Array(items) => Ok(items),
            _ => Err(Failure::passing("GitHub's answer is not the list that was expected")),
        }
    }

    async fn post(&self, path: &[&str], body: &Value) -> Result<Value, Failure> {
        self.call(Call::post(below(&self.root, path), body)).await
    }

    async fn call(&self, call: Call) -> Result<Value, Failure> {
        let call = call.bearer(&self.token).header("accept", "application/vnd.github+json");
        let reply = call.send(self.sender, self.insecure).await?;
        let Some(mut failure) = reply.refusal else { return Ok(reply.json) };
        if reply.status == 401 {
            // The token may have been revoked, and the next one will do.
            self.tokens.doubt(&self.installed, Duration::ZERO);
            failure.retry = Retry::Soon;
        } else if reply.text.contains("secondary rate limit") && !matches!(failure.retry, Retry::After(_)) {
            failure.retry = Retry::after_seconds(60);
        }
        Err(failure)
    }
}

fn revision(content: &Content) -> Result<&str, Failure> {
    if matches!(content.revision.as_str(), "" | "<no value>") {
        return Err(Failure::lasting("`github.revisionPath` names no commit; an app with `sources` must set it"));
    }
    Ok(&content.revision)
}
