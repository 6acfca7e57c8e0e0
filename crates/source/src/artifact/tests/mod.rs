//! Watchers against a chart repository and a real registry on loopback.

mod charts;
mod outages;
mod registries;
mod store;

use std::path::PathBuf;
use std::time::Duration;

use headway_model::repository::{Access, Credential, Sensitive};
use headway_sandbox::artifacts::{ChartRepository, USERNAME};
use headway_sandbox::files;
use tempfile::TempDir;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::{Artifact, ArtifactPin, ArtifactState, ArtifactSubscription, Artifacts, STORE_BYTES};
use crate::{SnapshotError, Timing};

const PATIENCE: Duration = Duration::from_secs(60);
const OFTEN: Duration = Duration::from_millis(50);
const NEVER: Duration = Duration::from_hours(1);

/// Retries only when asked, and is too patient for a slow machine to look like an outage.
fn calm() -> Timing {
    Timing { overdue: NEVER, silence: NEVER, first_retry: NEVER, longest_retry: NEVER, ..Timing::default() }
}

fn eager() -> Timing {
    Timing { first_retry: OFTEN, longest_retry: OFTEN, ..calm() }
}

struct World {
    artifacts: Artifacts,
    charts: ChartRepository,
    stop: CancellationToken,
    folder: TempDir,
}

impl World {
    async fn new(timing: Timing) -> Self {
        let (folder, stop) = (TempDir::new().unwrap(), CancellationToken::new());
        let artifacts = Artifacts::new(&folder.path().join("store"), timing, stop.clone()).unwrap();
        Self { artifacts, charts: ChartRepository::start().await.unwrap(), stop, folder }
    }

    fn restart(&mut self, timing: Timing) {
        self.restart_with_room(timing, STORE_BYTES);
    }

    fn restart_with_room(&mut self, timing: Timing, room: u64) {
        std::mem::take(&mut self.stop).cancel();
        self.artifacts = Artifacts::with_room(&self.store(), room, timing, self.stop.clone()).unwrap();
    }

    fn store(&self) -> PathBuf {
        self.folder.path().join("store")
    }

    fn publish(&self, version: &str, value: &str) {
        self.charts.publish("web", version, files!["value" => value]).unwrap();
    }

    fn follow(&self, version: &str) -> ArtifactSubscription {
        self.follow_as(version, &Access::default())
    }

    fn follow_as(&self, version: &str, access: &Access) -> ArtifactSubscription {
        self.artifacts.subscribe(&chart(self.charts.url(), "web", version), access)
    }
}

fn chart(repository: &str, name: &str, version: &str) -> Artifact {
    Artifact::Chart {
        repository: repository.into(),
        name: name.into(),
        version: version.into(),
        pass_credentials: false,
    }
}

fn login(secret: &str, password: &str) -> Access {
    let (secret, username, password) = (secret.into(), USERNAME.into(), Sensitive::new(password));
    Access { credential: Some(Credential { secret, username, password, ..Credential::default() }), ..Access::default() }
}

async fn until(subscription: &mut ArtifactSubscription, holds: impl Fn(&ArtifactState) -> bool) -> ArtifactState {
    loop {
        let status = subscription.status();
        if let Some(state) = status.known.as_ref().filter(|state| !status.is_waiting && holds(state)) {
            return state.clone();
        }
        timeout(PATIENCE, subscription.changed()).await.unwrap_or_else(|_| panic!("stuck at {status:?}"));
    }
}

async fn answer(subscription: &mut ArtifactSubscription) -> ArtifactState {
    until(subscription, |_| true).await
}

async fn refreshed(subscription: &mut ArtifactSubscription) -> ArtifactState {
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

impl ArtifactState {
    #[track_caller]
    fn pinned(&self) -> &ArtifactPin {
        let Some(Ok(pin)) = &self.pin else { panic!("no pin in {self:?}") };
        pin
    }

    fn is_pinned(&self) -> bool {
        matches!(self, Self { pin: Some(Ok(_)), outage: None })
    }

    #[track_caller]
    fn read(&self, name: &str) -> Result<String, SnapshotError> {
        let files = &self.pinned().files;
        let id = files.root()?.get(name.as_bytes()).unwrap().id;
        Ok(String::from_utf8(files.read(id, 1 << 20)?).unwrap())
    }

    #[track_caller]
    fn value(&self) -> String {
        self.read("value").unwrap()
    }

    #[track_caller]
    fn assert_failure(&self, part: &str) {
        assert!(matches!(self, Self { pin: Some(Err(it)), outage: None } if it.contains(part)), "{part}: {self:?}");
    }

    #[track_caller]
    fn assert_outage(&self, part: &str) {
        assert!(self.outage.as_ref().is_some_and(|outage| outage.contains(part)), "{part}: {self:?}");
    }
}
