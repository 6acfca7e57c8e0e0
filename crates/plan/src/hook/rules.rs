//! What an object's annotations say about when it runs as a hook, and when it is deleted.

use std::fmt;

use headway_model::names::annotation;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum HookPhase {
    PreSync,
    Sync,
    PostSync,
    SyncFail,
    PreDelete,
    PostDelete,
}

impl HookPhase {
    const ALL: [Self; 6] =
        [Self::PreSync, Self::Sync, Self::PostSync, Self::SyncFail, Self::PreDelete, Self::PostDelete];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::PreSync => "PreSync",
            Self::Sync => "Sync",
            Self::PostSync => "PostSync",
            Self::SyncFail => "SyncFail",
            Self::PreDelete => "PreDelete",
            Self::PostDelete => "PostDelete",
        }
    }

    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|phase| phase.as_str() == name)
    }

    /// Every sync counts as both an install and an upgrade.
    fn of_helm(name: &str) -> Option<Self> {
        match name {
            "pre-install" | "pre-upgrade" => Some(Self::PreSync),
            "post-install" | "post-upgrade" => Some(Self::PostSync),
            "pre-delete" => Some(Self::PreDelete),
            "post-delete" => Some(Self::PostDelete),
            _ => None,
        }
    }

    fn bit(self) -> u8 {
        1 << self as u8
    }
}

impl fmt::Display for HookPhase {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hook {
    #[default]
    No,
    Runs(Rules),
    /// `Skip`, or one of Helm's hooks that Argo CD has no phase for.
    NeverApplied,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    phases: u8,
    pub delete_before_creation: bool,
    pub delete_on_success: bool,
    pub delete_on_failure: bool,
}

impl Hook {
    pub fn of(annotations: &Value) -> Self {
        let list = |key: &str| -> Vec<&str> {
            annotations[key].as_str().into_iter().flat_map(|list| list.split(',')).map(str::trim).collect()
        };
        let (argo, helm) = (list(annotation::HOOK), list(annotation::HELM_HOOK));
        let phases = |names: &[&str], parse: fn(&str) -> Option<HookPhase>| {
            names.iter().filter_map(|name| parse(name)).fold(0, |all, phase| all | phase.bit())
        };
        let phases = match (phases(&argo, HookPhase::parse), phases(&helm, HookPhase::of_helm)) {
            (0, _) if argo.contains(&"Skip") => return Self::NeverApplied,
            (0, 0) if argo.is_empty() && matches!(helm[..], [] | ["crd-install"]) => return Self::No,
            (0, 0) => return Self::NeverApplied,
            (0, phases) | (phases, _) => phases,
        };
        let (argo, helm) = (list(annotation::HOOK_DELETE_POLICY), list(annotation::HELM_HOOK_DELETE_POLICY));
        let asks = |argo_name, helm_name| argo.contains(&argo_name) || helm.contains(&helm_name);
        let (on_success, on_failure) = (asks("HookSucceeded", "hook-succeeded"), asks("HookFailed", "hook-failed"));
        Self::Runs(Rules {
            phases,
            delete_before_creation: asks("BeforeHookCreation", "before-hook-creation") || !(on_success || on_failure),
            delete_on_success: on_success,
            delete_on_failure: on_failure,
        })
    }

    /// For an object that never runs, rules with no phase and no policy.
    pub fn rules(self) -> Rules {
        if let Self::Runs(rules) = self { rules } else { Rules::default() }
    }
}

impl Rules {
    pub fn runs_in(self, phase: HookPhase) -> bool {
        self.phases & phase.bit() != 0
    }

    pub fn runs_at_all(self) -> bool {
        self.phases != 0
    }
}
