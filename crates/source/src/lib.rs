//! Resolves revisions to pins and fetches them.
//!
//! - [`Repositories`] hands out a [`Subscription`] to a [`Revision`] of a [`Remote`].
//! - One watcher for each repository lists its refs, fetches what is new and tells the subscribers whose pin
//!   moved (`watch`). It runs the `git` program to do so (`git`).
//! - Commits land in a [`Mirror`], a bare repository that may be lost at any time, and are read through a
//!   [`Snapshot`] (`mirror`). As [`Files`] they include their submodules and LFS files (`nested`).
//! - [`Repositories::verify`] checks the GnuPG signatures of a pin (`signature`).
//! - [`Artifacts`] does the same for charts, OCI registries and plain URLs (`artifact`), over `http`.

mod address;
mod artifact;
mod doubt;
mod fair;
mod files;
mod folder;
mod git;
pub mod http;
pub mod jwt;
mod meter;
mod mirror;
mod nested;
mod pool;
mod remote;
mod repositories;
mod revision;
mod signature;
mod survey;
mod timing;
mod watch;

pub use artifact::{
    Artifact, ArtifactMark, ArtifactPin, ArtifactState, ArtifactStatus, ArtifactSubscription, Artifacts,
};
pub use fair::{FairQueue, Place};
pub use files::{Files, SnapshotError};
pub use folder::Folder;
pub use git::{AppTokens, Installed, require_git};
pub use meter::arrival_of;
pub use mirror::{Entry, EntryKind, Mirror, ObjectId, Snapshot, Tree};
pub use pool::{Crashed, Pool};
pub use remote::{InvalidUrl, Remote, RepoKey};
pub use repositories::{Repositories, SetupError};
pub use revision::{CommitId, Revision, TagId, Unresolved};
pub use signature::{Signed, Unverified};
pub use survey::{PublicKey, Refs};
pub use timing::Timing;
pub use watch::{CommitDetails, PinMark, PinState, Status, Subscription};

#[cfg(test)]
mod tests;
