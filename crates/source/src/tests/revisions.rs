use headway_sandbox::git::Availability;

use super::*;
use crate::Unresolved;

#[tokio::test]
async fn every_kind_of_revision_is_pinned_and_fetched() {
    let world = World::new(timing()).await;
    let mut commits = Vec::new();
    for marker in ["branch old", "tag light", "tag -a -m note heavy", "update-ref refs/pull/1/head HEAD", "status"] {
        commits.push(world.commit(marker).await);
        world.git(marker).await;
    }
    let head = world.commit("head").await;
    let folder = world.repo.folder().display();
    for url in [world.repo.url(), &format!("file://{folder}"), &folder.to_string()] {
        // In the order of history, so that each needs a fetch of its own.
        let names = ["old", "light", "heavy", "refs/pull/1/head", &commits[4].to_string(), &head.short(), "", "main"];
        for (name, commit) in names.into_iter().zip(commits.iter().chain([&head; 3])) {
            let mut subscription = world.follow_at(url, name);
            assert_eq!(answer(&mut subscription).await, pinned(*commit), "{name} of {url}");
            assert!(content(&subscription, *commit).is_ok());
        }
    }
}

#[tokio::test]
async fn rewritten_moved_and_deleted_refs_are_followed() {
    let world = World::new(timing()).await;
    let (mut head, mut tag) = (world.follow("HEAD"), world.follow("v1"));
    assert_eq!(answer(&mut head).await.pin, Some(Err(Unresolved::EmptyRepository)));
    world.commit("1").await;
    let second = world.commit("2").await;
    world.git("tag -a -m note v1").await;
    assert_eq!(refreshed(&mut tag).await, pinned(second));

    world.git("reset --hard HEAD~").await;
    let rewritten = world.commit("3").await;
    world.git("tag -f -a -m note v1").await;
    assert_eq!(refreshed(&mut tag).await, pinned(rewritten));
    assert_eq!(answer(&mut head).await, pinned(rewritten));

    world.git("tag -d v1").await;
    assert_eq!(refreshed(&mut tag).await, PinState { pin: Some(Err(Unresolved::NotFound)), outage: None });
}

#[tokio::test]
async fn a_missing_commit_is_sought_again_only_when_the_refs_change() {
    let world = World::new(timing()).await;
    world.commit("1").await;
    let hidden = world.commit("2").await;
    world.git("reset --hard HEAD~").await;
    let (mut short, mut full) = (world.follow(&hidden.short()), world.follow(&"1".repeat(40)));
    assert_eq!(answer(&mut short).await.pin, Some(Err(Unresolved::NotFound)));
    assert_eq!(answer(&mut full).await.pin, Some(Err(Unresolved::NotFound)));

    let before = world.repo.contacts();
    refreshed(&mut short).await;
    assert_eq!(world.repo.contacts(), before + 1);
    world.git(&format!("branch found {hidden}")).await;
    assert_eq!(refreshed(&mut short).await, pinned(hidden));
}

#[tokio::test]
async fn a_new_subscriber_gets_no_pin_from_an_older_listing() {
    let world = World::new(timing()).await;
    let old = world.commit("1").await;
    let mut first = world.follow("main");
    assert_eq!(answer(&mut first).await, pinned(old));
    let new = world.commit("2").await;
    assert_eq!(answer(&mut world.follow("main")).await, pinned(new));
}

#[tokio::test]
async fn wake_ups_during_a_listing_cause_one_more() {
    let world = World::new(timing()).await;
    let commit = world.commit("1").await;
    let mut first = world.follow("main");
    answer(&mut first).await;
    let before = world.repo.contacts();
    world.repo.set(Availability::Hung);
    first.refresh();
    eventually("a listing begins", || world.repo.contacts() > before).await;
    let mut others: Vec<_> = (0..500).map(|_| world.follow("main")).collect();
    world.repo.set(Availability::Up);
    for other in &mut others {
        assert_eq!(answer(other).await, pinned(commit));
    }
    assert_eq!(world.repo.contacts(), before + 2);
}

#[tokio::test]
async fn polls_wake_a_subscriber_only_for_news() {
    let world = World::new(timing()).await;
    world.commit("1").await;
    world.git("branch still").await;
    let (mut main, mut still) = (world.follow("main"), world.follow("still"));
    answer(&mut main).await;
    answer(&mut still).await;
    world.repositories.set_polling(OFTEN, OFTEN);
    let polls = async {
        let commit = world.commit("2").await;
        until(&mut main, |state| *state == pinned(commit)).await;
        let before = world.repo.contacts();
        eventually("more polls", || world.repo.contacts() >= before + 3).await;
    };
    tokio::select! {
        () = polls => {}
        () = still.changed() => panic!("woken for nothing"),
    }
}

#[tokio::test]
async fn a_spelling_that_the_server_refuses_fails_no_other() {
    let world = World::new(timing()).await;
    let commit = world.commit("1").await;
    let mut slip = world.follow_at(&world.repo.url().replace("repo.git", "REPO.git"), "main");
    assert!(answer(&mut slip).await.outage.unwrap().contains("not found"));
    assert_eq!(answer(&mut world.follow("main")).await, pinned(commit));
}
