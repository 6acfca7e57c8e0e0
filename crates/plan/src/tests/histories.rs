//! Random histories of commits, edits, faults and crashes, from a fixed seed.

use std::collections::BTreeMap;

use headway_model::application::SyncCode;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::world::*;

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

/// For each declared name, its value and its wave.
type Commit = BTreeMap<&'static str, (u8, i32)>;

#[derive(Clone, Debug)]
enum Happening {
    Commit(Commit),
    BrokenCommit,
    Edit(&'static str),
    Remove(&'static str),
    Refuse(&'static str),
    ToggleReadable,
    Terminate,
    Crash,
    Wait(u64),
    Pass,
}

fn commit() -> impl Strategy<Value = Commit> {
    prop::collection::btree_map(prop::sample::select(&NAMES[..]), (0..2_u8, -1..2_i32), 1..=NAMES.len())
}

fn happening() -> impl Strategy<Value = Happening> {
    let name = || prop::sample::select(&NAMES[..]);
    prop_oneof![
        3 => commit().prop_map(Happening::Commit),
        1 => Just(Happening::BrokenCommit),
        1 => name().prop_map(Happening::Edit),
        1 => name().prop_map(Happening::Remove),
        1 => name().prop_map(Happening::Refuse),
        1 => Just(Happening::ToggleReadable),
        1 => Just(Happening::Terminate),
        2 => Just(Happening::Crash),
        1 => (1..400_u64).prop_map(Happening::Wait),
        10 => Just(Happening::Pass),
    ]
}

/// Two kinds, so that a kind can leave the render while an object of it remains.
fn objects(commit: &Commit) -> Vec<Value> {
    let kind = |name: &str| if name == "d" { "Widget" } else { "ConfigMap" };
    let declare = |(name, (value, wave)): (&&str, &(u8, i32))| {
        in_wave(*wave, merged(object("v1", kind(name), name), json!({"data": {"value": value.to_string()}})))
    };
    commit.iter().map(declare).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nothing_declared_is_deleted_and_the_last_commit_wins_in_silence(
        history in prop::collection::vec(happening(), 0..60),
        last in commit(),
    ) {
        let mut world = World::new();
        let mut declared = Commit::new();
        for happening in history {
            match happening {
                Happening::Commit(commit) => {
                    world.commit(&objects(&commit));
                    declared = commit;
                }
                Happening::BrokenCommit => _ = world.commit_broken(),
                Happening::Edit(name) => _ = world.edit(name, json!({"data": {"value": "edited"}})),
                Happening::Remove(name) => _ = world.remove(name),
                Happening::Refuse(name) => world.refused = [name.to_owned()].into(),
                Happening::ToggleReadable => {
                    world.unreadable_kinds = &world.unreadable_kinds ^ &["Widget".to_owned()].into();
                }
                Happening::Terminate if world.app.operation.is_some() => {
                    world.patch(json!({"status": {"operationState": {"phase": "Terminating"}}}));
                }
                Happening::Terminate => {}
                Happening::Crash => world.crash(),
                Happening::Wait(seconds) => _ = world.wait(seconds),
                Happening::Pass => _ = world.pass(),
            }
            for change in std::mem::take(&mut world.log) {
                let deleted = change.strip_prefix("delete ").unwrap_or_default();
                prop_assert!(!declared.contains_key(deleted), "{change}, though {declared:?} is declared");
            }
        }
        world.refused.clear();
        world.unreadable_kinds.clear();
        world.commit(&objects(&last)).settle();
        for _ in 0..10 {
            world.wait(300).settle();
        }
        let live: BTreeMap<_, _> = world.live.iter().map(|(key, object)| (key.name.as_str(), object["data"]["value"].clone())).collect();
        prop_assert_eq!(live, last.iter().map(|(name, (value, _))| (*name, json!(value.to_string()))).collect());
        prop_assert_eq!((world.sync_code(), world.conditions(), world.wake_at), (SyncCode::Synced, String::new(), None));
    }
}
