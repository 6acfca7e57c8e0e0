//! Any HTTP request that a template describes.

use std::time::Duration;

use headway_model::repository::Sensitive;
use headway_source::Timing;
use headway_source::http::{Method, Request, basic};
use url::Url;

use super::fields::Fields;
use super::{Failure, Retry, Sender, web};

/// The pauses between the tries of one delivery add up to no more. The caller's own retries go on from there.
const MAX_WAITING: Duration = Duration::from_mins(1);
const MAX_RETRIES: u32 = 10;

pub(super) struct Settings {
    url: Url,
    headers: Vec<(String, Sensitive)>,
    insecure: bool,
    retries: u32,
    pauses: Timing,
}

impl Settings {
    pub fn read(fields: &mut Fields<'_>) -> Option<Self> {
        let mut headers = fields.sections("headers", |header| (header.text("name"), header.secret("value")));
        let login = fields.section("basicAuth", |login| basic(&login.text("username"), &login.text("password")));
        headers.extend(login.map(|login| ("authorization".to_owned(), Sensitive::new(login))));
        let retries = fields.number::<i64>("retryMax").filter(|retries| *retries != 0);
        let [first, longest] =
            ["retryWaitMin", "retryWaitMax"].map(|name| fields.duration(name).filter(|pause| !pause.is_zero()));
        // Unless they are asked for, retries are left to the caller, which holds up nothing while it waits.
        let retries = retries.or(first.or(longest).map(|_| 3)).unwrap_or(0);
        Some(Self {
            headers,
            insecure: fields.insecure(),
            retries: u32::try_from(retries.min(MAX_RETRIES.into())).unwrap_or(0),
            pauses: Timing {
                first_retry: first.unwrap_or(Duration::from_secs(1)),
                longest_retry: longest.unwrap_or(Duration::from_secs(5)),
                ..Timing::default()
            },
            url: fields.required("url", Fields::url)?,
        })
    }
}

pub(super) struct Content {
    method: Method,
    path: String,
    body: String,
}

impl Content {
    /// Without an entry for the service `name`, the message is the body of a GET.
    pub fn read(template: &mut Fields<'_>, name: &str) -> Self {
        let entry = template.section("webhook", |entries| {
            // Unlike the names of fields, those of services differ by case.
            entries.names().iter().find(|key| *key == name).and_then(|name| entries.section(name, Self::read_entry))
        });
        let plain = || Self { method: Method::GET, path: String::new(), body: template.template("message") };
        entry.flatten().unwrap_or_else(plain)
    }

    pub fn read_entry(entry: &mut Fields<'_>) -> Self {
        let method = entry.parsed("method", "an HTTP method", |method| method.to_uppercase().parse().ok());
        Self { method: method.unwrap_or(Method::GET), path: entry.template("path"), body: entry.template("body") }
    }
}

pub(super) async fn send(sender: &Sender, settings: &Settings, content: &Content) -> Result<(), Failure> {
    let (mut failures, mut waited) = (0, Duration::ZERO);
    loop {
        let Err(failure) = try_once(sender, settings, content).await else { return Ok(()) };
        failures += 1;
        let pause = match failure.retry {
            Retry::Never => return Err(failure),
            Retry::Soon => settings.pauses.back_off(failures),
            Retry::After(pause) => pause,
        };
        waited = waited.saturating_add(pause);
        if failures > settings.retries || waited > MAX_WAITING {
            return Err(failure);
        }
        tokio::time::sleep(pause).await;
    }
}

async fn try_once(sender: &Sender, settings: &Settings, content: &Content) -> Result<(), Failure> {
    let url = address(&settings.url, &content.path)?;
    let mut request = Request::new(content.method.clone(), url.clone());
    let is_get = content.method == Method::GET;
    if !is_get {
        // An empty body would go without a length, which some servers refuse.
        request = request.whole().header("content-length", &content.body.len().to_string());
    }
    for (name, value) in &settings.headers {
        // The length is never the user's to state, and a secret often ends in a line break.
        if !name.eq_ignore_ascii_case("content-length") {
            request = request.header(name, value.expose().trim());
        }
    }
    let response = sender.request(&url, settings.insecure, request.body(content.body.clone())).await?;
    // Jenkins and Apps Script do the work and then point at its result.
    let is_done = response.status().is_success() || !is_get && matches!(response.status().as_u16(), 302 | 303);
    // The body is not quoted: servers echo paths, and the path may be the secret.
    if is_done { Ok(()) } else { Err(web::refusal(&response)) }
}

/// The path is appended as text, for it may bring a query.
fn address(base: &Url, path: &str) -> Result<Url, Failure> {
    if path.is_empty() {
        return Ok(base.clone());
    }
    let url = format!("{}/{}", base.as_str().trim_end_matches('/'), path.trim_start_matches('/'));
    Url::parse(&url).map_err(|_| Failure::lasting("the service's `url` and the template's `path` make no URL"))
}
