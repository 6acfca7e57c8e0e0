//! One round of a watcher: list the refs, fetch what is new, publish the pins.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use headway_model::Digest;

use super::upkeep::{self, Repairs};
use super::{Followed, PinState, Watcher, fetch};
use crate::git::{Client, GitError, GitErrorKind};
use crate::mirror::Damage;
use crate::revision::{Listing, Target};
use crate::{CommitId, Remote, TagId, Unresolved};

const MAX_SPELLINGS: usize = 4;

/// The repository's word on a revision, or the outage that kept it back.
type Answer = Result<(Result<CommitId, Unresolved>, Option<TagId>), Arc<str>>;

/// Returns whether all went well. If not, the watcher tries again soon.
pub(super) async fn run(watcher: &Watcher, failures: u32, repairs: &mut Repairs) -> bool {
    let doubts_the_disk = watcher.mirror.damage().is_some() || !watcher.mirror.exists();
    let (number, mut followed, spellings) = begin(watcher);
    followed.retain(|it| doubts_the_disk || !it.is_final());
    let Some(first_spelling) = spellings.first().filter(|_| !followed.is_empty()) else {
        watcher.mirror.acknowledge(Damage::Corrupt);
        return true;
    };
    let (git, mirror) = (&watcher.shared.git, watcher.mirror.path());
    let client = Client { git, remote: first_spelling, mirror, failures, queued: &watcher.queued };
    let listed = async {
        let (client, output) = list(watcher, client, &spellings).await?;
        let followed = followed.clone();
        let resolved = watcher.shared.disk.run(move || {
            let listing = Listing::parse(&output);
            let targets: Vec<_> = followed.iter().map(|it| listing.resolve(&it.revision)).collect();
            (listing.digest, targets, listing.tagged_commits())
        });
        Ok::<_, GitError>((client, resolved.await.map_err(GitError::no_answer)?))
    };
    match listed.await {
        Ok((client, (listing, targets, tags))) => {
            *watcher.tags.lock() = tags;
            if failures > 0 {
                tracing::debug!(repository = %client.remote, "the refs were listed again");
            }
            let round = Round { watcher, client, number, listing, doubts_the_disk };
            round.pin(followed.into_iter().zip(targets).collect(), repairs).await
        }
        Err(error) => {
            if failures == 0 {
                tracing::warn!(repository = %first_spelling, %error, "cannot list the refs");
            }
            let advice = if error.kind == GitErrorKind::Denied { "" } else { "check the URL and the server, " };
            let outage: Arc<str> =
                format!("cannot reach {first_spelling}: {error}; {advice}Headway keeps trying").into();
            followed.retain(|it| !it.is_final());
            publish(watcher, number, followed.into_iter().map(|it| (it, Err(outage.clone()))).collect());
            false
        }
    }
}

fn begin(watcher: &Watcher) -> (u64, Vec<Arc<Followed>>, Vec<Remote>) {
    let mut book = watcher.book.lock();
    book.round += 1;
    book.is_asked = false;
    let followed = book.followed.values().map(|it| &it.value).filter(|it| !it.is_on_hold.load(Ordering::SeqCst));
    let spellings = book.spellings.iter().take(MAX_SPELLINGS).map(|it| it.value.clone());
    (book.round, followed.cloned().collect(), spellings.collect())
}

/// Lists by the first spelling of the URL that works, so that one Application's slip fails no other.
async fn list<'a>(
    watcher: &Watcher,
    client: Client<'a>,
    spellings: &'a [Remote],
) -> Result<(Client<'a>, Vec<u8>), GitError> {
    let error = match client.list().await {
        Err(error) if error.kind != GitErrorKind::NoAnswer => error,
        listed => return listed.map(|output| (client, output)),
    };
    for remote in spellings.iter().skip(1) {
        let client = Client { remote, ..client };
        if let Ok(output) = client.list().await {
            watcher.book.lock().spellings.sort_by_key(|spelling| spelling.value != *remote);
            return Ok((client, output));
        }
    }
    Err(error)
}

/// A round whose listing has arrived.
struct Round<'a> {
    watcher: &'a Watcher,
    client: Client<'a>,
    number: u64,
    listing: Digest,
    doubts_the_disk: bool,
}

