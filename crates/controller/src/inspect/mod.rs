//! Looks at one Application's manifests and objects when someone asks.
//!
//! It reads from the Application's feed and from the shared watches where those run, and otherwise asks the sources
//! and the cluster itself. So it needs nothing of the Application's task, which a read-only controller does not have.

mod consequences;
mod difference;
mod live;
mod object;
mod render;
mod survey;
mod tree;

use std::sync::Arc;
use std::time::Duration;

pub use difference::Difference;
use headway_cluster::{Api, ApiError, Cluster, Contact, Discovery, Path};
use headway_model::application::Application;
use headway_model::desired::RenderFailure;
use headway_model::settings::Settings;
use headway_model::{GroupKind, ObjectKey, ObjectType};
use headway_plan::admission::Unplaced;
use headway_plan::clusters::describe_outage;
use headway_plan::policy::{NotPermitted, Placement};
pub use object::LiveObject;
pub use render::Revisions;
use survey::Surveys;
use tokio::sync::{Notify, Semaphore};
use tokio::time::timeout;
pub use tree::TreeWatch;

use crate::context::Context;

const CONNECTION_PATIENCE: Duration = Duration::from_secs(20);
/// For a turn, a fetch and a render together.
const SOURCE_PATIENCE: Duration = Duration::from_secs(120);
const SOURCES_AT_ONCE: usize = 32;
const REQUESTS_AT_ONCE: usize = 8;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Trouble {
    /// The request, the spec or what the sources hold is at fault.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    Unavailable(String),
    #[error(transparent)]
    Cluster(#[from] ApiError),
}

impl From<&Unplaced> for Trouble {
    fn from(unplaced: &Unplaced) -> Self {
        Self::Invalid(unplaced.to_string())
    }
}

impl From<NotPermitted> for Trouble {
    fn from(refusal: NotPermitted) -> Self {
        Self::Forbidden(refusal.to_string())
    }
}

pub(crate) struct Inspections {
    source_turns: Semaphore,
    surveys: Arc<Surveys>,
}

impl Default for Inspections {
    fn default() -> Self {
        Self { source_turns: Semaphore::new(SOURCES_AT_ONCE), surveys: Arc::default() }
    }
}

impl Inspections {
    pub async fn consult_sources<T>(
        &self,
        answer: impl Future<Output = Result<T, RenderFailure>>,
    ) -> Result<T, Trouble> {
        let in_turn = async {
            let _turn = self.source_turns.acquire().await;
            answer.await
        };
        match timeout(SOURCE_PATIENCE, in_turn).await {
            Ok(Ok(answer)) => Ok(answer),
            Ok(Err(RenderFailure { message, transient: false })) => Err(Trouble::Invalid(message)),
            Ok(Err(RenderFailure { message, .. })) => Err(Trouble::Unavailable(message)),
            Err(_) => Err(Trouble::Unavailable(format!(
                "the sources have not been read after {} s; try again",
                SOURCE_PATIENCE.as_secs()
            ))),
        }
    }
}

/// One state of an Application, with its destination.
#[derive(Clone)]
pub struct Inspection {
    context: Arc<Context>,
    app: Arc<Application>,
    settings: Arc<Settings>,
    placement: Placement,
    cluster: Arc<Cluster>,
    discovery: Arc<Discovery>,
}

impl Inspection {
    pub(crate) async fn begin(context: &Arc<Context>, app: &Arc<Application>) -> Result<Self, Trouble> {
        let (settings, admission) = {
            let configuration = context.configuration.read();
            (configuration.settings.clone(), configuration.admit(app))
        };
        let placement = admission.placement()?.clone();
        let cluster = context.clusters.connection(&context.cluster, &placement.cluster);
        let wake = Arc::new(Notify::new());
        let _waker = cluster.wake_on_change(wake.clone());
        let connected = async {
            loop {
                match (cluster.contact(), cluster.discovery()) {
                    (Contact::Good | Contact::Lost(_), Some(discovery)) => return Ok(discovery),
                    (Contact::Lost(cause), None) => return Err(describe_outage(&placement.cluster, cause)),
                    _ => wake.notified().await,
                }
            }
        };
        let silent = |_| Err(format!("the cluster {} has not answered yet; try again", placement.cluster.server));
        let discovery = timeout(CONNECTION_PATIENCE, connected).await.unwrap_or_else(silent);
        let discovery = discovery.map_err(Trouble::Unavailable)?;
        Ok(Self { context: context.clone(), app: app.clone(), settings, placement, cluster, discovery })
    }

    /// The destination, with the rights that the project gives this Application.
    pub fn api(&self) -> Result<Api, Trouble> {
        let user = self.placement.account.user().map_err(|reason| Trouble::Forbidden(reason.to_owned()))?;
        Ok(self.cluster.api().acting_as(user))
    }

    fn require_contact(&self) -> Result<(), Trouble> {
        match self.cluster.contact() {
            Contact::Lost(cause) => Err(Trouble::Unavailable(describe_outage(&self.placement.cluster, cause))),
            Contact::Good | Contact::Unsure => Ok(()),
        }
    }

    fn excludes(&self, kind: &GroupKind) -> bool {
        self.settings.resource_filter.excludes(kind, &self.placement.cluster.server)
    }

    fn may_see(&self, key: &ObjectKey) -> bool {
        self.placement.check_object(key).is_ok() && !self.excludes(&key.kind)
    }

    /// None where the cluster does not serve the type.
    fn collection(&self, object_type: &ObjectType, namespace: &str) -> Option<Path> {
        let served = self.discovery.find(object_type).filter(|served| served.namespaced != namespace.is_empty())?;
        Some(Path::collection(&object_type.kind.group, &served.version, namespace, &served.plural))
    }
}
