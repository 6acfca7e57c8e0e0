//! Resolves renders against the destination, once for each render and not for each pass.

use std::sync::Arc;

use headway_cluster::Discovery;
use headway_model::application::Application;
use headway_model::desired::Rendered;
use headway_model::settings::Settings;
use headway_model::{GroupKind, Manifest};
use headway_plan::takeover::Home;
use headway_plan::target::{Claimant, Kinds, Targets};

#[derive(Default)]
pub(crate) struct TargetCache(Vec<Resolved>);

struct Resolved {
    manifests: Arc<[Manifest]>,
    settings: Arc<Settings>,
    discovery: Arc<Discovery>,
    namespace: String,
    is_here: bool,
    targets: Arc<Targets>,
}

struct Destination<'a> {
    discovery: &'a Discovery,
    settings: &'a Settings,
    server: &'a str,
}

impl Kinds for Destination<'_> {
    fn is_namespaced(&self, kind: &GroupKind) -> Option<bool> {
        self.discovery.versions(kind).first().map(|served| served.namespaced)
    }

    fn is_excluded(&self, kind: &GroupKind) -> bool {
        self.settings.resource_filter.excludes(kind, self.server)
    }

    fn home(&self) -> Option<Home> {
        Some(Home::new(self.settings, &self.settings.namespace, self.server))
    }
}

impl TargetCache {
    /// Equal renders get the same `Arc`.
    pub fn resolve<const N: usize>(
        &mut self,
        app: &Application,
        renders: [Option<&Arc<Rendered>>; N],
        settings: &Arc<Settings>,
        discovery: &Arc<Discovery>,
        server: &str,
    ) -> [Option<Arc<Targets>>; N] {
        let namespace = app.spec.destination.namespace();
        let is_here = Home::is_at(settings, server);
        self.0.retain(|resolved| {
            renders.iter().flatten().any(|rendered| Arc::ptr_eq(&rendered.manifests, &resolved.manifests))
                && Arc::ptr_eq(&resolved.settings, settings)
                && Arc::ptr_eq(&resolved.discovery, discovery)
                && resolved.namespace == namespace
                && resolved.is_here == is_here
        });
        renders.map(|rendered| {
            let manifests = &rendered?.manifests;
            if let Some(resolved) = self.0.iter().find(|resolved| Arc::ptr_eq(&resolved.manifests, manifests)) {
                return Some(resolved.targets.clone());
            }
            let claimant = Claimant::of(app, settings);
            let targets = Arc::new(Targets::resolve(manifests, claimant, &Destination { discovery, settings, server }));
            self.0.push(Resolved {
                manifests: manifests.clone(),
                settings: settings.clone(),
                discovery: discovery.clone(),
                namespace: namespace.to_owned(),
                is_here,
                targets: targets.clone(),
            });
            Some(targets)
        })
    }
}
