use std::fs;
use std::path::Path;

use headway_sandbox::git::Availability;

use super::*;

/// The file `value` of each entry.
fn values_on_disk(store: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(store).unwrap().map(|entry| entry.unwrap().path().join("files/value"));
    entries.filter(|path| path.exists()).collect()
}

#[tokio::test]
async fn after_a_restart_only_an_exact_version_stands_in() {
    let mut world = World::new(calm()).await;
    for value in ["replaced", "latest"] {
        world.publish("1.0.0", value);
        answer(&mut world.follow("1.x")).await;
    }
    world.restart(calm());
    assert_eq!(answer(&mut world.follow("1.x")).await.value(), "latest");
    assert_eq!(world.charts.requests(".tgz"), 2);

    world.restart(calm());
    world.charts.set(Availability::Down);
    let exact = answer(&mut world.follow("1.0.0")).await;
    exact.assert_outage("503");
    assert_eq!(exact.value(), "latest");
    assert_eq!(answer(&mut world.follow("1.x")).await.pin, None);
    assert_eq!(answer(&mut world.follow_as("1.0.0", &login("other", "x"))).await.pin, None);

    world.restart(Timing { overdue: OFTEN, ..calm() });
    world.charts.set(Availability::Hung);
    assert_eq!(until(&mut world.follow("1.0.0"), |state| state.pin.is_some()).await.value(), "latest");
}

#[tokio::test]
async fn a_version_that_was_withdrawn_does_not_come_back_in_an_outage() {
    let mut world = World::new(calm()).await;
    world.publish("1.0.0", "withdrawn");
    let mut web = world.follow("1.0.0");
    answer(&mut web).await;
    world.charts.put("/charts/index.yaml", "entries: {}");
    refreshed(&mut web).await.assert_failure("has no chart");
    world.restart(calm());
    world.charts.set(Availability::Down);
    assert_eq!(answer(&mut world.follow("1.0.0")).await.pin, None);
}

#[tokio::test]
async fn damage_is_noticed_and_mended_while_running_and_after_a_restart() {
    type Damage = fn(&Path, &Path);
    let damages: [Damage; 3] = [
        |_, file| fs::write(file, "wrong").unwrap(),
        |_, file| fs::remove_file(file).unwrap(),
        |store, _| fs::remove_dir_all(store).unwrap(),
    ];
    let mut world = World::new(calm()).await;
    world.publish("1.0.0", "sound");
    for damage in damages {
        let mut web = world.follow("1.0.0");
        let state = answer(&mut web).await;
        damage(&world.store(), &values_on_disk(&world.store())[0]);
        assert_eq!(state.read("value"), Err(SnapshotError::Damaged));
        eventually("the repair", || state.read("value").is_ok()).await;
        assert_eq!(refreshed(&mut web).await, state);

        damage(&world.store(), &values_on_disk(&world.store())[0]);
        world.restart(calm());
        assert_eq!(answer(&mut world.follow("1.0.0")).await.value(), "sound");
    }
    assert_eq!(world.charts.requests(".tgz"), 7);
}

#[tokio::test]
async fn a_wiped_file_is_fetched_again_though_it_has_not_changed() {
    let world = World::new(calm()).await;
    let artifact = Artifact::File { url: world.charts.put("/values.yaml", "a: 1") };
    let mut file = world.artifacts.subscribe(&artifact, &Access::default());
    let state = answer(&mut file).await;
    fs::remove_dir_all(world.store()).unwrap();
    assert_eq!(state.read("content"), Err(SnapshotError::Damaged));
    eventually("the repair", || state.read("content").as_deref() == Ok("a: 1")).await;
}

#[tokio::test]
async fn the_store_keeps_to_its_room_but_removes_nothing_in_use() {
    let mut world = World::new(calm()).await;
    world.restart_with_room(calm(), 400_000);
    let mut held = None;
    for patch in 0..8 {
        world.publish(&format!("1.0.{patch}"), &patch.to_string().repeat(100_000));
        held.get_or_insert(answer(&mut world.follow("1.x")).await);
    }
    let kept = values_on_disk(&world.store()).into_iter().map(|path| fs::read(path).unwrap()[0]);
    let mut kept: Vec<_> = kept.collect();
    kept.sort_unstable();
    assert_eq!(kept, b"067");
    assert!(held.unwrap().value().starts_with('0'));
    assert!(fs::read_dir(world.store().join("versions")).unwrap().count() <= 3);
}
