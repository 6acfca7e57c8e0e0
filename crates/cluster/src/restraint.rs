//! Keeps a process that only looks from writing, whatever its code asks for.

use crate::{Api, ApiError, Path, Reply};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restraint {
    OnlyReads,
    ReadsAndDryRuns,
}

impl Api {
    /// It cannot be lifted. Destinations that are connected to later inherit it.
    pub fn restrain(&self, restraint: Restraint) {
        self.link().restraint.get_or_init(|| restraint);
    }
}

impl Restraint {
    pub(crate) fn admit(self, path: &Path) -> Result<(), ApiError> {
        match self {
            Self::ReadsAndDryRuns if path.is_dry_run() => Ok(()),
            _ => Err(ApiError::NoClient("this process only reads".to_owned())),
        }
    }

    /// That this account may not patch an object says nothing of what a patch would do.
    pub(crate) fn excuse(reply: Result<Reply, ApiError>) -> Result<Reply, ApiError> {
        reply.map_err(|error| if error.code() == Some(403) { ApiError::NoClient(error.to_string()) } else { error })
    }
}

#[test]
fn only_a_dry_run_passes_and_only_where_it_is_allowed() {
    let path = |name| Path::collection("", "v1", "shop", "configmaps").join(name).query("fieldManager", "a");
    assert!(Restraint::ReadsAndDryRuns.admit(&path("web").query("dryRun", "All")).is_ok());
    assert!(Restraint::ReadsAndDryRuns.admit(&path("web?dryRun=All")).is_err());
    assert!(Restraint::OnlyReads.admit(&path("web").query("dryRun", "All")).is_err());
}
