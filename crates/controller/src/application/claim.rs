//! Keeps one Application's claims in step with what it declares.

use std::sync::{Arc, Weak};

use headway_model::application::{Application, ResourceStatus};
use headway_plan::admission::Admission;
use headway_plan::policy::Policy;
use headway_plan::target::Targets;
use tokio::sync::Notify;

use crate::claims::Claimant;
use crate::context::Context;

pub(super) struct Claim {
    pub claimant: Claimant,
    /// What the claims were last worked out from.
    basis: Option<(Weak<Targets>, Weak<Policy>)>,
}

impl Claim {
    /// Until it has rendered, an Application declares what it declared last.
    pub fn new(context: &Context, app: &Application, instance: &Arc<str>, wake: &Arc<Notify>) -> Self {
        let server = context.configuration.read().server_of(app).unwrap_or_default();
        let mut claimant = context.claims.join(&server, instance.clone(), wake.clone());
        let declared =
            app.inventory().iter().filter(|entry| entry.requires_pruning != Some(true) && entry.hook != Some(true));
        if context.configuration.read().recognises(app) {
            claimant.declare(declared.map(ResourceStatus::key).collect());
        }
        Self { claimant, basis: None }
    }

    pub fn withdraw(&mut self) {
        self.basis = None;
        self.claimant.declare([].into());
    }

    /// Only an Application that may deploy an object claims it. One that cannot render keeps its last claims.
    pub fn update(&mut self, app: &Application, admission: &Admission, targets: Option<&Arc<Targets>>) {
        let Ok(placement) = admission.placement() else { return };
        if app.is_being_deleted() || admission.verdict().is_err() {
            return self.withdraw();
        }
        let Some(targets) = targets else { return };
        let basis = (Arc::downgrade(targets), Arc::downgrade(&placement.policy));
        if self.basis.as_ref().is_none_or(|known| !known.0.ptr_eq(&basis.0) || !known.1.ptr_eq(&basis.1)) {
            let keys = targets.objects.iter().map(|target| &target.key);
            self.claimant.declare(keys.filter(|key| placement.check_object(key).is_ok()).cloned().collect());
            self.basis = Some(basis);
        }
    }
}
