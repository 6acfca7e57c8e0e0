use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::*;
use crate::mirror::folder;

fn files_of(mirror: &Path, extension: &str) -> Vec<PathBuf> {
    let files = folder::files(mirror).into_iter().map(|(file, _)| file);
    files.filter(|file| file.to_string_lossy().ends_with(extension)).collect()
}

fn spoil(mirror: &Path, extension: &str) {
    for file in files_of(mirror, extension) {
        fs::remove_file(&file).unwrap();
        fs::write(file, "rubbish").unwrap();
    }
}

fn make_old(marker: &Path) {
    fs::File::create(marker).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
}

#[tokio::test]
async fn a_damaged_mirror_is_recovered_from() {
    type Harm = fn(&Path);
    let harms: [(&str, Harm); 7] = [
        ("data folder deleted", |mirror| fs::remove_dir_all(mirror.parent().unwrap()).unwrap()),
        ("packs deleted", |mirror| files_of(mirror, ".pack").iter().try_for_each(fs::remove_file).unwrap()),
        ("packs spoilt", |mirror| spoil(mirror, ".pack")),
        ("indexes spoilt", |mirror| spoil(mirror, ".idx")),
        ("refs spoilt", |mirror| spoil(&mirror.join("refs"), "")),
        ("everything spoilt", |mirror| spoil(mirror, "")),
        ("stale locks", |mirror| {
            files_of(mirror, "").iter().for_each(|file| fs::write(format!("{}.lock", file.display()), "").unwrap());
        }),
    ];
    for (harm, inflict) in harms {
        let world = World::new(timing()).await;
        let old = world.commit("1").await;
        let mut main = world.follow("main");
        answer(&mut main).await;
        inflict(main.mirror().path());
        let new = world.commit("2").await;
        main.refresh();
        until(&mut main, |state| *state == pinned(new)).await;
        eventually(harm, || content(&main, new).is_ok() && content(&main, old).is_ok()).await;
        assert_eq!(content(&main, new).unwrap(), "2", "{harm}");
    }
}

#[tokio::test]
async fn a_reader_that_finds_damage_sets_off_the_repair() {
    for revision in ["main", "the commit id"] {
        let world = World::new(timing()).await;
        let commit = world.commit("1").await;
        let mut subscription = world.follow(&revision.replace("the commit id", &commit.to_string()));
        answer(&mut subscription).await;
        spoil(subscription.mirror().path(), ".pack");
        assert_eq!(content(&subscription, commit), Err(SnapshotError::Damaged));
        eventually(revision, || content(&subscription, commit).is_ok()).await;
    }
}

#[tokio::test]
async fn packs_are_merged_and_what_nobody_follows_is_collected() {
    let world = World::new(timing()).await;
    let first = world.commit("first").await;
    let mut main = world.follow("main");
    let mirror = main.mirror().clone();
    let mut abandoned = first;
    for number in 0..27 {
        abandoned = world.commit(&number.to_string()).await;
        assert_eq!(refreshed(&mut main).await, pinned(abandoned));
    }
    assert!(files_of(mirror.path(), ".pack").len() < 10);

    let kept = CommitId::parse(&world.git("rev-parse HEAD~").await).unwrap();
    let mut fixed = world.follow(&kept.to_string());
    answer(&mut fixed).await;
    // The round that follows is answered only after the upkeep of the one before.
    refreshed(&mut main).await;
    make_old(&mirror.path().join("headway-collected"));
    world.git(&format!("reset --hard {first}")).await;
    let rewritten = world.commit("rewritten").await;
    refreshed(&mut main).await;
    refreshed(&mut main).await;
    assert_eq!([first, kept, rewritten, abandoned].map(|commit| mirror.has(commit)), [true, true, true, false]);
}

#[tokio::test]
async fn a_sweep_removes_only_mirrors_that_are_long_unused() {
    let world = World::new(timing()).await;
    let mut subscriptions = Vec::new();
    for name in ["used", "old", "recent"] {
        let repo = world.server.add(name).await.unwrap();
        repo.commit(files!["file" => name]).await.unwrap();
        let mut subscription = world.follow_at(repo.url(), "main");
        answer(&mut subscription).await;
        subscriptions.push(subscription);
    }
    let mirrors: Vec<_> = subscriptions.iter().map(|it| it.mirror().clone()).collect();
    subscriptions.truncate(1);
    mirrors[..2].iter().for_each(|mirror| make_old(&mirror.path().join("headway-used")));
    world.repositories.0.sweep();
    assert_eq!(mirrors.iter().map(|mirror| mirror.exists()).collect::<Vec<_>>(), [true, false, true]);
    assert_eq!(fs::read_dir(world.folder.path().join("data")).unwrap().count(), 2);
}
