//! Actions on live objects: which an object offers, and which operations one of them comes to.
//!
//! Scripts run elsewhere. This says which to run, and reads what they return.

mod built_in;
mod operations;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use headway_model::GroupKind;
use headway_model::settings::ScriptSettings;
use serde_json::Value;

pub use built_in::{offered, run};
pub use operations::{Operation, operations};

pub type Parameters = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Action {
    pub name: String,
    /// It makes no sense in the object's present state. This is advice, and does not stop it from being run.
    pub disabled: bool,
    pub display_name: String,
    pub icon_class: String,
    /// The names of the parameters that it takes.
    pub parameters: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider<'a> {
    Script(&'a str),
    /// [`offered`] and [`run`].
    BuiltIn,
}

/// The scripts of `argocd-cm`, and those of the folder, which stand in for our own actions.
#[derive(Clone, Copy)]
pub struct Catalogue<'a> {
    pub configured: &'a ScriptSettings,
    pub folder: &'a ScriptSettings,
}

impl<'a> Catalogue<'a> {
    /// Who says which actions there are. Where two name the same action, the first counts.
    pub fn discoverers(self, kind: &GroupKind) -> Result<Vec<Provider<'a>>, String> {
        let configured = self.configured.actions(kind)?;
        let own = configured.and_then(|actions| actions.discovery.as_deref()).map(Provider::Script);
        let standard = self.folder.actions(kind)?.and_then(|actions| actions.discovery.as_deref());
        let standard = Some(standard.map_or(Provider::BuiltIn, Provider::Script));
        Ok(own.into_iter().chain(standard.filter(|_| configured.is_none_or(|it| it.merges_built_in))).collect())
    }

    pub fn provider(self, kind: &GroupKind, action: &str) -> Result<Provider<'a>, String> {
        let mut scripts = [self.configured.actions(kind)?, self.folder.actions(kind)?].into_iter().flatten();
        let script = scripts.find_map(|actions| actions.by_name.get(action));
        Ok(script.map_or(Provider::BuiltIn, |source| Provider::Script(source)))
    }
}

/// Reads what a discovery script returned.
pub fn discovered(returned: &Value) -> Result<Vec<Action>, String> {
    let by_name = match returned {
        Value::Object(by_name) => by_name,
        Value::Array(items) if items.is_empty() => return Ok(Vec::new()),
        _ => return Err("it must return a table of actions by name".to_owned()),
    };
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let action = |(name, fields): (&String, &Value)| Action {
        name: text(&fields["name"]).unwrap_or_else(|| name.clone()),
        disabled: fields["disabled"] == true,
        display_name: text(&fields["displayName"]).unwrap_or_default(),
        icon_class: text(&fields["iconClass"]).unwrap_or_default(),
        parameters: fields["params"].as_array().into_iter().flatten().filter_map(|it| text(&it["name"])).collect(),
    };
    Ok(by_name.iter().map(action).collect())
}
