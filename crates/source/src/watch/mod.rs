//! One watcher for each repository: who follows what, and when to list its refs.

mod commit;
mod fetch;
mod round;
mod subscription;
mod upkeep;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use headway_model::Digest;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

pub use self::commit::CommitDetails;
pub use self::subscription::{PinMark, Status, Subscription};
use self::upkeep::Repairs;
use crate::doubt::Doubt;
use crate::repositories::Shared;
use crate::{CommitId, Mirror, Remote, Revision, TagId, Unresolved};

/// A steady stream of wake-ups must not become a stream of requests.
const LEAST_GAP: Duration = Duration::from_millis(50);
/// With this many subscribers to one revision, it matters which of them takes in a commit first.
const CROWD: usize = 50;

/// What is known of one revision.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PinState {
    /// The last word of the repository, if it has ever answered. A pinned commit has been fetched.
    pub pin: Option<Result<CommitId, Unresolved>>,
    /// The annotated tag that leads to the pinned commit, if the revision names one. It has been fetched too.
    pub tag: Option<TagId>,
    /// Why there is no newer word.
    pub outage: Option<Arc<str>>,
}

pub(crate) struct Watcher {
    shared: Arc<Shared>,
    pub mirror: Arc<Mirror>,
    book: Mutex<Book>,
    /// As of the last listing.
    tags: Mutex<Vec<(Box<str>, CommitId)>>,
    /// Wakes the task to look at the book and the mirror.
    wake: Arc<Notify>,
    /// True while the watcher waits for our own limit on children, not for the repository.
    queued: AtomicBool,
    stop: CancellationToken,
}

#[derive(Default)]
struct Book {
    followed: HashMap<Revision, Counted<Arc<Followed>>>,
    /// The ways in which subscribers write the URL. A server may not accept them all, so what worked goes first.
    spellings: Vec<Counted<Remote>>,
    /// The number of the latest round to have begun.
    round: u64,
    /// Someone waits for a round that has not begun.
    is_asked: bool,
}

impl Book {
    fn forget_spelling(&mut self, remote: &Remote) {
        self.spellings.retain_mut(|spelling| {
            spelling.users -= usize::from(spelling.value == *remote);
            spelling.users > 0
        });
    }
}

struct Counted<T> {
    value: T,
    users: usize,
}

/// One revision, shared by all who follow it.
struct Followed {
    revision: Revision,
    /// Subscribers at rest listen to this alone, so a round that changes nothing wakes none of them.
    state: watch::Sender<PinState>,
    /// The number of the latest round to have dealt with this revision.
    answered: watch::Sender<u64>,
    /// True while a commit id is looked for on disk, which no round may pre-empt with a request.
    is_on_hold: AtomicBool,
    /// The listing under which a search for the commit failed. Another is pointless until the refs change.
    searched: Mutex<Option<Digest>>,
    doubt: Doubt,
}

impl Followed {
    /// A commit id that is on disk needs no further word from the repository.
    fn is_final(&self) -> bool {
        let state = self.state.borrow();
        matches!((&self.revision, &*state), (Revision::Commit(_), PinState { pin: Some(Ok(_)), outage: None, .. }))
    }
}

