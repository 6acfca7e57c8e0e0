//! Who made a commit, when and why.

use gix::objs::{CommitRef, Kind};

use crate::{CommitId, SnapshotError, Subscription};

const MAX_COMMIT_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommitDetails {
    /// `Name <address>`
    pub author: String,
    /// When it was authored, in seconds since 1970.
    pub seconds: i64,
    pub message: String,
    /// As of the last listing.
    pub tags: Vec<String>,
}

impl Subscription {
    /// For a commit that this subscription has pinned.
    pub async fn describe(&self, commit: CommitId) -> Result<CommitDetails, SnapshotError> {
        let watcher = self.watcher.clone();
        let read = self.watcher.shared.disk.run(move || {
            let data = watcher.mirror.snapshot(commit).object(commit.0, Kind::Commit, MAX_COMMIT_BYTES)?;
            let malformed = || SnapshotError::Malformed(commit.to_string());
            let parsed = CommitRef::from_bytes(&data, gix::hash::Kind::Sha1).map_err(|_| malformed())?;
            let author = parsed.author().map_err(|_| malformed())?;
            let tags = watcher.tags.lock();
            Ok(CommitDetails {
                author: format!("{} <{}>", author.name, author.email),
                seconds: author.seconds(),
                message: parsed.message.to_string().trim().to_owned(),
                tags: tags.iter().filter(|(_, tagged)| *tagged == commit).map(|(name, _)| name.to_string()).collect(),
            })
        });
        read.await.map_err(|crashed| SnapshotError::Unavailable(crashed.to_string()))?
    }
}
