//! Watchers against real Git, served over HTTP, HTTPS and SSH on loopback.

mod credentials;
mod mirrors;
mod monorepo;
mod nested;
mod outages;
mod revisions;
mod ssh;

use std::sync::Arc;
use std::time::Duration;

use headway_model::repository::{Access, Credential, Sensitive};
use headway_sandbox::files;
use headway_sandbox::git::{GitServer, ServedRepository};
use tempfile::TempDir;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::{CommitId, PinState, Remote, Repositories, Revision, SnapshotError, Subscription, Timing};

const PATIENCE: Duration = Duration::from_secs(60);
const OFTEN: Duration = Duration::from_millis(50);

/// Quick to retry, and too patient for a slow machine to look like an outage.
fn timing() -> Timing {
    let hour = Duration::from_hours(1);
    Timing { overdue: hour, silence: hour, first_retry: OFTEN, longest_retry: OFTEN, ..Timing::default() }
}

struct World {
    repositories: Repositories,
    server: GitServer,
    repo: Arc<ServedRepository>,
    stop: CancellationToken,
    folder: TempDir,
}

impl World {
    async fn new(timing: Timing) -> Self {
        let (folder, stop) = (TempDir::new().unwrap(), CancellationToken::new());
        let server = GitServer::start(&folder.path().join("server")).await.unwrap();
        let repositories = Repositories::new(&folder.path().join("data"), timing, stop.clone()).unwrap();
        Self { repositories, repo: server.add("repo").await.unwrap(), server, stop, folder }
    }

    fn follow(&self, revision: &str) -> Subscription {
        self.follow_at(self.repo.url(), revision)
    }

    fn follow_at(&self, url: &str, revision: &str) -> Subscription {
        self.follow_with(url, revision, &Access::default())
    }

    fn follow_with(&self, url: &str, revision: &str, access: &Access) -> Subscription {
        self.repositories.subscribe(&Remote::new(url, access).unwrap(), &Revision::new(revision, ""))
    }

    /// Where `main` is, or why that is not known.
    async fn outcome(&self, url: &str, access: &Access) -> Result<CommitId, Arc<str>> {
        let state = answer(&mut self.follow_with(url, "main", access)).await;
        state.outage.map_or_else(|| Ok(state.pin.unwrap().unwrap()), Err)
    }

    async fn commit(&self, content: &str) -> CommitId {
        CommitId::parse(&self.repo.commit(files!["file" => content]).await.unwrap()).unwrap()
    }

    async fn git(&self, arguments: &str) -> String {
        self.repo.git(&arguments.split(' ').collect::<Vec<_>>()).await.unwrap()
    }
}

fn with(credential: Credential) -> Access {
    Access { credential: Some(Credential { secret: "ours".into(), ..credential }), ..Access::default() }
}

fn password(password: &str) -> Access {
    let username = headway_sandbox::git::USERNAME.into();
    with(Credential { username, password: Sensitive::new(password), ..Credential::default() })
}

#[track_caller]
fn says(outcome: Result<CommitId, Arc<str>>, complaint: &str) {
    assert!(outcome.as_ref().is_err_and(|outage| outage.contains(complaint)), "{outcome:?} lacks {complaint:?}");
}

fn pinned(commit: CommitId) -> PinState {
    PinState { pin: Some(Ok(commit)), ..PinState::default() }
}

async fn until(subscription: &mut Subscription, holds: impl Fn(&PinState) -> bool) -> PinState {
    loop {
        let status = subscription.status();
        if let Some(state) = status.known.as_ref().filter(|state| !status.is_waiting && holds(state)) {
            // Only signatures tell one tag of a commit from another.
            return PinState { tag: None, ..state.clone() };
        }
        timeout(PATIENCE, subscription.changed()).await.unwrap_or_else(|_| panic!("stuck at {status:?}"));
    }
}

async fn answer(subscription: &mut Subscription) -> PinState {
    until(subscription, |_| true).await
}

async fn refreshed(subscription: &mut Subscription) -> PinState {
    subscription.refresh();
    answer(subscription).await
}

async fn eventually(what: &str, holds: impl Fn() -> bool) {
    let asking = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(PATIENCE, asking).await.expect(what);
}

fn content(subscription: &Subscription, commit: CommitId) -> Result<String, SnapshotError> {
    let snapshot = subscription.mirror().snapshot(commit);
    let id = snapshot.root()?.get(b"file").unwrap().id;
    Ok(String::from_utf8(snapshot.read(id, 1 << 20)?).unwrap())
}
