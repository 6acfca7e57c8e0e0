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
    assert_eq!(refreshed(&mut tag).await, PinState { pin: Some(Err(Unresolved::NotFound)), ..PinState::default() });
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

#[tokio::test]
async fn a_range_follows_the_highest_tag_once_there_is_one() {
    let world = World::new(timing()).await;
    world.commit("0").await;
    world.git("tag v1.5.0").await;
    let revision = Revision::new("1.x", "web/");
    let mut range =
        world.repositories.subscribe(&Remote::new(world.repo.url(), &Access::default()).unwrap(), &revision);
    assert_eq!(answer(&mut range).await.pin, Some(Err(Unresolved::NoMatchingTag)));
    assert!(Unresolved::NoMatchingTag.explain(range.remote(), &revision).contains("begins with \"web/\""));

    let mut commits = Vec::new();
    for (tag, highest) in [("web/v1.9.0", 0), ("-a -m note web/v1.10.0", 1), ("web/v2.0.0", 1)] {
        commits.push(world.commit(tag).await);
        world.git(&format!("tag {tag}")).await;
        assert_eq!(refreshed(&mut range).await, pinned(commits[highest]), "{tag}");
    }
    world.git("tag -d web/v1.10.0").await;
    assert_eq!(refreshed(&mut range).await, pinned(commits[0]));
}

#[tokio::test]
async fn wake_ups_during_a_listing_or_a_fetch_cost_one_more_listing() {
    for (story, contacts_before_the_hang) in [("listing", 0), ("fetch", 1)] {
        let world = World::new(timing()).await;
        world.commit("1").await;
        let mut main = world.follow("main");
        answer(&mut main).await;
        let (before, is_ours) = (world.repo.contacts(), |url: &str| url == world.repo.url());
        assert_eq!(world.repositories.wake(|_| false), 0);

        let commit = world.commit("2").await;
        world.repo.hang_after(contacts_before_the_hang);
        assert_eq!(world.repositories.wake(is_ours), 1);
        eventually(story, || world.repo.contacts() > before + contacts_before_the_hang).await;
        (0..50).for_each(|_| _ = world.repositories.wake(is_ours));
        world.repo.set(Availability::Up);
        until(&mut main, |state| *state == pinned(commit)).await;
        // A listing, its fetch, and one more listing. Then the refresh shows that no other was to come.
        eventually(story, || world.repo.contacts() >= before + 3).await;
        refreshed(&mut main).await;
        assert_eq!(world.repo.contacts(), before + 4, "{story}");
    }
}