impl Round<'_> {
    async fn pin(&self, resolved: Vec<(Arc<Followed>, Result<Target, Unresolved>)>, repairs: &mut Repairs) -> bool {
        let Self { watcher, client, .. } = *self;
        // Only now that the repository answers is it safe to give up a damaged copy.
        let is_sound = !self.doubts_the_disk || repairs.rebuild_if_corrupt(watcher).await;

        let (mut answers, mut wanted) = (Vec::new(), Vec::new());
        for (followed, target) in resolved {
            match target {
                Err(unresolved) => answers.push((followed, Ok((Err(unresolved), None)))),
                Ok(target) => match self.already_known(&followed, &target) {
                    Some(pin) => answers.push((followed, Ok((pin, target.tag())))),
                    None => wanted.push((followed, target)),
                },
            }
        }
        wanted.iter().for_each(|(followed, target)| self.note_if_moved(followed, target));
        // What has not moved does not wait for another revision's fetch.
        publish(watcher, self.number, answers);
        if wanted.is_empty() {
            return is_sound;
        }

        let (followed, targets): (Vec<_>, Vec<_>) = wanted.into_iter().unzip();
        let mut obtained = fetch::obtain(watcher, client, &targets).await;
        let errors: Vec<&GitError> = obtained.iter().filter_map(|it| it.as_ref().err()).collect();
        if repairs.diagnose(watcher, client, &errors).await && repairs.rebuild_if_corrupt(watcher).await {
            obtained = fetch::obtain(watcher, client, &targets).await;
            // The revisions that were published above have lost their commits too.
            watcher.mirror.report(Damage::CommitMissing);
        }
        let has_all = obtained.iter().all(Result::is_ok);
        read_ahead(watcher, &followed, &obtained).await;
        let answers = followed.into_iter().zip(obtained).zip(&targets).map(|((followed, obtained), target)| {
            *followed.searched.lock() = matches!(obtained, Ok(Err(_))).then_some(self.listing);
            let answer = obtained.map(|pin| (pin, target.tag())).map_err(|error| self.outage(&followed, &error));
            (followed, answer)
        });
        publish(watcher, self.number, answers.collect());
        if has_all && is_sound {
            upkeep::tidy(watcher, client).await;
        }
        has_all && is_sound
    }

    /// The answer, if it takes no look at the disk. At rest this holds for every revision.
    fn already_known(&self, followed: &Followed, target: &Target) -> Option<Result<CommitId, Unresolved>> {
        let state = followed.state.borrow();
        state.pin.filter(|pin| match pin {
            Ok(commit) => {
                target.is(*commit) && target.tag() == state.tag && state.outage.is_none() && !self.doubts_the_disk
            }
            Err(_) => !matches!(target, Target::Ref { .. }) && *followed.searched.lock() == Some(self.listing),
        })
    }

    fn note_if_moved(&self, followed: &Followed, target: &Target) {
        let pin = followed.state.borrow().pin;
        if let (Some(Ok(pinned)), Target::Ref { commit, .. }) = (pin, target)
            && pinned != *commit
        {
            crate::meter::note_moved(self.client.remote, &followed.revision, *commit);
        }
    }

    fn outage(&self, followed: &Followed, error: &GitError) -> Arc<str> {
        let (remote, revision) = (self.client.remote, &followed.revision);
        if self.client.failures == 0 {
            tracing::warn!(repository = %remote, %revision, %error, "cannot fetch");
        }
        format!("cannot fetch revision \"{revision}\" of {remote}: {error}; Headway keeps trying").into()
    }
}

/// So that each of a crowd can tell at once whether its own folder has changed.
async fn read_ahead(watcher: &Watcher, followed: &[Arc<Followed>], obtained: &[fetch::Obtained]) {
    let crowded = followed.iter().zip(obtained).filter(|(followed, _)| watcher.is_crowded(&followed.revision));
    let moves = crowded.filter_map(|(it, new)| Some((it.state.borrow().pin?.ok()?, (*new.as_ref().ok()?).ok()?)));
    let (mirror, moves) = (watcher.mirror.clone(), moves.collect::<Vec<_>>());
    if !moves.is_empty() {
        let read = move || moves.into_iter().for_each(|(old, new)| mirror.read_ahead(old, new));
        let _ = watcher.shared.disk.run(read).await;
    }
}

/// Under one lock, so that nobody sees `HEAD` at the new commit and `main` at the old.
fn publish(watcher: &Watcher, round: u64, answers: Vec<(Arc<Followed>, Answer)>) {
    let _book = watcher.book.lock();
    for (followed, answer) in answers {
        if answer.is_ok() {
            followed.doubt.set(false);
        }
        followed.state.send_if_modified(|state| {
            let next = match answer {
                Ok((pin, tag)) => PinState { pin: Some(pin), tag, outage: None },
                Err(outage) => PinState { outage: Some(outage), ..*state },
            };
            std::mem::replace(state, next) != *state
        });
        followed.answered.send_replace(round);
    }
}
