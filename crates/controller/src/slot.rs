//! The newest known state of one Application, between the watch that delivers it and the task that works on it.

use std::sync::Arc;

use headway_cluster::ResourceVersion;
use headway_model::application::{Application, Phase};
use headway_plan::done::Standing;
use headway_plan::shares::Share;
use headway_render::Feed;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::directory::Directory;
use crate::metrics::Tally;
use crate::replicas::Tenure;

pub(crate) struct Slot {
    pub wake: Arc<Notify>,
    /// Cuts the pass under way short, so that a slow server cannot hold up a terminate or a delete.
    pub interrupt: Notify,
    pub tally: Mutex<Tally>,
    echo: Notify,
    state: Mutex<State>,
    directory: Arc<Directory>,
}

#[derive(Default)]
struct State {
    app: Option<Arc<Application>>,
    /// The state came in a reply, and the watch has not got that far.
    is_ahead: bool,
    /// The feed of its sources, if it has one, and the state that the task chose it for.
    followed: Option<(Arc<Application>, Option<Arc<Feed>>)>,
    /// False while the status may be from before this process, or from before it lost sight of the objects.
    is_status_current: bool,
    /// Set while a task of this replica works on it.
    tenure: Option<Arc<Tenure>>,
}

fn version(app: &Application) -> ResourceVersion {
    ResourceVersion::parse(app.metadata.resource_version.as_deref().unwrap_or_default())
}

fn urgent_requests(app: &Application) -> [bool; 2] {
    [app.is_being_deleted(), app.operation_state().is_some_and(|state| state.phase == Phase::Terminating)]
}

impl Slot {
    pub fn new(directory: Arc<Directory>) -> Self {
        Self {
            wake: Arc::default(),
            interrupt: Notify::new(),
            tally: Mutex::default(),
            echo: Notify::new(),
            state: Mutex::default(),
            directory,
        }
    }

    /// None once the Application is gone.
    pub fn latest(&self) -> Option<Arc<Application>> {
        self.state.lock().app.clone()
    }

    pub fn is_staffed(&self) -> bool {
        self.state.lock().tenure.is_some()
    }

    /// Returns the Application unless it is gone or has a task already. The caller must start one.
    pub fn staff(&self, tenure: &Arc<Tenure>) -> Option<Arc<Application>> {
        let mut state = self.state.lock();
        let app = state.app.clone().filter(|_| state.tenure.is_none())?;
        state.tenure = Some(tenure.clone());
        Some(app)
    }

    pub fn vacate(&self) {
        *self.tally.lock() = Tally::default();
        let mut state = self.state.lock();
        (state.tenure, state.followed, state.is_status_current) = (None, None, false);
    }

    /// Its share, if a task of this replica has yet to bring its status up to date.
    pub fn share_if_outdated(&self) -> Option<Share> {
        let state = self.state.lock();
        state.tenure.as_ref().filter(|_| !state.is_status_current).map(|tenure| tenure.share.clone())
    }

    /// As this replica's own task knows it.
    pub fn standing(&self) -> Option<Standing> {
        let (app, followed) = {
            let state = self.state.lock();
            (state.app.clone()?, state.followed.clone().filter(|_| state.is_status_current))
        };
        let outcome = match followed.filter(|(then, _)| Arc::ptr_eq(then, &app) || then.spec == app.spec) {
            Some((_, Some(feed))) => feed.caught_up().map(|desired| desired.outcome),
            Some((_, None)) => Some(None),
            None => None,
        };
        Some(Standing { app, is_catching_up: outcome.is_none(), rendered: outcome.flatten().and_then(Result::ok) })
    }

    /// Returns whether the Application has changed since the last call.
    pub fn set_feed(&self, app: &Arc<Application>, feed: Option<Arc<Feed>>) -> bool {
        let before = self.state.lock().followed.replace((app.clone(), feed));
        before.is_none_or(|(then, _)| !Arc::ptr_eq(&then, app))
    }

    pub fn set_status_current(&self, is_current: bool) {
        self.state.lock().is_status_current = is_current;
    }

    pub fn on_watch(&self, app: Application) {
        let mut state = self.state.lock();
        if let Some(known) = state.app.clone() {
            if state.is_ahead && version(&known).is_after(version(&app)) {
                return;
            }
            state.is_ahead = false;
            self.echo.notify_waiters();
            if known.metadata.resource_version == app.metadata.resource_version {
                return;
            }
            if has_new_urgent_request(&known, &app) {
                self.interrupt.notify_waiters();
            }
        }
        self.directory.put(state.app.insert(compact(app)));
        self.wake.notify_one();
    }

    /// Returns once the watch has delivered our last write, and so every earlier change to the Applications that it covers.
    pub async fn echoed(&self) {
        let echo = self.echo.notified();
        if self.state.lock().is_ahead {
            echo.await;
        }
    }

    pub fn on_reply(&self, app: Application) {
        let mut state = self.state.lock();
        let Some(known) = state.app.as_deref().map(version).filter(|known| !known.is_after(version(&app))) else {
            return;
        };
        state.is_ahead |= version(&app).is_after(known);
        self.directory.put(state.app.insert(compact(app)));
    }

    /// Takes in the reply to a change that a user has made through the API.
    pub fn on_request(&self, app: Application) {
        let Some(known) = self.latest().filter(|known| known.metadata.uid == app.metadata.uid) else { return };
        let is_urgent = has_new_urgent_request(&known, &app);
        self.on_reply(app);
        if is_urgent {
            self.interrupt.notify_waiters();
        }
        self.wake.notify_one();
    }

    pub fn on_removal(&self) {
        let gone = std::mem::take(&mut *self.state.lock()).app;
        gone.iter().for_each(|app| self.directory.remove(app));
        self.interrupt.notify_waiters();
        self.wake.notify_one();
    }
}

fn has_new_urgent_request(before: &Application, now: &Application) -> bool {
    urgent_requests(now).into_iter().zip(urgent_requests(before)).any(|(now, before)| now && !before)
}

fn compact(mut app: Application) -> Arc<Application> {
    app.metadata.managed_fields = None;
    // The copy has no spare room in its lists, and lies apart from what the parser leaves behind.
    Arc::new(app.clone())
}
