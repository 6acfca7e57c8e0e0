//! The plugin generator: one POST to the service that a ConfigMap describes.

use std::time::Duration;

use headway_model::application_set::PluginGenerator;
use headway_model::names::SETTINGS_SECRET;
use headway_model::repository::{Access, Sensitive};
use headway_source::Timing;
use headway_source::http::{Http, Method, Request};
use serde::Deserialize;
use serde_json::json;

use super::api::{Answer, Api, Login};
use super::connect::web_url;
use super::memory::Memory;
use super::references::Found;
use super::{Caller, HostedError, MAX_ITEMS, Parameters, Result, TIME_LIMIT};
use crate::parameters::flatten;

const USUAL_TIMEOUT: Duration = Duration::from_secs(30);
/// The input is copied into each set of parameters.
const MAX_COPIED_BYTES: usize = 64 << 20;

#[derive(Deserialize)]
struct Answered {
    output: Output,
}

#[derive(Deserialize)]
struct Output {
    /// It must be there, but may be null, which is how Go writes an empty list.
    #[serde(deserialize_with = "Option::deserialize")]
    parameters: Option<Vec<Parameters>>,
}

pub(super) async fn generate(
    generator: &PluginGenerator,
    caller: &Caller<'_>,
    memory: &Memory,
) -> Result<Vec<Parameters>> {
    let settings = caller.config_map(caller.control_namespace, &generator.config_map_ref.name).await?;
    let (root, limit) = (web_url(settings.required("baseUrl")?, "the plugin's baseUrl")?, timeout(&settings)?);
    let login = Some(Login::bearer(token(&settings, caller).await?));
    // Longer than `limit`, which bounds the whole call and names the setting when it ends.
    let http = Http::new(&Access::default(), Timing { silence: limit * 2, transfer: limit * 2, ..Timing::default() });
    let http = http.map_err(|error| HostedError::new(error.cause()))?;
    let (name, progress) = ("the plugin", caller.progress);
    let api = Api { name, http, root, headers: &[], login, is_insecure: false, memory, progress, on_denial: None };

    let given = generator.input.as_ref().and_then(|input| input.parameters.clone());
    let input = given.as_ref().map_or_else(|| json!({}), |parameters| json!({"parameters": parameters}));
    let body = json!({"applicationSetName": caller.name, "input": input}).to_string();
    let (url, input_bytes) = (api.url(&["api", "v1", "getparams.execute"], &[]), body.len());
    let request = Request::new(Method::POST, url.clone()).header("content-type", "application/json").body(body);
    let too_slow = || api.failure(&url, &format!("no answer came in {limit:?}; check it, or raise its requestTimeout"));
    let answer = tokio::time::timeout(limit, api.send(request, &url)).await.map_err(|_| too_slow())??;
    let answered = match answer {
        Answer::Body { json, .. } => serde_json::from_slice::<Answered>(&json).ok(),
        Answer::Unchanged(_) => None,
    };
    let malformed = || api.failure(&url, "its answer has no list of objects in output.parameters; mend the plugin");
    let objects = answered.ok_or_else(malformed)?.output.parameters.unwrap_or_default();
    if objects.len() > MAX_ITEMS.min(MAX_COPIED_BYTES / input_bytes) {
        return Err(api.failure(&url, "it gives too many sets of parameters; have it give fewer"));
    }

    let echo = json!({"input": {"parameters": given.unwrap_or_default()}});
    let complete = |mut parameters: Parameters| {
        if !caller.go_template {
            parameters = flatten(&parameters).into_iter().map(|(name, text)| (name, text.into())).collect();
        }
        parameters.insert("generator".to_owned(), echo.clone());
        parameters
    };
    Ok(objects.into_iter().map(complete).collect())
}

fn timeout(settings: &Found) -> Result<Duration> {
    match settings.get("requestTimeout").map(str::parse) {
        None | Some(Ok(0)) => Ok(USUAL_TIMEOUT),
        Some(Ok(seconds)) => Ok(Duration::from_secs(seconds).min(TIME_LIMIT)),
        Some(Err(_)) => Err(HostedError::new(format!(
            "the requestTimeout in {} is no number of seconds; write one such as \"60\"",
            settings.title
        ))),
    }
}

/// The error does not quote the reference, which may be the token itself.
async fn token(settings: &Found, caller: &Caller<'_>) -> Result<Sensitive> {
    let reference = settings.required("token")?.strip_prefix('$').ok_or_else(|| {
        HostedError::new(format!(
            "the token in {} refers to no Secret; write $KEY for a key of {SETTINGS_SECRET}, or $SECRET:KEY",
            settings.title
        ))
    })?;
    let (secret, key) = reference.split_once(':').unwrap_or((SETTINGS_SECRET, reference));
    caller.secret(caller.control_namespace, secret).await?.required(key).map(Sensitive::new)
}
