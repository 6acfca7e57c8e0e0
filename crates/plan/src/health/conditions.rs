//! Health that can be read from a list of conditions.

use headway_model::application::HealthCode;
use serde_json::Value;

use super::freshness::is_behind;
use super::{Health, healthy, items, progressing, text};

/// A condition's type and status, and what they mean.
pub(super) type Rule = (&'static str, &'static str, HealthCode);

/// The verdict of the first rule that a condition of `holder` meets. `holder` is the status or a part of it. A
/// condition that is about an older spec says nothing, unless it says that work is still under way.
pub(super) fn first(object: &Value, holder: &Value, rules: &[Rule]) -> Option<Health> {
    rules.iter().find_map(|(name, status, code)| {
        let met = items(&holder["conditions"]).iter().find(|it| it["type"] == *name && it["status"] == *status);
        let met = met.filter(|met| *code == HealthCode::Progressing || !is_behind(object, met))?;
        let said = [&met["message"], &met["reason"]].into_iter().map(text).find(|said| !said.is_empty());
        let message = said.map_or_else(|| format!("{name} is {status}"), str::to_owned);
        Some(if *code == HealthCode::Healthy { healthy() } else { Health { code: code.clone(), message } })
    })
}

pub(super) fn current<'a>(object: &'a Value, holder: &'a Value) -> impl Iterator<Item = &'a Value> {
    items(&holder["conditions"]).iter().filter(|condition| !is_behind(object, condition))
}

/// For a kind whose controller always ends by setting one of these conditions.
pub(super) fn judge(object: &Value, rules: &[Rule]) -> Health {
    let status = &object["status"];
    first(object, status, rules).filter(|_| !is_behind(object, status)).unwrap_or_else(unreported)
}

pub(super) fn unreported() -> Health {
    progressing("Waiting for its controller to report on this spec")
}
