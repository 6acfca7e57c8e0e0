//! The generators against a server on loopback, which also stands for every public host.

mod access;
mod hosts;
mod lists;
mod plugin;

use std::collections::BTreeMap;

use headway_model::repository::Sensitive;
use headway_sandbox::artifacts::{ApiServer, Asked, Reply};
use serde_json::{from_value, json};
use tokio::sync::Notify;

use super::*;

const TOKEN: &str = "swordfish";
const SHA: &str = "0123456789abcdef0123456789abcdef01234567";
const PULLS: &str = "GET /api/v3/repos/acme/shop/pulls";

type Outcome = Result<Vec<Parameters>>;

struct World {
    server: ApiServer,
    hosted: Hosted,
    /// By `Kind namespace/name`.
    objects: BTreeMap<String, Stored>,
    options: Options,
    go_template: bool,
}

impl Objects for World {
    fn secret<'a>(&'a self, namespace: &'a str, name: &'a str) -> Reading<'a> {
        Box::pin(async move { Ok(self.objects.get(&format!("Secret {namespace}/{name}")).cloned()) })
    }

    fn config_map<'a>(&'a self, namespace: &'a str, name: &'a str) -> Reading<'a> {
        Box::pin(async move { Ok(self.objects.get(&format!("ConfigMap {namespace}/{name}")).cloned()) })
    }
}

impl World {
    async fn new() -> Self {
        let server = ApiServer::start().await.unwrap();
        let url = || server.url_of("");
        let defaults =
            Defaults { github: url(), gitlab: url(), bitbucket: url(), azure: url(), tokens: BTreeMap::new() };
        let hosted = Hosted { defaults, ..Hosted::default() };
        let mut world =
            Self { server, hosted, objects: BTreeMap::new(), options: Options::default(), go_template: true };
        world.put("Secret team/scm", &[("token", "swordfish\n"), ("other", "marlin"), ("empty", "")]);
        world
    }

    fn put(&mut self, name: &str, data: &[(&str, &str)]) {
        let data = data.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        self.objects.insert(name.to_owned(), Stored { labels: BTreeMap::new(), data });
    }

    fn answer(&self, request: &str, body: Value) {
        self.server.on(request, Reply::json(body));
    }

    fn api(&self) -> String {
        self.server.url_of("/")
    }

    fn caller(&self) -> Caller<'_> {
        static PROGRESS: Notify = Notify::const_new();
        let (go_template, options) = (self.go_template, &self.options);
        Caller {
            name: "previews",
            namespace: "team",
            control_namespace: "argocd",
            go_template,
            objects: self,
            options,
            progress: &PROGRESS,
        }
    }

    async fn repositories(&self, generator: Value) -> Outcome {
        sendable(self.hosted.scm_provider(&from_value(generator).unwrap(), &self.caller())).await
    }

    async fn pulls(&self, generator: Value) -> Outcome {
        sendable(self.hosted.pull_requests(&from_value(generator).unwrap(), &self.caller())).await
    }

    async fn plugin(&self, generator: Value) -> Outcome {
        sendable(self.hosted.plugin(&from_value(generator).unwrap(), &self.caller())).await
    }

    #[track_caller]
    fn requests<const N: usize>(&self) -> [Asked; N] {
        self.server.take_log().try_into().unwrap()
    }

    /// Every request since the last look had this header.
    #[track_caller]
    fn all_had(&self, header: &str, value: &str) {
        let log = self.server.take_log();
        assert!(
            !log.is_empty() && log.iter().all(|it| it.headers.get(header).is_some_and(|it| it == value)),
            "{log:#?}"
        );
    }
}

fn sendable<T: Send>(future: T) -> T {
    future
}

fn token() -> Value {
    json!({"secretName": "scm", "key": "token"})
}

fn github() -> Value {
    json!({"github": {"owner": "acme", "repo": "shop", "tokenRef": token()}})
}

fn pull(number: u64) -> Value {
    json!({
        "number": number, "title": format!("Change {number}"), "state": "open", "user": {"login": "dev"}, "labels": [],
        "head": {"ref": format!("topic-{number}"), "sha": SHA}, "base": {"ref": "main", "sha": SHA},
    })
}

fn page_of(numbers: impl IntoIterator<Item = u64>) -> Reply {
    Reply::json(numbers.into_iter().map(pull).collect())
}

/// One line for each set of parameters, with those named.
#[track_caller]
fn rows(outcome: Outcome, names: &[&str]) -> Vec<String> {
    let cell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    outcome
        .unwrap()
        .iter()
        .map(|row| names.iter().map(|name| cell(&row[*name])).collect::<Vec<_>>().join(" "))
        .collect()
}

#[track_caller]
fn says(outcome: Outcome, words: &str) -> HostedError {
    let error = outcome.unwrap_err();
    assert!(error.to_string().contains(words) && !error.to_string().contains(TOKEN), "{error}");
    error
}
