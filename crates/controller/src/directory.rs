//! All Applications in the order of their names, and the order in which they have changed.
//!
//! The journal has at most two lines for each Application, and a reader holds only its place in it. So one that is
//! slow costs nothing, and finds the newest state of each Application when it reads on.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use headway_model::application::Application;
use headway_notify::Subject;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::notifications::{Inbox, News};

/// A reader that misses more deletions than this must begin anew.
const REMEMBERED_DELETIONS: usize = 1024;

/// The name and the namespace.
type Key = Arc<(String, String)>;

#[derive(Default)]
pub(crate) struct Directory {
    state: Mutex<State>,
    changed: watch::Sender<()>,
    /// Unlike a reader of the journal, it gets the states that pass too.
    pub inbox: Arc<Inbox>,
}

#[derive(Default)]
struct State {
    entries: BTreeMap<Key, Entry>,
    journal: BTreeMap<u64, Line>,
    deletions: VecDeque<u64>,
    last_line: u64,
    last_forgotten_line: u64,
    /// How far the watch has come. Replies to our own writes may be ahead of it.
    watched_version: u64,
}

struct Entry {
    app: Arc<Application>,
    first_version: u64,
    added_line: u64,
    modified_line: Option<u64>,
}

enum Line {
    Added(Key),
    Modified(Key),
    /// With the watched version at the time.
    Deleted(Arc<Application>, u64),
}

pub struct Listing {
    pub items: Vec<Arc<Application>>,
    pub resource_version: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Change {
    Added,
    Modified,
    Deleted,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("this stream was read too slowly and has missed deletions; list and watch again")]
pub struct FellBehind;

pub(crate) fn version(app: &Application) -> u64 {
    app.metadata.resource_version.as_deref().and_then(|version| version.parse().ok()).unwrap_or(0)
}

fn key(namespace: &str, name: &str) -> (String, String) {
    (name.to_owned(), namespace.to_owned())
}

fn subject(app: &Arc<Application>) -> Subject {
    Subject::Application(app.clone())
}

impl State {
    fn write(&mut self, line: Line) -> u64 {
        self.last_line += 1;
        self.journal.insert(self.last_line, line);
        self.last_line
    }
}

impl Directory {
    pub fn put(&self, app: &Arc<Application>) {
        let (mut state, key) = (self.state.lock(), key(app.namespace(), app.name()));
        let (key, entry) = match state.entries.remove_entry(&key) {
            Some((key, known)) => {
                self.inbox.offer(|| News::Changed { before: subject(&known.app), now: subject(app) });
                known.modified_line.and_then(|line| state.journal.remove(&line));
                let modified_line = Some(state.write(Line::Modified(key.clone())));
                (key, Entry { app: app.clone(), modified_line, ..known })
            }
            None => {
                let key = Arc::new(key);
                let added_line = state.write(Line::Added(key.clone()));
                (key, Entry { app: app.clone(), first_version: version(app), added_line, modified_line: None })
            }
        };
        state.entries.insert(key, entry);
        drop(state);
        self.changed.send_replace(());
    }

    /// To be called once all up to this version has been put.
    pub fn note_watched(&self, version: u64) {
        let mut state = self.state.lock();
        state.watched_version = state.watched_version.max(version);
    }

    pub fn remove(&self, app: &Application) {
        let mut state = self.state.lock();
        let Some(entry) = state.entries.remove(&key(app.namespace(), app.name())) else { return };
        for line in entry.modified_line.into_iter().chain([entry.added_line]) {
            state.journal.remove(&line);
        }
        self.inbox.offer(|| News::Gone(subject(&entry.app)));
        let deleted = Line::Deleted(entry.app, state.watched_version);
        let line = state.write(deleted);
        state.deletions.push_back(line);
        if state.deletions.len() > REMEMBERED_DELETIONS
            && let Some(oldest) = state.deletions.pop_front()
        {
            state.journal.remove(&oldest);
            state.last_forgotten_line = oldest;
        }
        drop(state);
        self.changed.send_replace(());
    }

    pub fn get(&self, namespace: &str, name: &str) -> Option<Arc<Application>> {
        self.state.lock().entries.get(&key(namespace, name)).map(|entry| entry.app.clone())
    }

    /// Has the notifications look at its newest state.
    pub fn offer(&self, app: &Application) {
        let state = self.state.lock();
        if let Some(entry) = state.entries.get(&key(app.namespace(), app.name())) {
            self.inbox.offer(|| News::Is(subject(&entry.app)));
        }
    }