impl Watcher {
    pub fn start(shared: &Arc<Shared>, remote: &Remote) -> Arc<Self> {
        let wake = Arc::new(Notify::new());
        let watcher = Arc::new(Self {
            shared: shared.clone(),
            tags: Mutex::default(),
            mirror: Arc::new(Mirror::new(shared, remote, wake.clone())),
            book: Mutex::default(),
            wake,
            queued: false.into(),
            stop: shared.stop.child_token(),
        });
        watcher.spawn(watcher.clone().run());
        watcher
    }

    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.shared.runtime.spawn(self.stop.clone().run_until_cancelled_owned(work));
    }

    /// Asks for a round that begins after this call, and returns its number.
    fn ask(&self, book: &mut Book) -> u64 {
        book.is_asked = true;
        self.wake.notify_one();
        book.round + 1
    }

    fn is_crowded(&self, revision: &Revision) -> bool {
        self.book.lock().followed.get(revision).is_some_and(|followed| followed.users >= CROWD)
    }

    /// The spelling and credential that are tried first.
    pub fn remote(&self) -> Option<Remote> {
        self.book.lock().spellings.first().map(|spelling| spelling.value.clone())
    }

    pub fn wake_if(&self, matches: impl Fn(&str) -> bool) -> bool {
        let remotes: Vec<Remote> = self.book.lock().spellings.iter().map(|it| it.value.clone()).collect();
        let is_meant = remotes.iter().any(|remote| matches(&remote.address()));
        if is_meant {
            self.ask(&mut self.book.lock());
        }
        is_meant
    }

    pub fn doubt_pins(&self) {
        let book = self.book.lock();
        let movable = book.followed.iter().filter(|(revision, _)| matches!(revision, Revision::Name(_)));
        movable.for_each(|(_, followed)| followed.value.doubt.set(true));
    }

    /// Moves one subscriber to a new credential. That goes first, and is tried at once.
    fn respell(&self, old: &Remote, new: &Remote) {
        let mut book = self.book.lock();
        book.forget_spelling(old);
        match book.spellings.iter_mut().find(|spelling| spelling.value == *new) {
            Some(spelling) => spelling.users += 1,
            None => {
                book.spellings.insert(0, Counted { value: new.clone(), users: 1 });
                self.ask(&mut book);
            }
        }
    }

    /// Returns the revision's entry, and the number of the first round that is news to this subscriber.
    fn join(self: &Arc<Self>, remote: &Remote, revision: &Revision) -> (Arc<Followed>, u64) {
        let mut book = self.book.lock();
        match book.spellings.iter_mut().find(|spelling| spelling.value == *remote) {
            Some(spelling) => spelling.users += 1,
            None => book.spellings.push(Counted { value: remote.clone(), users: 1 }),
        }
        let entry = book.followed.entry(revision.clone());
        let entry = entry.or_insert_with(|| Counted { value: self.begin_following(revision), users: 0 });
        entry.users += 1;
        let followed = entry.value.clone();
        let round = self.ask_about(&followed, &mut book);
        (followed, round)
    }

    fn ask_about(&self, followed: &Followed, book: &mut Book) -> u64 {
        let needs_no_listing = followed.is_final() || followed.is_on_hold.load(Ordering::SeqCst);
        if needs_no_listing { book.round + 1 } else { self.ask(book) }
    }

    fn begin_following(self: &Arc<Self>, revision: &Revision) -> Arc<Followed> {
        let followed = Arc::new(Followed {
            revision: revision.clone(),
            state: watch::Sender::default(),
            answered: watch::Sender::new(0),
            is_on_hold: matches!(revision, Revision::Commit(_)).into(),
            searched: Mutex::default(),
            doubt: Doubt::default(),
        });
        if let Revision::Commit(commit) = revision {
            // This runs beside the rounds, one of which may be hanging.
            self.spawn(self.clone().look_on_disk(followed.clone(), *commit));
        }
        followed
    }

    async fn look_on_disk(self: Arc<Self>, followed: Arc<Followed>, commit: CommitId) {
        let mirror = self.mirror.clone();
        let is_there = self.shared.disk.run(move || mirror.has(commit)).await == Ok(true);
        let mut book = self.book.lock();
        followed.is_on_hold.store(false, Ordering::SeqCst);
        if is_there {
            followed.state.send_replace(PinState { pin: Some(Ok(commit)), ..PinState::default() });
        } else {
            self.ask(&mut book);
        }
    }

    fn leave(&self, remote: &Remote, revision: &Revision) {
        let mut watchers = self.shared.watchers.lock();
        let mut book = self.book.lock();
        book.forget_spelling(remote);
        if let Some(entry) = book.followed.get_mut(revision) {
            entry.users -= 1;
            if entry.users == 0 {
                book.followed.remove(revision);
            }
        }
        if book.followed.is_empty() {
            watchers.remove(&remote.key());
            self.stop.cancel();
        }
    }

    async fn run(self: Arc<Self>) {
        let (mut failures, mut since, mut repairs) = (0_u32, Instant::now(), Repairs::default());
        loop {
            self.rest(since, failures).await;
            let started = Instant::now();
            // Boxed, so that thousands of watchers at rest do not each hold the room for a round.
            let succeeded = Box::pin(round::run(&self, failures, &mut repairs)).await;
            // Time spent hanging counts towards the back-off.
            (failures, since) = if succeeded { (0, Instant::now()) } else { (failures.saturating_add(1), started) };
            sleep_until(started + LEAST_GAP).await;
        }
    }

    /// Returns when a round is asked for or due.
    async fn rest(&self, since: Instant, failures: u32) {
        let (mut polling, chance) = (self.shared.polling.subscribe(), fastrand::f64());
        // Damage that a failed round left unrepaired waits for the retry.
        while !(self.book.lock().is_asked || failures == 0 && self.mirror.damage().is_some()) {
            let pause = polling.borrow_and_update().pause(&self.shared.timing, failures, chance);
            tokio::select! {
                () = self.wake.notified() => {}
                _ = polling.changed() => {}
                () = sleep_until(since + pause.unwrap_or_default()), if pause.is_some() => return,
            }
        }
    }
}
