//! Logs in as a GitHub App: a JWT that its key has signed buys a token for one installation, good for an hour.

use std::sync::Arc;
use std::time::Duration;

use headway_model::repository::{Access, GitHubApp, Sensitive};
use headway_model::{Digest, Digester};
use jiff::Timestamp;
use quick_cache::sync::Cache;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::sync::Mutex;
use tokio::time::Instant;
use url::Url;

use crate::http::{Http, HttpError, Method, Request};
use crate::{Remote, Timing, jwt};

const PUBLIC_API: &str = "https://api.github.com";
const MAX_ANSWER_BYTES: u64 = 4 << 20;
/// A token is not used for its last minutes, which a fetch or a wrong clock might overrun.
const MARGIN_SECONDS: i64 = 5 * 60;

/// A GitHub App, and where it is installed.
pub struct Installed<'a> {
    pub app: &'a GitHubApp,
    pub access: &'a Access,
    /// Such as `orgs/NAME` or `repos/OWNER/NAME`. It finds the installation where the App's Secret names none.
    pub on: Option<String>,
}

impl<'a> Installed<'a> {
    pub(super) fn on_repository(app: &'a GitHubApp, remote: &'a Remote) -> Self {
        Self { app, access: remote.access(), on: owner_and_name(&remote.address()).map(|name| format!("repos/{name}")) }
    }
}

/// The tokens of GitHub Apps, each kept until it is about to expire.
pub struct AppTokens {
    /// The lock lets the repositories of one installation share one request.
    slots: Cache<Digest, Arc<Mutex<Option<Attempt>>>>,
    timing: Timing,
}

struct Attempt {
    ended: Instant,
    outcome: Result<Token, String>,
}

struct Token {
    text: Sensitive,
    expires: Timestamp,
}

impl AppTokens {
    pub fn new(timing: Timing) -> Self {
        Self { slots: Cache::new(1024), timing }
    }

    /// An error is a cause with its remedy.
    pub async fn get(&self, installed: &Installed<'_>) -> Result<Sensitive, String> {
        let asked = Instant::now();
        let slot = self.slot(installed);
        let mut slot = slot.lock().await;
        let still_holds = |attempt: &Attempt| match &attempt.outcome {
            _ if attempt.ended > asked => true,
            Ok(token) => token.expires.as_second() - Timestamp::now().as_second() > MARGIN_SECONDS,
            Err(_) => false,
        };
        slot.take_if(|attempt| !still_holds(attempt));
        let attempt = match &mut *slot {
            Some(attempt) => attempt,
            empty => empty.insert(Attempt { outcome: self.buy(installed).await, ended: Instant::now() }),
        };
        attempt.outcome.as_ref().map(|token| token.text.clone()).map_err(String::clone)
    }

    /// The server has refused the token. It may have been revoked, so one that is not new is given up.
    pub fn doubt(&self, installed: &Installed<'_>, age: Duration) {
        if let Ok(mut slot) = self.slot(installed).try_lock() {
            slot.take_if(|attempt| attempt.ended.elapsed() >= age);
        }
    }

    fn slot(&self, Installed { app, on, .. }: &Installed<'_>) -> Arc<Mutex<Option<Attempt>>> {
        // The lookup asks about one repository, and its failure must not fail the owner's others.
        let on = on.as_deref().filter(|_| is_looked_up(app)).unwrap_or_default();
        let parts = [&app.enterprise_base_url, &app.id, &app.installation_id, app.private_key.expose(), on];
        let key = parts.into_iter().fold(Digester::default(), Digester::part).finish();
        let Ok(slot) = self.slots.get_or_insert_with(&key, || Ok::<_, std::convert::Infallible>(Arc::default()));
        slot
    }

    async fn buy(&self, Installed { app, access, on }: &Installed<'_>) -> Result<Token, String> {
        #[derive(Deserialize)]
        struct Installation {
            id: u64,
        }
        #[derive(Deserialize)]
        struct Granted {
            token: String,
            expires_at: Timestamp,
        }
        let api = Api {
            http: Http::new(access, self.timing).map_err(|error| error.to_string())?,
            root: if app.enterprise_base_url.is_empty() { PUBLIC_API } else { &app.enterprise_base_url },
            jwt: proof(app, Timestamp::now())?,
        };
        let installation = if is_looked_up(app) {
            let on = on.as_deref().ok_or("the URL names no owner and repository")?;
            api.call::<Installation>(Method::GET, &format!("{on}/installation")).await?.id
        } else {
            app.installation_id.parse().map_err(|_| "githubAppInstallationID is not a number")?
        };
        let granted: Granted =
            api.call(Method::POST, &format!("app/installations/{installation}/access_tokens")).await?;
        Ok(Token { text: Sensitive::new(granted.token), expires: granted.expires_at })
    }
}

struct Api<'a> {
    http: Http,
    root: &'a str,
    jwt: String,
}

impl Api<'_> {
    async fn call<T: DeserializeOwned>(&self, method: Method, path: &str) -> Result<T, String> {
        let url = Url::parse(&format!("{}/{path}", self.root.trim_end_matches('/')));
        let request = Request::new(method, url.map_err(|_| "githubAppEnterpriseBaseUrl is not a URL")?)
            .header("accept", "application/vnd.github+json")
            .header("authorization", &format!("Bearer {}", self.jwt));
        let answer = async { self.http.send(request).await?.success()?.json(MAX_ANSWER_BYTES).await };
        answer.await.map_err(|error| match error {
            HttpError::Status(status) if status == 401 => {
                "GitHub does not accept its key; check githubAppID, githubAppPrivateKey and this machine's clock".into()
            }
            HttpError::Status(status) if status == 404 => {
                "GitHub knows no such installation; install the App on the repository, or correct \
                 githubAppInstallationID or githubAppEnterpriseBaseUrl"
                    .into()
            }
            error => error.to_string(),
        })
    }
}

fn is_looked_up(app: &GitHubApp) -> bool {
    matches!(app.installation_id.as_str(), "" | "0")
}

fn owner_and_name(url: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    let mut names = url.path_segments()?.rev().filter(|name| !name.is_empty());
    let (name, owner) = (names.next()?, names.next()?);
    Some(format!("{owner}/{}", name.strip_suffix(".git").unwrap_or(name)))
}

fn proof(app: &GitHubApp, now: Timestamp) -> Result<String, &'static str> {
    // GitHub allows ten minutes, and none of them in its future.
    let claims = json!({"iss": app.id, "iat": now.as_second() - 60, "exp": now.as_second() + 8 * 60});
    jwt::sign(app.private_key.expose(), &[], &claims)
        .ok_or("githubAppPrivateKey is not an RSA key in PEM form without a passphrase")
}
