//! Which kinds a cluster serves.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;

use futures::StreamExt;
use headway_model::cluster::Scope;
use headway_model::desired::Capabilities;
use headway_model::{GroupKind, ObjectType};
use serde::Deserialize;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout};

use crate::mirror::{Change, Detail, mirror};
use crate::{Api, ApiError, Path};

/// Asks for all groups in one reply. A server too old for that sends the plain list of groups.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";
/// Discovery lags a change of a CRD by a moment, so each change is followed by a few more looks.
const LOOKS_AFTER_A_CHANGE: [Duration; 3] =
    [Duration::from_millis(200), Duration::from_secs(1), Duration::from_secs(5)];
const DEBOUNCE: Duration = Duration::from_millis(50);
/// For when a group is failing, or we may not watch CRDs.
const LOOK_WHILE_BLIND: Duration = Duration::from_secs(15);
/// How long to wait before asking again for a watch that was forbidden. A server that is starting forbids everything.
const AFTER_A_REFUSAL: std::ops::Range<Duration> = Duration::from_secs(1)..Duration::from_secs(1800);
const GROUP_TIMEOUT: Duration = Duration::from_secs(10);

/// How one version of a kind is served.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Served {
    pub version: String,
    pub plural: String,
    pub namespaced: bool,
    pub watchable: bool,
}

impl Served {
    pub(crate) fn collection(&self, kind: &GroupKind, namespace: &str) -> Path {
        Path::collection(&kind.group, &self.version, namespace, &self.plural)
    }

