//! Health checks and actions, as `argocd-cm` configures it.

#[derive(Clone, Debug, Default)]
pub struct ScriptSettings {}

impl ScriptSettings {
    /// None for a key that is not one of these settings.
    pub(super) fn set(&mut self, _key: &str, _text: &str) -> Option<Result<(), String>> {
        None
    }
}
