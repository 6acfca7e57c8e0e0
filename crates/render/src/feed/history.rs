//! Checks the files that a render skipped against the commits that the Application's status records.

use std::sync::Arc;

use futures::future::select_all;
use headway_model::ReadError;
use headway_source::{CommitId, Revision, Subscription};

use super::input::Input;
use crate::directory::{self, Output};
use crate::engine::Engine;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Verdict {
    /// No skipped file held a manifest.
    Clear,
    Broken(ReadError),
    /// A recorded commit is being fetched.
    Pending,
}

/// Remembers its verdicts on one output, so that a commit elsewhere costs no second look.
#[derive(Default)]
pub(super) struct History {
    verdicts: Vec<(CommitId, Verdict)>,
    /// Recorded commits that are not on disk. They stay wanted, in case they turn up.
    wanted: Vec<Subscription>,
}

impl History {
    /// Called when the output has changed.
    pub fn forget(&mut self) {
        self.verdicts.clear();
    }

    /// Returns when a wanted commit may have turned up. It is safe to cancel.
    pub async fn changed(&mut self) {
        if self.wanted.is_empty() {
            return std::future::pending().await;
        }
        select_all(self.wanted.iter_mut().map(|it| Box::pin(it.changed()))).await;
    }

    /// A subscription keeps waking its owner until it is asked for its status.
    pub fn take_note(&mut self) {
        self.wanted.iter_mut().for_each(|it| _ = it.status());
    }

    /// `output` was rendered from `revision` of `source`.
    pub async fn judge(
        &mut self,
        engine: &Engine,
        source: &Input,
        revision: &str,
        output: &Arc<Output>,
        recorded: &[&str],
    ) -> Verdict {
        match (source, CommitId::parse(revision)) {
            (Input::Git(source), Some(pin)) if !output.skipped.is_empty() => {
                let recorded: Vec<CommitId> = recorded.iter().copied().filter_map(CommitId::parse).collect();
                self.judge_commit(engine, source, pin, output, &recorded).await
            }
            // Only Git keeps what came before.
            (Input::Artifact { .. }, _) if recorded.iter().any(|earlier| *earlier != revision) => in_doubt(output),
            _ => {
                *self = Self::default();
                Verdict::Clear
            }
        }
    }

    async fn judge_commit(
        &mut self,
        engine: &Engine,
        source: &Subscription,
        pin: CommitId,
        output: &Arc<Output>,
        recorded: &[CommitId],
    ) -> Verdict {
        self.wanted.retain(|it| {
            *it.remote() == *source.remote()
                && recorded.iter().any(|commit| *it.revision() == Revision::Commit(*commit))
        });
        self.verdicts.retain(|(commit, _)| *commit != pin && recorded.contains(commit));
        self.verdicts.push((pin, Verdict::Clear));
        let mut overall = Verdict::Clear;
        for &commit in recorded {
            let verdict = self.judge_by(engine, source, output, commit).await;
            if overall == Verdict::Clear || overall == Verdict::Pending && verdict != Verdict::Clear {
                overall = verdict;
            }
        }
        overall
    }

    async fn judge_by(
        &mut self,
        engine: &Engine,
        source: &Subscription,
        output: &Arc<Output>,
        commit: CommitId,
    ) -> Verdict {
        let revision = Revision::Commit(commit);
        let wanted = self.wanted.iter_mut().find(|it| *it.revision() == revision);
        let is_fetching = wanted.map(|it| it.status().known.is_none());
        let remembered = self.verdicts.iter().find(|(known, _)| *known == commit).map(|(_, verdict)| verdict.clone());
        let verdict = match remembered {
            Some(verdict) => Some(verdict),
            None => look(engine, source, output, commit).await.inspect(|it| self.verdicts.push((commit, it.clone()))),
        };
        match (verdict, is_fetching) {
            (Some(verdict), _) => {
                self.wanted.retain(|it| *it.revision() != revision);
                verdict
            }
            (None, Some(true)) => Verdict::Pending,
            (None, Some(false)) => in_doubt(output),
            (None, None) => {
                self.wanted.push(engine.repositories.subscribe(source.remote(), &revision));
                Verdict::Pending
            }
        }
    }
}

/// The verdict where there is no telling what the files held before.
fn in_doubt(output: &Output) -> Verdict {
    let suspect = output.skipped.iter().find(|it| directory::is_suspect(it));
    suspect.map_or(Verdict::Clear, |skipped| Verdict::Broken(skipped.error.clone()))
}

/// None if the commit cannot be read.
async fn look(engine: &Engine, source: &Subscription, output: &Arc<Output>, commit: CommitId) -> Option<Verdict> {
    let (mirror, output) = (source.mirror().clone(), output.clone());
    let look = move || {
        if !mirror.has(commit) {
            return None;
        }
        let broken = directory::held_a_manifest(&output.skipped, &*mirror.files(commit)).ok()?;
        Some(broken.map_or(Verdict::Clear, |skipped| Verdict::Broken(skipped.error.clone())))
    };
    engine.renders.run(look).await.ok()?
}
