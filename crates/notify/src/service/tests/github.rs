use std::time::Duration;

use headway_sandbox::RsaKey;
use serde_json::{Value, json};

use super::stand_in::{Answer, Seen, StandIn, answer, answer_with};
use super::{COMMIT, Client, assert_fails};
use crate::service::Retry;

const LOGIN: &str = "POST /api/v3/app/installations/56/access_tokens";

/// The App 12 in its installation 56, on the repository `team/apps` with the pull request 7.
struct GitHub {
    key: RsaKey,
    token: u32,
    deployments: Vec<Value>,
    comments: Vec<Value>,
}

impl GitHub {
    fn respond(&mut self, seen: &Seen) -> Answer {
        let bearer = seen.header("authorization").strip_prefix("Bearer ").unwrap_or("");
        let is_app = self.key.open(bearer).is_some_and(|(_, claims)| claims["iss"] == "12");
        if is_app && seen.line == LOGIN {
            self.token += 1;
            return answer(
                201,
                json!({"token": format!("s3cret{}", self.token), "expires_at": "2100-01-01T00:00:00Z"}),
            );
        }
        if is_app && seen.line == "GET /api/v3/repos/team/apps/installation" {
            return answer(200, json!({"id": 56}));
        }
        if bearer != format!("s3cret{}", self.token) || seen.header("user-agent").is_empty() {
            return answer(401, json!({"message": "Bad credentials"}));
        }
        let line = seen.line.replace("/api/v3/repos/team/apps/", "").replace(COMMIT, "SHA");
        let (call, query) = line.split_once('?').unwrap_or((&line, ""));
        let body = seen.json();
        match call {
            "POST statuses/SHA" => self.status(&body),
            "GET deployments" => {
                let is_asked = |one: &&Value| query.contains(one["environment"].as_str().unwrap());
                answer(200, json!(self.deployments.iter().filter(is_asked).collect::<Vec<_>>()))
            }
            "POST deployments" if body["ref"] == "behind" => answer(202, json!({"message": "Auto-merged"})),
            "POST deployments" => {
                self.deployments.push(json!({"id": 3, "environment": body["environment"]}));
                answer(201, json!({"id": 3}))
            }
            "GET commits/SHA/pulls" => answer(200, json!([{"number": 7}])),
            "GET issues/7/comments" => {
                let page: usize = query.strip_prefix("per_page=50&page=").unwrap().parse().unwrap();
                answer(200, json!(self.comments.iter().skip((page - 1) * 50).take(50).collect::<Vec<_>>()))
            }
            "POST issues/7/comments" => {
                self.comments.push(json!({"id": 900, "body": body["body"], "user": {"type": "Bot"}}));
                answer(201, "{}")
            }
            "POST deployments/3/statuses" | "POST check-runs" => answer(201, "{}"),
            "PATCH issues/comments/900" => answer(200, "{}"),
            "POST dispatches" => answer(204, ""),
            _ => answer(404, json!({"message": "Not Found"})),
        }
    }

    /// Some contexts ask for trouble.
    fn status(&mut self, body: &Value) -> Answer {
        let invalid = |why: &str| answer(422, json!({"message": "Validation Failed", "errors": [{"message": why}]}));
        let is_state = matches!(body["state"].as_str(), Some("error" | "failure" | "pending" | "success"));
        match body["context"].as_str().unwrap_or("default") {
            _ if !is_state => invalid("state is not included in the list"),
            _ if body["description"].as_str().unwrap_or("").chars().count() > 140 => invalid("description is too long"),
            "full" => invalid("This SHA and context has reached the maximum number of statuses."),
            "spent" => answer_with(403, &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "9999999999")], "{}"),
            "hasty" => answer(403, json!({"message": "You have exceeded a secondary rate limit."})),
            "forbidden" => answer(403, json!({"message": "Resource not accessible by integration"})),
            "revoke" => {
                self.token += 1;
                answer(201, "{}")
            }
            _ => answer(201, "{}"),
        }
    }
}

async fn start() -> (StandIn, Value) {
    let key = RsaKey::generate().unwrap();
    let pem = key.pkcs1.clone();
    let quoting = json!({"id": 1, "body": "> <!-- argocd-notifications cd/web -->", "user": {"type": "User"}});
    let mut github = GitHub { key, token: 0, deployments: Vec::new(), comments: vec![quoting; 60] };
    let server = StandIn::start(move |seen| github.respond(seen)).await;
    let url = format!("{}/api/v3", server.url);
    (server, json!({"appID": 12, "installationID": "56", "privateKey": pem, "enterpriseBaseURL": url}))
}

