//! What a commit to a large repository costs.

use super::*;
use crate::mirror::folder;

/// As the headers of the packs count them.
fn objects_in(subscription: &Subscription) -> u32 {
    let files = folder::files(subscription.mirror().path()).into_iter().map(|(file, _)| file);
    let packs = files.filter(|file| file.extension().is_some_and(|it| it == "pack"));
    packs.map(|pack| u32::from_be_bytes(std::fs::read(pack).unwrap()[8..12].try_into().unwrap())).sum()
}

#[tokio::test]
async fn after_the_first_fetch_only_changes_come_even_after_a_restart() {
    let mut world = World::new(timing()).await;
    world.repo.commit((0..1000).map(|n| (format!("{}/{n}", n % 50), n.to_string().into()))).await.unwrap();
    for step in 0..10 {
        world.commit(&format!("history {step}")).await;
    }
    let mut subscription = world.follow("main");
    answer(&mut subscription).await;
    for round in ["running", "restarted"] {
        let before = objects_in(&subscription);
        let commit = world.commit(round).await;
        if round == "restarted" {
            std::mem::take(&mut world.stop).cancel();
            let data = world.folder.path().join("data");
            world.repositories = Repositories::new(&data, timing(), world.stop.clone()).unwrap();
            subscription = world.follow("main");
        }
        assert_eq!(refreshed(&mut subscription).await, pinned(commit));
        // The commit, the root and the file, and perhaps what the last two are deltas of.
        assert!((3..=5).contains(&(objects_in(&subscription) - before)), "{round}");
    }
}

#[tokio::test]
async fn in_a_crowd_each_knows_at_once_whether_its_folder_has_changed() {
    let world = World::new(timing()).await;
    let old = world.repo.commit(files!["apps/a/x" => "1", "apps/b/x" => "2", "other/x" => "3"]).await.unwrap();
    let (old, mut subscription) = (CommitId::parse(&old).unwrap(), world.follow("main"));
    let crowd: Vec<_> = (0..100).map(|_| world.follow("main")).collect();
    answer(&mut subscription).await;
    let snapshot = subscription.mirror().snapshot(old);
    snapshot.tree(snapshot.root().unwrap().get(b"apps").unwrap().id).unwrap();
    drop(snapshot);
    assert!(!subscription.is_a_bystander(old, b"other"), "nothing has moved");

    world.repo.commit(files!["apps/a/x" => "4", "apps/new/x" => "5"]).await.unwrap();
    refreshed(&mut subscription).await;
    let folders = ["", "apps", "apps/a", "apps/b", "./apps/b/deep", "apps/new", "other", "missing"];
    let bystanders: Vec<_> = folders.into_iter().filter(|it| subscription.is_a_bystander(old, it.as_bytes())).collect();
    assert_eq!(bystanders, ["apps/b", "./apps/b/deep", "other"]);
    drop(crowd);
    assert!(!subscription.is_a_bystander(old, b"other"), "there is nobody to make way for");
}
