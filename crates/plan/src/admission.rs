//! Whether an Application's spec may be acted on at all.

use std::sync::Arc;

use headway_model::application::{Application, Source};
use headway_model::names::IN_CLUSTER_SERVER;
use headway_model::settings::Settings;
use headway_model::signatures::Keyring;

use crate::account::Account;
use crate::clusters;
pub use crate::clusters::RegisteredCluster;
use crate::policy::{NotPermitted, Placement, Policy};

#[derive(Clone, Debug)]
pub enum Admission {
    Admitted(Placement),
    /// Nothing is rendered or synced, but the Application can still be deleted with its objects.
    Refused(Placement, Vec<String>),
    Unplaced(Unplaced),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unplaced {
    #[error("Application referencing project {0} which does not exist; create the AppProject or name another")]
    MissingProject(String),
    #[error("the destination has neither `server` nor `name`; set one")]
    NoCluster,
    #[error("the destination has both `server` and `name`; keep one")]
    ServerAndName,
    #[error("the destination cluster {0} is not registered; check the spelling, or add a cluster Secret")]
    UnknownCluster(String),
    #[error("several cluster Secrets have the name {0}; rename one, or use `server`")]
    AmbiguousName(String),
    #[error("the destination {IN_CLUSTER_SERVER} is turned off by `cluster.inClusterEnabled` in argocd-cm")]
    InClusterDisabled,
    #[error("the cluster Secret {secret} cannot be used: {cause}; correct it")]
    MalformedCluster { secret: String, cause: String },
    #[error("{0}; nothing is synced or deleted until it is corrected")]
    InvalidSettings(String),
    #[error(transparent)]
    ForeignNamespace(NotPermitted),
    #[error("{0}")]
    IncompleteProject(String),
}

impl Admission {
    pub fn of(
        app: &Application,
        policy: Option<Arc<Policy>>,
        clusters: &[RegisteredCluster],
        settings: &Settings,
    ) -> Self {
        match place(app, policy, clusters, settings) {
            Err(unplaced) => Self::Unplaced(unplaced),
            Ok(placement) => match faults(app, &placement) {
                faults if faults.is_empty() => Self::Admitted(placement),
                faults => Self::Refused(placement, faults),
            },
        }
    }

    /// The placement, or every reason against the spec.
    pub fn verdict(&self) -> Result<&Placement, Vec<String>> {
        match self {
            Self::Admitted(placement) => Ok(placement),
            Self::Refused(_, faults) => Err(faults.clone()),
            Self::Unplaced(unplaced) => Err(vec![unplaced.to_string()]),
        }
    }

    pub fn placement(&self) -> Result<&Placement, &Unplaced> {
        match self {
            Self::Admitted(placement) | Self::Refused(placement, _) => Ok(placement),
            Self::Unplaced(unplaced) => Err(unplaced),
        }
    }
}

fn place(
    app: &Application,
    policy: Option<Arc<Policy>>,
    clusters: &[RegisteredCluster],
    settings: &Settings,
) -> Result<Placement, Unplaced> {
    if let Some(invalid) = settings.invalid.iter().find(|invalid| invalid.stops_syncs()) {
        return Err(Unplaced::InvalidSettings(invalid.to_string()));
    }
    check_origin(app, policy.as_deref(), settings)?;
    let cluster = clusters::usable(&app.spec.destination, clusters, settings)?;
    let policy = policy.ok_or_else(|| Unplaced::MissingProject(app.spec.project().to_owned()))?;
    if let Some(flaw) = &policy.flaw {
        return Err(Unplaced::IncompleteProject(flaw.clone()));
    }
    let account = Account::of(app, &policy.project, &cluster.server, settings);
    Ok(Placement { cluster, policy, account })
}

/// An Application outside Headway's namespace counts for nothing until its project admits it from there.
pub fn check_origin(app: &Application, policy: Option<&Policy>, settings: &Settings) -> Result<(), Unplaced> {
    match policy {
        _ if app.namespace() == settings.home_of(app) => Ok(()),
        Some(policy) => policy.check_source_namespace(app.namespace()).map_err(Unplaced::ForeignNamespace),
        None => Err(Unplaced::MissingProject(app.spec.project().to_owned())),
    }
}

fn faults(app: &Application, placement: &Placement) -> Vec<String> {
    let mut faults = if app.spec.source_hydrator.is_some() {
        vec!["`sourceHydrator` is not supported; point `source` at the hydrated branch".to_owned()]
    } else {
        source_faults(app.spec.sources(), placement)
    };
    faults.extend(placement.check_namespace(app.spec.destination.namespace()).err().map(|fault| fault.to_string()));
    faults
}

/// What is wrong with the sources of a spec, or of an operation that brings its own.
pub fn source_faults(sources: &[Source], placement: &Placement) -> Vec<String> {
    if sources.is_empty() {
        return vec!["the spec has no source; set `source` or `sources`".to_owned()];
    }
    let fault = |source: &Source| match source.repo_url.trim() {
        "" => Some("a source has no `repoURL`".to_owned()),
        url => placement.check_repository(url).err().map(|fault| fault.to_string()),
    };
    sources
        .iter()
        .filter_map(fault)
        .chain(placement.policy.signature_demands(sources, &Keyring::default()).err())
        .collect()
}