    pub fn offer_all(&self) {
        self.state.lock().entries.values().for_each(|entry| self.inbox.offer(|| News::Is(subject(&entry.app))));
    }

    pub fn list(&self) -> Listing {
        let state = self.state.lock();
        let items = state.entries.values().map(|entry| entry.app.clone()).collect();
        Listing { items, resource_version: state.watched_version }
    }

    pub fn changed(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub fn follow(self: &Arc<Self>, since: Option<u64>) -> Changes {
        let (changed, began_at) = (self.changed(), self.state.lock().last_line);
        Changes { directory: self.clone(), changed, since, began_at, read_up_to: 0 }
    }
}

/// One reader's place in the journal.
pub struct Changes {
    directory: Arc<Directory>,
    changed: watch::Receiver<()>,
    /// The version of a list that the reader has. Without one, every Application is reported as added first.
    since: Option<u64>,
    began_at: u64,
    read_up_to: u64,
}

impl Changes {
    /// It is safe to cancel.
    pub async fn next(&mut self) -> Result<(Change, Arc<Application>), FellBehind> {
        loop {
            if let Some(change) = self.try_next()? {
                return Ok(change);
            }
            // It cannot close, as `directory` holds its sender.
            let _ = self.changed.changed().await;
        }
    }

    fn try_next(&mut self) -> Result<Option<(Change, Arc<Application>)>, FellBehind> {
        let state = self.directory.state.lock();
        if state.last_forgotten_line > self.read_up_to.max(self.began_at) {
            return Err(FellBehind);
        }
        for (&number, line) in state.journal.range(self.read_up_to + 1..) {
            self.read_up_to = number;
            let is_past = number <= self.began_at;
            let is_news = |version| !is_past || self.since.is_none_or(|since| version > since);
            let change = match line {
                Line::Added(key) => state.entries.get(key).filter(|entry| is_news(version(&entry.app))).map(|entry| {
                    (if is_news(entry.first_version) { Change::Added } else { Change::Modified }, &entry.app)
                }),
                Line::Modified(key) => {
                    state.entries.get(key).filter(|_| !is_past).map(|it| (Change::Modified, &it.app))
                }
                Line::Deleted(app, at) => {
                    (!is_past || self.since.is_some_and(|since| *at >= since)).then_some((Change::Deleted, app))
                }
            };
            if let Some((change, app)) = change {
                return Ok(Some((change, app.clone())));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn app(name: &str, version: usize) -> Arc<Application> {
        let mut app = Application::default();
        (app.metadata.name, app.metadata.resource_version) = (Some(name.to_owned()), Some(version.to_string()));
        Arc::new(app)
    }

    fn read(changes: &mut Changes) -> Vec<String> {
        let all = std::iter::from_fn(|| changes.try_next().unwrap());
        all.map(|(change, app)| format!("{change:?} {} {}", app.name(), version(&app))).collect()
    }

    #[test]
    fn a_reader_that_waits_costs_nothing_and_gets_the_newest_states() {
        let directory = Arc::new(Directory::default());
        (1..4).for_each(|version| directory.put(&app("a", version)));
        let mut changes = directory.follow(None);
        assert_eq!(read(&mut changes), ["Added a 3"]);
        (4..10_000).for_each(|version| directory.put(&app("a", version)));
        directory.put(&app("b", 10_000));
        assert_eq!(directory.state.lock().journal.len(), 3);
        assert_eq!(read(&mut changes), ["Modified a 9999", "Added b 10000"]);
    }

    #[test]
    fn nothing_is_lost_between_a_list_and_a_watch() {
        let directory = Arc::new(Directory::default());
        ["same", "edited", "gone"].iter().zip(1..).for_each(|(name, version)| directory.put(&app(name, version)));
        directory.note_watched(3);
        let listed = directory.list().resource_version;
        directory.remove(&app("gone", 3));
        directory.put(&app("edited", 5));
        directory.put(&app("new", 6));
        assert_eq!(read(&mut directory.follow(Some(listed))), ["Modified edited 5", "Deleted gone 3", "Added new 6"]);
    }

    #[test]
    fn a_reader_that_has_missed_a_deletion_is_told() {
        let directory = Arc::new(Directory::default());
        let mut changes = directory.follow(None);
        for app in (0..=REMEMBERED_DELETIONS).map(|number| app(&number.to_string(), number)) {
            directory.put(&app);
            directory.remove(&app);
        }
        assert_eq!(directory.state.lock().journal.len(), REMEMBERED_DELETIONS);
        assert_eq!(changes.try_next(), Err(FellBehind));
        assert_eq!(directory.follow(None).try_next(), Ok(None));
    }
}
