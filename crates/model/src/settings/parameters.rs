//! The settings in `argocd-cmd-params-cm`, which Argo CD's programs take as flags.

use std::collections::BTreeMap;

use crate::parse_go_bool;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parameters(BTreeMap<String, String>);

impl Parameters {
    pub fn new(data: BTreeMap<String, String>) -> Self {
        Self(data)
    }

    /// An empty value means the default.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.text(key).and_then(parse_go_bool)
    }

    /// The items of a value with commas.
    pub fn list(&self, key: &str) -> impl Iterator<Item = &str> {
        self.text(key).into_iter().flat_map(|list| list.split(',')).map(str::trim).filter(|item| !item.is_empty())
    }
}
