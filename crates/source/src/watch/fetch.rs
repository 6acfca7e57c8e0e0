//! Brings targets onto the disk with as few requests as will do.

use headway_model::Digest;

use super::Watcher;
use crate::git::{Client, GitError, GitErrorKind};
use crate::mirror::{Located, folder};
use crate::revision::Target;
use crate::{CommitId, TagId, Unresolved};

/// Keeps the command line short.
const REFS_PER_FETCH: usize = 200;
/// How many targets a round fetches one by one after fetching them together has failed.
const MAX_SINGLE_FETCHES: usize = 16;

pub(super) type Obtained = Result<Result<CommitId, Unresolved>, GitError>;

/// Returns a result for each target, in order. What is on disk causes no request.
pub(super) async fn obtain(watcher: &Watcher, client: Client<'_>, targets: &[Target]) -> Vec<Obtained> {
    let unasked = vec![None; targets.len()];
    let mut fetcher = Fetcher { watcher, client, targets, found: unasked, errors: vec![None; targets.len()] };
    let fatal = fetcher.run().await.err();
    let conclude = |((target, found), error): ((&Target, Located), Option<GitError>)| match (found, target) {
        (Some(found), _) => Ok(found),
        (None, Target::Ref { .. }) => Err(fatal
            .clone()
            .or(error)
            .unwrap_or_else(|| GitError::no_answer("the server did not send the commit that it listed"))),
        (None, _) => fatal.clone().or(error).map_or(Ok(Err(Unresolved::NotFound)), Err),
    };
    targets.iter().zip(fetcher.found).zip(fetcher.errors).map(conclude).collect()
}

struct Fetcher<'a> {
    watcher: &'a Watcher,
    client: Client<'a>,
    targets: &'a [Target],
    found: Vec<Located>,
    /// How the latest fetch for each target failed.
    errors: Vec<Option<GitError>>,
}

impl Fetcher<'_> {
    /// An error is one that no other way of asking would get around.
    async fn run(&mut self) -> Result<(), GitError> {
        self.locate().await?;
        // By name first: not every server lets a client ask for a commit id.
        self.fetch_each(|target| match target {
            Target::Ref { name, .. } => Some(format!("+{name}:refs/fetched/{}", Digest::of(name))),
            _ => None,
        })
        .await?;
        // By id, also for a ref that was rewritten between the listing and the fetch.
        self.fetch_each(|target| match target {
            Target::Ref { tag: Some(TagId(tag)), .. } => Some(format!("+{tag}:refs/pins/{tag}")),
            Target::Ref { commit, .. } | Target::Commit(commit) => Some(format!("+{commit}:refs/pins/{commit}")),
            Target::Abbreviated(_) => None,
        })
        .await?;
        // A commit that cannot be asked for may still be in the history of a branch or tag.
        let sought = self.missing(|target| (!matches!(target, Target::Ref { .. })).then_some(()));
        if !sought.is_empty() {
            let everything = ["heads", "tags"].map(|kind| format!("+refs/{kind}/*:refs/all/{kind}/*"));
            let error = self.fetch(&everything).await?;
            sought.iter().for_each(|&(index, ())| self.errors[index].clone_from(&error));
            self.locate().await?;
        }
        Ok(())
    }

    fn missing<T>(&self, describe: impl Fn(&Target) -> Option<T>) -> Vec<(usize, T)> {
        let missing = self.targets.iter().enumerate().filter(|&(index, _)| self.found[index].is_none());
        missing.filter_map(|(index, target)| Some((index, describe(target)?))).collect()
    }

    async fn fetch_each(&mut self, refspec: impl Fn(&Target) -> Option<String>) -> Result<(), GitError> {
        let mut wanted = self.missing(refspec);
        if wanted.is_empty() {
            return Ok(());
        }
        // No target is for ever behind the same failing ones.
        fastrand::shuffle(&mut wanted);
        let mut singles_left = MAX_SINGLE_FETCHES;
        for batch in wanted.chunks(REFS_PER_FETCH) {
            let refspecs: Vec<String> = batch.iter().map(|(_, refspec)| refspec.clone()).collect();
            let batch_error = self.fetch(&refspecs).await?;
            for (index, refspec) in batch {
                // One bad ref fails a whole fetch, and must not hold back the others.
                self.errors[*index] = if batch_error.is_some() && batch.len() > 1 && singles_left > 0 {
                    singles_left -= 1;
                    self.fetch(std::slice::from_ref(refspec)).await?
                } else {
                    batch_error.clone()
                };
            }
        }
        self.locate().await
    }

    /// A refusal is a result, since another request may fare better.
    async fn fetch(&self, refspecs: &[String]) -> Result<Option<GitError>, GitError> {
        let path = self.watcher.mirror.path().to_owned();
        let prepared = self.watcher.shared.disk.run(move || folder::prepare(&path)).await;
        prepared.map_err(GitError::no_answer)?.map_err(|error| GitError {
            cause: format!("cannot write to the data folder: {error}"),
            kind: GitErrorKind::Refused,
        })?;
        match self.client.fetch(refspecs).await {
            Err(error) if error.kind != GitErrorKind::Refused => Err(error),
            fetched => Ok(fetched.err()),
        }
    }

    async fn locate(&mut self) -> Result<(), GitError> {
        let (mirror, targets) = (self.watcher.mirror.clone(), self.targets.to_vec());
        let located = self.watcher.shared.disk.run(move || mirror.locate(&targets)).await;
        self.found = located.unwrap_or_else(|crashed| Err(crashed.to_string())).map_err(|cause| {
            tracing::warn!(repository = %self.client.remote, cause, "cannot read the mirror");
            GitError { cause: "the local copy is damaged".to_owned(), kind: GitErrorKind::Corrupt }
        })?;
        Ok(())
    }
}
