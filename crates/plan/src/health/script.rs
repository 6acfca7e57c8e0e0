//! Which script judges an object, and what its answer means.

use headway_model::GroupKind;
use headway_model::application::HealthCode;
use headway_model::settings::{HealthScript, ScriptSettings};
use serde_json::Value;

use super::{Health, is_being_deleted, progressing, unknown};
use crate::live::Facts;

const MAX_MESSAGE_CHARS: usize = 4096;

/// The script for a kind. Those of `argocd-cm` come before the folder's, and any before our own check.
pub fn find(kind: &GroupKind, configured: &ScriptSettings, folder: &ScriptSettings) -> Option<HealthScript> {
    configured.health(kind).or_else(|| folder.health(kind))
}

/// An object that is on its way out is Progressing, whatever a script would say.
pub fn applies_to(object: &Value) -> bool {
    !is_being_deleted(&object["metadata"])
}

/// Reads what a script returned. None where it chose to say nothing.
pub fn verdict(returned: &Value) -> Result<Option<Health>, String> {
    let fields = match returned {
        Value::Object(fields) => fields,
        Value::Null | Value::Array(_) => return Ok(None),
        _ => return Err("it must return a table with a status and a message".to_owned()),
    };
    // Go's JSON reader, and so Argo CD, ignores the case of a name.
    let field = |name: &str| {
        let any_case = || fields.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value);
        let value = fields.get(name).or_else(any_case);
        let text = value.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        text.unwrap_or_default().chars().take(MAX_MESSAGE_CHARS).collect::<String>()
    };
    Ok(Some(match HealthCode::from(field("status")) {
        HealthCode::Other(status) => failed(&format!(
            "{status:?} is an invalid health status; use Healthy, Suspended, Progressing, Missing, Degraded or Unknown"
        )),
        code => Health { code, message: field("message") },
    }))
}

/// Puts a script's [`verdict`] in place of our own. As in Argo CD, one that says nothing holds its wave, but does not
/// count towards the Application's health.
pub fn record(verdict: Result<Option<Health>, String>, facts: &mut Facts) {
    facts.directives.ignore_health |= verdict == Ok(None);
    let health = verdict.unwrap_or_else(|cause| Some(failed(&cause)));
    facts.health = health.or_else(|| Some(progressing("Waiting for the Lua health check to return a status")));
}

fn failed(cause: &str) -> Health {
    unknown(format!("The Lua health check failed: {cause}"))
}
