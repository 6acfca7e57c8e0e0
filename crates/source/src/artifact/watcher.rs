//! One watcher for each place and credential: when to look, and the downloads that follow from a look.

use std::sync::Arc;
use std::time::Duration;

use headway_model::Digest;
use headway_model::repository::Access;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::Shared;
use super::address::{Place, Want};
use super::book::{Basis, Book, Fetch, Followed, Page};
use super::charts::ChartRepository;
use super::file::RemoteFile;
use super::lead::{Connection, Lead, Setback, Way};
use super::registry::Registry;
use super::store::Stored;

/// A steady stream of wake-ups must not become a stream of requests.
const LEAST_GAP: Duration = Duration::from_millis(50);

pub(super) struct Watcher {
    pub shared: Arc<Shared>,
    pub key: Digest,
    pub place: Place,
    /// The URL as the first subscriber wrote it.
    written: String,
    pub book: Mutex<Book>,
    /// Wakes the task to look at the book.
    wake: Notify,
    stop: CancellationToken,
}

/// What the task carries from one look to the next.
#[derive(Default)]
struct Memory {
    connection: Option<Connection>,
    charts: ChartRepository,
    registry: Option<Arc<Registry>>,
    file: RemoteFile,
}

impl Watcher {
    pub fn start(shared: &Arc<Shared>, key: Digest, place: Place, written: &str) -> Arc<Self> {
        let (book, wake, stop) = (Mutex::default(), Notify::new(), shared.stop.child_token());
        let watcher = Arc::new(Self { shared: shared.clone(), key, place, written: written.into(), book, wake, stop });
        watcher.spawn(watcher.clone().run());
        watcher
    }

    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) -> JoinHandle<Option<()>> {
        self.shared.runtime.spawn(self.stop.clone().run_until_cancelled_owned(work))
    }

    /// Asks for a look that begins after this call, and returns its number.
    pub fn ask(&self, book: &mut Book) -> u64 {
        book.is_asked = true;
        self.wake.notify_one();
        book.look + 1
    }

    pub fn wake_if(&self, matches: impl Fn(&str) -> bool) -> bool {
        let is_meant = matches(&self.written) || matches(&self.place.to_string());
        if is_meant {
            self.ask(&mut self.book.lock());
        }
        is_meant
    }

    /// Returns the number of the first look that is news to this subscriber, too.
    pub fn join(self: &Arc<Self>, want: Want, access: &Access) -> (Arc<Followed>, Arc<Access>, u64) {
        let mut book = self.book.lock();
        let page = book.pages.entry(want).or_insert_with_key(Page::new);
        page.users += 1;
        let followed = page.followed.clone();
        if page.users == 1 && followed.want.is_exact() {
            // This runs beside the looks, one of which may be hanging.
            let (watcher, followed) = (self.clone(), followed.clone());
            self.spawn(async move { watcher.recall(&followed).await });
        }
        (followed, book.hold(access).0, self.ask(&mut book))
    }

    pub fn leave(&self, want: &Want, access: &Arc<Access>) {
        let mut watchers = self.shared.watchers.lock();
        let mut book = self.book.lock();
        book.release(access);
        if let Some(page) = book.pages.get_mut(want) {
            page.users -= 1;
            if page.users == 0 {
                book.pages.remove(want);
            }
        }
        if book.pages.is_empty() {
            watchers.remove(&self.key);
            self.stop.cancel();
        }
    }

    /// Lets an exact version or a digest that is on disk stand in until the server answers.
    async fn recall(&self, followed: &Followed) {
        let (store, want) = (&self.shared.store, &followed.want);
        let search = async || {
            let found = match (want.digest(), want) {
                (Some(digest), _) => store.find(self.key, digest).await.map(|stored| (digest.to_owned(), stored)),
                (_, Want::Chart { name, version, .. }) if want.is_exact() => {
                    store.recall(self.key, name, version).await
                }
                _ => None,
            };
            if let (Some((revision, stored)), Some(page)) = (found, self.book.lock().pages.get_mut(want)) {
                page.stand_in(revision, stored);
            }
        };
        followed.recalled.get_or_init(search).await;
    }

    /// Notes what `recall` is to find after a restart: for the version that was wanted, and the one that it led to.
    fn remember(&self, want: &Want, revision: Option<&str>, outcome: Result<&Arc<Stored>, &Setback>) {
        let Want::Chart { name, version, .. } = want else { return };
        if matches!(outcome, Err(Setback::Outage(_))) {
            return;
        }
        let pinned = revision.zip(outcome.ok().map(Arc::as_ref));
        for version in revision.into_iter().chain(want.is_exact().then_some(version.as_str())) {
            self.shared.store.remember(self.key, name, version, pinned);
        }
    }

    async fn run(self: Arc<Self>) {
        let (mut memory, mut last) = (Memory::default(), (Instant::now(), Instant::now()));
        loop {
            self.rest(last).await;
            let began = Instant::now();
            // Boxed, so that thousands of watchers at rest do not each hold the room for a look.
            Box::pin(self.look(&mut memory)).await;
            last = (began, Instant::now());
            sleep_until(began + LEAST_GAP).await;
        }
    }

    /// Returns when a look is asked for or due, given when the last one began and ended.
    async fn rest(&self, (began, ended): (Instant, Instant)) {
        let (mut polling, mut alarm) = (self.shared.polling.subscribe(), self.shared.store.alarm.subscribe());
        let chance = fastrand::f64();
        while !self.book.lock().is_due() {
            let settings = *polling.borrow_and_update();
            let failures = self.book.lock().failures(!settings.interval.is_zero());
            let pause = settings.pause(&self.shared.timing, failures, chance);
            // Time spent hanging counts towards the back-off.
            let since = if failures == 0 { ended } else { began };
            tokio::select! {
                () = self.wake.notified() => {}
                _ = polling.changed() => {}
                _ = alarm.changed() => {}
                () = sleep_until(since + pause.unwrap_or_default()), if pause.is_some() => return,
            }
        }
    }

    async fn look(self: &Arc<Self>, memory: &mut Memory) {
        let (look, access, followed) = {
            let mut book = self.book.lock();
            (book.look, book.is_asked) = (book.look + 1, false);
            (book.look, book.access(), book.pages.values().map(|page| page.followed.clone()).collect::<Vec<_>>())
        };
        let Some(access) = access else { return };
        let wants: Vec<Want> = followed.iter().map(|followed| followed.want.clone()).collect();
        let leads = self.leads(memory, access, &wants).await;
        let leads = leads.unwrap_or_else(|setback| wants.iter().map(|_| Err(setback.clone())).collect());
        for (followed, lead) in followed.iter().zip(&leads) {
            if let Err(setback) = lead {
                // An outage comes together with its stand-in.
                self.recall(followed).await;
                self.remember(&followed.want, None, Err(setback));
            }
        }
        let mut book = self.book.lock();
        for (want, lead) in wants.into_iter().zip(leads) {
            let Some(page) = book.pages.get_mut(&want) else { continue };
            match lead {
                Ok(lead) => self.pursue(page, look, lead),
                Err(setback) => page.set_back(&self.place, look, setback),
            }
        }
    }

    async fn leads(
        &self,
        memory: &mut Memory,
        access: Arc<Access>,
        wants: &[Want],
    ) -> Result<Vec<Result<Lead, Setback>>, Setback> {
        let connection = match memory.connection.take().filter(|connection| connection.access == access) {
            Some(connection) => connection,
            None => {
                memory.registry = None;
                Connection::new(&self.shared, self.key, access).await?
            }
        };
        let connection = &*memory.connection.insert(connection);
        match &self.place {
            Place::Charts(base) => Ok(memory.charts.look(connection, base, wants).await),
            Place::Registry(repository) => {
                let connect = || Arc::new(Registry::new(connection.clone(), repository.clone()));
                Ok(memory.registry.get_or_insert_with(connect).look(wants).await)
            }
            Place::File(url) => Ok(vec![memory.file.look(connection, url).await]),
            Place::Nowhere(flaw) => Err(Setback::Unusable(flaw.clone())),
        }
    }

    fn pursue(self: &Arc<Self>, page: &mut Page, look: u64, lead: Lead) {
        let basis = Basis::of(&lead);
        if page.is_current(&basis) {
            page.confirm(look);
        } else if let Some(fetch) = page.fetch.as_mut().filter(|fetch| fetch.basis == basis) {
            fetch.look = look;
        } else {
            let task = self.spawn(self.clone().fetch(page.followed.clone(), basis.clone(), lead.way));
            page.fetch = Some(Fetch { basis, look, _task: AbortOnDropHandle::new(task) });
        }
    }

    async fn fetch(self: Arc<Self>, followed: Arc<Followed>, basis: Basis, way: Way) {
        let outcome = way.follow().await;
        if outcome.is_err() {
            self.recall(&followed).await;
        }
        let mut book = self.book.lock();
        // A newer lead may have taken this one's place.
        if let Some(page) = book.pages.get_mut(&followed.want)
            && let Some(fetch) = page.fetch.take_if(|fetch| fetch.basis == basis)
        {
            self.remember(&followed.want, Some(&basis.revision), outcome.as_ref());
            page.fetched(&self.place, fetch.look, basis, outcome);
            self.wake.notify_one();
        }
    }
}
