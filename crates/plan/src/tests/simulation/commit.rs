//! What a random commit declares.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::hook::HookPhase;
use crate::tests::world::*;

/// The claim takes time to become healthy, and the Widget's kind can leave the render while an object of it remains.
pub const OBJECTS: [(&str, &str); 4] =
    [("a", "ConfigMap"), ("b", "ConfigMap"), ("c", "PersistentVolumeClaim"), ("d", "Widget")];
/// The last is a `generateName`.
pub const HOOKS: [&str; 3] = ["h", "i", "j-"];
const PHASES: [&str; 9] =
    ["PreSync", "PreSync", "Sync", "PostSync", "PostSync", "SyncFail", "PreSync,PostSync", "PreDelete", "PostDelete"];
const POLICIES: [&str; 4] = ["BeforeHookCreation", "HookSucceeded", "HookSucceeded,HookFailed", "HookFailed"];

pub type Place = (HookPhase, i32);

#[derive(Clone, Debug)]
pub struct Commit {
    /// By name: the kind, the value and the wave.
    pub objects: BTreeMap<&'static str, (&'static str, u8, i32)>,
    /// By name: the phases, the delete policy and the wave.
    pub hooks: BTreeMap<&'static str, (&'static str, &'static str, i32)>,
}

impl Commit {
    /// The last commit has something that no other had.
    pub fn random(random: &mut Rng, is_last: bool) -> Self {
        let mut commit = Self { objects: BTreeMap::new(), hooks: BTreeMap::new() };
        for (name, kind) in OBJECTS {
            if random.u8(..3) > 0 || (name == "d" && commit.objects.is_empty()) {
                commit.objects.insert(name, (kind, random.u8(..2), random.i32(-1..2)));
            }
        }
        commit.objects.extend(is_last.then_some(("z", ("ConfigMap", 0, 0))));
        for name in HOOKS {
            if random.u8(..5) < 2 {
                let (phases, policy) = (random.choice(PHASES).unwrap(), random.choice(POLICIES).unwrap());
                commit.hooks.insert(name, (phases, policy, random.i32(-1..2)));
            }
        }
        commit
    }

    pub fn manifests(&self) -> Vec<Value> {
        let objects = self.objects.iter().map(|(name, (kind, value, wave))| {
            in_wave(*wave, merged(object("v1", kind, name), json!({"data": {"value": value.to_string()}})))
        });
        let hooks = self.hooks.iter().map(|(name, (phases, policy, wave))| {
            let naming = if name.ends_with('-') { json!({"name": null, "generateName": name}) } else { json!({}) };
            merged(in_wave(*wave, deleted_on(policy, hook(name, phases))), json!({"metadata": naming}))
        });
        objects.chain(hooks).collect()
    }

    pub fn values(&self) -> BTreeMap<String, Value> {
        self.objects.iter().map(|(name, (_, value, _))| (name.to_string(), json!(value.to_string()))).collect()
    }

    /// Everything that a sync does before this place.
    pub fn before(&self, place: Place) -> Vec<(&'static str, Option<HookPhase>)> {
        let objects = self.objects.iter().filter(|(_, (.., wave))| (HookPhase::Sync, *wave) < place);
        let hooks = self.hooks.iter().flat_map(|(name, (phases, _, wave))| {
            let phases = phases.split(',').filter_map(HookPhase::parse);
            phases.filter(move |phase| (*phase, *wave) < place).map(|phase| (*name, Some(phase)))
        });
        objects.map(|(name, _)| (*name, None)).chain(hooks).collect()
    }

    pub fn runs_after_deletion(&self, name: &str) -> bool {
        self.hooks.get(declared_name(name)).is_some_and(|(phases, ..)| *phases == "PostDelete")
    }
}

/// Without a generated suffix.
pub fn declared_name(name: &str) -> &'static str {
    let names = OBJECTS.into_iter().map(|(name, _)| name).chain(HOOKS).chain(["z"]);
    names.into_iter().find(|declared| name.starts_with(declared)).unwrap()
}