    /// The namespaces in which to list the kind. The empty one stands for the whole cluster.
    pub(crate) fn places<'a>(&self, scope: &'a Scope) -> Vec<&'a str> {
        match self.namespaced && scope.is_limited() {
            true => scope.namespaces.iter().map(String::as_str).collect(),
            false => scope.includes("").then_some("").into_iter().collect(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Discovery {
    /// The preferred version comes first.
    kinds: HashMap<GroupKind, Vec<Served>>,
    /// Groups whose kinds are unknown, with the cause.
    failing_groups: BTreeMap<String, String>,
    capabilities: Arc<Capabilities>,
}

impl Discovery {
    pub fn versions(&self, kind: &GroupKind) -> &[Served] {
        self.kinds.get(kind).map_or(&[], Vec::as_slice)
    }

    pub fn find(&self, object_type: &ObjectType) -> Option<&Served> {
        self.versions(&object_type.kind).iter().find(|served| served.version == object_type.version)
    }

    /// Why a kind of this group that is not found may exist all the same.
    pub fn failure(&self, group: &str) -> Option<&str> {
        self.failing_groups.get(group).map(String::as_str)
    }

    /// Every kind, in its preferred version.
    pub fn kinds(&self) -> impl Iterator<Item = (&GroupKind, &Served)> {
        self.kinds.iter().filter_map(|(kind, versions)| Some((kind, versions.first()?)))
    }

    pub fn capabilities(&self) -> &Arc<Capabilities> {
        &self.capabilities
    }

    /// `git_version` is such as `v1.34.3-eks-1a2b`. Charts would take its suffix for a pre-release.
    fn describe(&mut self, git_version: &str) {
        let kube_version = git_version.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default().to_owned();
        let mut api_versions = BTreeSet::new();
        for (kind, versions) in &self.kinds {
            // Argo CD tells charts of no others.
            for served in versions.iter().filter(|served| served.watchable) {
                let api_version = ObjectType { kind: kind.clone(), version: served.version.clone() }.api_version();
                api_versions.extend([format!("{api_version}/{}", kind.kind), api_version]);
            }
        }
        self.capabilities = Arc::new(Capabilities { kube_version, api_versions: api_versions.into_iter().collect() });
    }

    /// A chart must not lose objects because an extension server is down for a moment.
    fn keep_failing_groups_of(&mut self, known: &Self) {
        for (kind, versions) in known.kinds.iter().filter(|(kind, _)| self.failing_groups.contains_key(&kind.group)) {
            self.kinds.entry(kind.clone()).or_insert_with(|| versions.clone());
        }
    }

    fn add(&mut self, group: &str, version: &str, resource: Resource) {
        let kind = resource.response_kind.map_or(resource.kind, |response| response.kind);
        if kind.is_empty() || resource.name.contains('/') {
            return;
        }
        let allows = |verb: &str| resource.verbs.iter().flatten().any(|allowed| allowed == verb);
        self.kinds.entry(GroupKind::new(group, &kind)).or_default().push(Served {
            version: version.to_owned(),
            namespaced: resource.namespaced || resource.scope == "Namespaced",
            watchable: allows("list") && allows("watch"),
            plural: resource.name,
        });
    }
}

// One set of types reads both the aggregated and the older format.

#[derive(Default, Deserialize)]
#[serde(default)]
struct Root {
    items: Option<Vec<Group>>,
    groups: Vec<Group>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Group {
    metadata: Named,
    name: String,
    versions: Vec<Version>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    name: String,
    kind: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Version {
    version: String,
    freshness: String,
    resources: Vec<Resource>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Resource {
    #[serde(alias = "resource")]
    name: String,
    kind: String,
    response_kind: Option<Named>,
    namespaced: bool,
    scope: String,
    verbs: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ServerVersion {
    git_version: String,
}

async fn discover(api: &Api, known: &Discovery) -> Result<Discovery, ApiError> {
    let mut discovery = Discovery::default();
    let mut to_ask = Vec::new();
    for prefix in ["api", "apis"] {
        let root: Root = api.get_as(&Path::root(prefix), AGGREGATED).await?.json()?;
        if prefix == "api" && root.items.is_none() {
            to_ask.push((String::new(), "v1".to_owned()));
        }
        for group in root.groups {
            to_ask.extend(group.versions.into_iter().map(|version| (group.name.clone(), version.version)));
        }
        for Group { metadata: Named { name: group, .. }, versions, .. } in root.items.into_iter().flatten() {
            for Version { version, freshness, resources } in versions {
                if freshness == "Stale" {
                    let cause = format!("the API {group}/{version} is unavailable; check its APIService");
                    discovery.failing_groups.insert(group.clone(), cause);
                }
                resources.into_iter().for_each(|resource| discovery.add(&group, &version, resource));
            }
        }
    }
    let mut answers = futures::stream::iter(to_ask).map(|(group, version)| ask_group(api, group, version)).buffered(8);
    while let Some((group, version, answer)) = answers.next().await {
        match answer {
            Ok(resources) => resources.into_iter().for_each(|resource| discovery.add(&group, &version, resource)),
            Err(error) => {
                let cause = format!("the API {group}/{version} is unavailable: {error}");
                discovery.failing_groups.insert(group, cause);
            }
        }
    }
    discovery.keep_failing_groups_of(known);
    discovery.describe(&api.get(&Path::root("version")).await?.json::<ServerVersion>()?.git_version);
    Ok(discovery)
}

/// A server that is starting has yet to load its CRDs, and their kinds must not be taken for removed.
async fn discover_all(api: &Api, known: &Discovery) -> Result<Discovery, ApiError> {
    let discovery = discover(api, known).await?;
    if known.kinds.keys().all(|kind| discovery.kinds.contains_key(kind)) {
        return Ok(discovery);
    }
    check_readiness(api).await?;
    discover(api, known).await
}

/// Passes where we may not ask.
pub(crate) async fn check_readiness(api: &Api) -> Result<(), ApiError> {
    match api.get(&Path::root("readyz")).await {
        Err(ApiError::Refused { code: code @ 500.., .. }) => {
            Err(ApiError::Refused { code, message: "the API server says that it is not ready".to_owned() })
        }
        Err(error) if error.code().is_none() => Err(error),
        _ => Ok(()),
    }
}

/// Publishes the cluster's kinds if they have changed, and returns whether every group answered.
pub(crate) async fn refresh(api: &Api, published: &watch::Sender<Option<Arc<Discovery>>>) -> Result<bool, ApiError> {
    let known = published.borrow().clone().unwrap_or_default();
    let discovery = discover_all(api, &known).await?;
    let is_complete = discovery.failing_groups.is_empty();
    if published.borrow().as_deref() != Some(&discovery) {
        published.send_replace(Some(Arc::new(discovery)));
    }
    Ok(is_complete)
}

async fn ask_group(api: &Api, group: String, version: String) -> (String, String, Result<Vec<Resource>, ApiError>) {
    let reply = timeout(GROUP_TIMEOUT, api.get(&Path::api(&group, &version))).await;
    let reply = reply.unwrap_or(Err(ApiError::TimedOut(GROUP_TIMEOUT.as_secs())));
    (group, version, reply.and_then(|reply| Ok(reply.json::<Version>()?.resources)))
}

/// Publishes the cluster's kinds, and again whenever a CRD or an APIService changes them.
pub(crate) async fn keep_fresh(api: &Api, published: &watch::Sender<Option<Arc<Discovery>>>) -> Infallible {
    let signs = Signs::default();
    if api.link().confinement.get().is_some() {
        signs.missing_watches.store(1, Ordering::Relaxed);
        return look_when_stale(api, &signs, published).await;
    }
    tokio::select! {
        never = signs.follow(api, "apiextensions.k8s.io", "customresourcedefinitions") => never,
        never = signs.follow(api, "apiregistration.k8s.io", "apiservices") => never,
        never = look_when_stale(api, &signs, published) => never,
    }
}

/// What tells that the kinds may have changed.
#[derive(Default)]
struct Signs {
    stale: Notify,
    /// While there are any, only looking tells.
    missing_watches: AtomicU8,
}

impl Signs {
    async fn follow(&self, api: &Api, group: &str, plural: &str) -> Infallible {
        let path = Path::collection(group, "v1", "", plural);
        let mut pause = AFTER_A_REFUSAL.start;
        loop {
            let began = Instant::now();
            self.follow_until_forbidden(api, &path).await;
            if began.elapsed() > LOOK_WHILE_BLIND {
                pause = AFTER_A_REFUSAL.start;
            }
            self.missing_watches.fetch_add(1, Ordering::Relaxed);
            self.stale.notify_one();
            sleep(pause).await;
            self.missing_watches.fetch_sub(1, Ordering::Relaxed);
            pause = (pause * 4).min(AFTER_A_REFUSAL.end);
        }
    }

    async fn follow_until_forbidden(&self, api: &Api, path: &Path) {
        let (forbidden, mut last_blind_look) = (Notify::new(), Instant::now());
        let changes = mirror(api, path, Detail::MetadataOnly, |change: Change<'_>| {
            match change {
                // A watch resumes when the server has restarted, perhaps in a new version.
                Change::Resumed | Change::Put(_) | Change::Deleted(_) => self.stale.notify_one(),
                Change::Failed(error) if error.code() == Some(403) => forbidden.notify_one(),
                Change::Failed(_) if last_blind_look.elapsed() > LOOK_WHILE_BLIND => {
                    last_blind_look = Instant::now();
                    self.stale.notify_one();
                }
                _ => {}
            }
            Ok(())
        });
        tokio::select! {
            never = changes => match never {},
            () = forbidden.notified() => {}
        }
    }
}

async fn look_when_stale(api: &Api, signs: &Signs, published: &watch::Sender<Option<Arc<Discovery>>>) -> Infallible {
    let mut further_looks = LOOKS_AFTER_A_CHANGE.iter();
    loop {
        let complete = refresh(api, published).await.unwrap_or_else(|error| {
            tracing::warn!(%error, "cannot discover the cluster's kinds; trying again");
            false
        });
        let would_hear = complete && signs.missing_watches.load(Ordering::Relaxed) == 0;
        let pause = further_looks.next().copied().unwrap_or(if would_hear { Duration::MAX } else { LOOK_WHILE_BLIND });
        if timeout(pause, signs.stale.notified()).await.is_ok() {
            further_looks = LOOKS_AFTER_A_CHANGE.iter();
            sleep(DEBOUNCE).await;
        }
    }
}
