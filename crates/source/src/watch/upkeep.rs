//! Keeps a mirror sound and small. It runs within a round, so never beside a fetch.

use std::time::Duration;

use tokio::time::Instant;

use super::{PinState, Watcher};
use crate::Timing;
use crate::git::{Client, GitError, GitErrorKind};
use crate::mirror::Damage;
use crate::mirror::folder::{self, Upkeep};

/// Spaces out checks and rebuilds, which are costly and may not help.
#[derive(Default)]
pub(super) struct Repairs {
    checked: Option<(Instant, Duration)>,
    rebuilt: Option<(Instant, Duration)>,
}

impl Repairs {
    /// Finds out whether the mirror is to blame for these failed fetches, and if so marks it as corrupt.
    pub async fn diagnose(&mut self, watcher: &Watcher, client: Client<'_>, errors: &[&GitError]) -> bool {
        let has = |kind| errors.iter().any(|error| error.kind == kind);
        let is_corrupt = has(GitErrorKind::Corrupt)
            || has(GitErrorKind::Refused)
                && take_turn(&mut self.checked, &watcher.shared.timing)
                && client.check().await.is_err_and(|error| error.kind != GitErrorKind::NoAnswer);
        if is_corrupt {
            watcher.mirror.report(Damage::Corrupt);
        }
        is_corrupt
    }

    /// Removes a corrupt mirror, for the caller to fetch its pins again. Returns false if it stays corrupt for now.
    pub async fn rebuild_if_corrupt(&mut self, watcher: &Watcher) -> bool {
        watcher.mirror.acknowledge(Damage::CommitMissing);
        if watcher.mirror.damage() != Some(Damage::Corrupt) {
            return true;
        }
        if !take_turn(&mut self.rebuilt, &watcher.shared.timing) {
            return false;
        }
        let path = watcher.mirror.path().to_owned();
        tracing::warn!(mirror = %path.display(), "replacing a damaged mirror");
        let removed = watcher.shared.disk.run(move || folder::remove(&folder::set_aside(&path)?)).await;
        if let Ok(Err(error)) = removed {
            tracing::warn!(%error, "cannot remove a damaged mirror");
            return false;
        }
        watcher.mirror.rewritten();
        watcher.mirror.acknowledge(Damage::CommitMissing);
        true
    }
}

/// `last` is the last turn, and the pause after it. That starts short, since a wipe may catch the first repair too.
fn take_turn(last: &mut Option<(Instant, Duration)>, timing: &Timing) -> bool {
    let pause = match *last {
        Some((at, pause)) if at.elapsed() < pause => return false,
        Some((at, pause)) if at.elapsed() < pause + timing.repair_pause => pause * 2,
        _ => timing.first_retry,
    };
    *last = Some((Instant::now(), pause.min(timing.repair_pause)));
    true
}

/// Repacks the mirror if that is due. A failure costs only room, and the next fetch tries again.
pub(super) async fn tidy(watcher: &Watcher, client: Client<'_>) {
    // A tag keeps its commit too.
    let outermost = |state: &PinState| state.tag.map(|tag| tag.0).or(Some(state.pin?.ok()?.0));
    let pins: Vec<_> =
        watcher.book.lock().followed.values().filter_map(|it| outermost(&it.value.state.borrow())).collect();
    let mirror = watcher.mirror.clone();
    let due = watcher.shared.disk.run(move || match folder::upkeep_due(mirror.path()) {
        due @ Some(Upkeep::CollectGarbage) => folder::keep_only(mirror.path(), &pins).map(|()| due),
        due => Ok(due),
    });
    let tidied = match due.await {
        Ok(Ok(None)) => return,
        Ok(Ok(Some(Upkeep::MergePacks))) => client.merge_packs().await,
        Ok(Ok(Some(Upkeep::CollectGarbage))) => client.collect_garbage().await,
        Ok(Err(error)) => Err(GitError::no_answer(error)),
        Err(crashed) => Err(GitError::no_answer(crashed)),
    };
    watcher.mirror.rewritten();
    if let Err(error) = tidied {
        tracing::warn!(repository = %client.remote, %error, "cannot repack the mirror");
        if error.kind == GitErrorKind::Corrupt {
            watcher.mirror.report(Damage::Corrupt);
        }
    }
}