fn status(label: &str) -> Value {
    json!({"message": "é".repeat(200), "github": {"status": {"state": "success", "label": label}}})
}

#[tokio::test]
async fn one_login_serves_all_that_a_template_asks_for_and_a_repeat_adds_no_comment() {
    let (server, config) = start().await;
    let client = Client::new("github", config);
    let section = json!({
        "status": {"state": "success", "label": "cd/{{.name}}", "targetURL": "https://cd.test"},
        "deployment": {"state": "success", "environment": "prod", "requiredContexts": [], "autoMerge": false},
        "pullRequestComment": {"content": "{{.name}} is up", "commentTag": "cd/{{.name}}"},
        "checkRun": {"name": "cd", "conclusion": "success", "output": {"title": "t", "summary": "{{.name}}"}},
        "repositoryDispatch": {"event_type": "deployed", "client_payload": r#"{"app": "{{.name}}"}"#},
    });
    let template = json!({"message": "🚀 up\n", "github": section});
    client.send(&template, "").await.unwrap();
    let bodies: Vec<_> = server.take().iter().map(Seen::json).filter(Value::is_object).collect();
    let expected = [
        json!({"state": "success", "context": "cd/web", "target_url": "https://cd.test", "description": "up"}),
        json!({"ref": COMMIT, "environment": "prod", "required_contexts": [], "auto_merge": false, "transient_environment": false}),
        json!({"state": "success", "environment": "prod", "description": "up"}),
        json!({"body": "web is up\n<!-- argocd-notifications cd/web -->"}),
        json!({
            "name": "cd", "head_sha": COMMIT, "external_id": "argocd-notifications", "status": "completed",
            "conclusion": "success", "output": {"title": "t", "summary": "web", "text": ""},
        }),
        json!({"event_type": "deployed", "client_payload": {"app": "web"}}),
    ];
    assert_eq!(bodies, expected);

    client.send(&template, "").await.unwrap();
    let lines = server.lines().into_iter().filter(|line| !line.starts_with("GET"));
    let writes: Vec<_> =
        lines.map(|line| line.replace("/api/v3/repos/team/apps/", "").replace(COMMIT, "SHA")).collect();
    let expected = [
        "POST statuses/SHA",
        "POST deployments/3/statuses",
        "PATCH issues/comments/900",
        "POST check-runs",
        "POST dispatches",
    ];
    assert_eq!(writes, expected);
}

#[tokio::test]
async fn refusals_are_told_apart_and_a_revoked_token_is_replaced() {
    let (server, mut config) = start().await;
    config["enterpriseBaseURL"] = json!(server.url);
    config["installationID"] = Value::Null;
    let client = Client::new("github", config.clone());
    client.send(&status("full"), "").await.unwrap();
    assert_fails(client.send(&status("spent"), "").await, Retry::After(Duration::from_hours(1)), "403");
    assert_fails(client.send(&status("hasty"), "").await, Retry::After(Duration::from_mins(1)), "rate limit");
    assert_fails(client.send(&status("forbidden"), "").await, Retry::Never, "not accessible");
    let faults = [
        (json!({"status": {"state": "fine"}}), "state is not included"),
        (json!({"deployment": {"state": "success", "reference": "behind"}}), "autoMerge: false"),
        (json!({"status": {}, "revisionPath": "<no value>"}), "revisionPath"),
        (json!({"status": {}, "revisionPath": "../dispatches"}), "404"),
        (json!({"status": {}, "repoURLPath": "https://s3cret@charts.test/stable"}), "repoURLPath"),
        (json!({}), "asks for nothing"),
    ];
    for (section, words) in faults {
        assert_fails(client.send(&json!({"github": section}), "").await, Retry::Never, words);
    }

    client.send(&status("revoke"), "").await.unwrap();
    assert_fails(client.send(&status("cd"), "").await, Retry::Soon, "Bad credentials");
    client.send(&status("cd"), "").await.unwrap();
    assert_eq!(server.lines().iter().filter(|line| *line == LOGIN).count(), 2);

    config["appID"] = json!(13);
    assert_fails(Client::new("github", config).send(&status("cd"), "").await, Retry::Soon, "check appID, privateKey");
}
