//! How objects are compared, as `argocd-cm` configures it.

#[derive(Clone, Debug, Default)]
pub struct DiffSettings {}

impl DiffSettings {
    /// None for a key that is not one of these settings.
    pub(super) fn set(&mut self, _key: &str, _text: &str) -> Option<Result<(), String>> {
        None
    }
}
