use futures::FutureExt;
use headway_model::application::SourceType;

use super::*;

#[tokio::test]
async fn a_commit_elsewhere_renders_nothing() {
    let mut world = World::new().await;
    world.commit(files!["web/a.yaml" => config_map("a")]).await;
    let (app, twin) = (world.follow_web(Recorded::default()), world.follow_web(Recorded::default()));
    let before = rendered(&app.settled().await);
    assert!(Arc::ptr_eq(&before.manifests, &rendered(&twin.settled().await).manifests));

    let commit = world.commit(files!["other/b.yaml" => config_map("b"), "web/README.md" => "text"]).await;
    app.feed.refresh(Refresh::Hard);
    for feed in [&app, &twin] {
        let after = rendered(&feed.until(|desired| rendered(desired).revisions == [commit.as_str()]).await);
        assert_eq!(after.digest, before.digest);
        assert!(Arc::ptr_eq(&after.manifests, &before.manifests));
    }

    world.restart(timing());
    assert_eq!(rendered(&world.follow_web(Recorded::default()).settled().await).digest, before.digest);
}

#[tokio::test]
async fn several_sources_are_joined_in_order() {
    let world = World::new().await;
    let old = world.commit(files!["root.yaml" => config_map("root"), "a/a.yaml" => config_map("old")]).await;
    let new = world.commit(files!["a/a.yaml" => config_map("new"), "b/b.yaml" => config_map("b")]).await;
    let other = world.server.add("other").await.unwrap();
    let far = other.commit(files!["c.yaml" => config_map("c")]).await.unwrap();
    let sources = json!([
        {"path": "b"},
        {"ref": "values"},
        {"repoURL": other.url(), "path": "."},
        {"path": "a", "targetRevision": old},
    ]);
    let desired = world.render(sources).await;
    assert_eq!(names(&desired), "b c old");
    assert_eq!(rendered(&desired).revisions, [new.clone(), new, far, old]);
    assert_eq!(rendered(&desired).source_types[..2], [SourceType::Directory, SourceType::default()]);
}

#[tokio::test]
async fn polls_and_records_that_change_nothing_are_silent() {
    let world = World::new().await;
    let first = world.commit(files!["web/a.yaml" => config_map("a"), "web/values.yaml" => "a: 1"]).await;
    world.renderer.set_polling(OFTEN, Duration::ZERO);
    let app = world.follow_web(Recorded::default());
    app.settled().await;
    let second = world.commit(files!["web/a.yaml" => config_map("b"), "web/values.yaml" => "a: 2"]).await;
    app.until(|desired| names(desired) == "b").await;
    app.changed.notified().now_or_never();

    app.feed.set_recorded(Recorded { compared: vec![second], synced: vec![first], by_plugin: Vec::new() });
    let before = world.repo.contacts();
    eventually(|| world.repo.contacts() >= before + 4).await;
    assert_eq!(app.changed.notified().now_or_never(), None);
}

#[tokio::test]
async fn a_refresh_unsettles_at_once_and_gives_up_on_a_hung_repository() {
    let mut world = World::new().await;
    world.restart(Timing { overdue: Duration::from_millis(300), ..timing() });
    world.commit(files!["web/a.yaml" => config_map("a")]).await;
    let app = world.follow_web(Recorded::default());
    let before = app.until(|desired| is_good(desired) && desired.outage.is_none()).await;

    world.repo.set(Availability::Hung);
    world.commit(files!["web/a.yaml" => config_map("b")]).await;
    app.feed.refresh(Refresh::Normal);
    assert_eq!(app.feed.current(), Desired { settled: false, ..before.clone() });
    let overdue = app.settled().await;
    assert_eq!(overdue.outcome, before.outcome);
    assert!(overdue.outage.as_ref().unwrap().contains(world.repo.url()));
    assert_eq!(world.follow_web(Recorded::default()).settled().await, overdue);

    world.repo.set(Availability::Up);
    assert_eq!(names(&app.until(|desired| desired.outage.is_none()).await), "b");
}

#[tokio::test]
async fn after_a_restart_in_an_outage_only_the_compared_commit_is_used() {
    for availability in [Availability::Down, Availability::Hung] {
        let mut world = World::new().await;
        let old = world.commit(files!["web/a.yaml" => config_map("old")]).await;
        world.commit(files!["web/a.yaml" => config_map("new")]).await;
        world.follow_web(Recorded::default()).settled().await;
        world.repo.set(availability);
        world.restart(Timing { overdue: Duration::from_millis(300), ..timing() });

        let app = world.follow_web(compared(&old));
        let desired = app.settled().await;
        assert_eq!((names(&desired).as_str(), desired.outage.is_some()), ("old", true));
        for recorded in [synced(&old), compared(&"1".repeat(40))] {
            let failure = world.follow_web(recorded).settled().await.outcome.unwrap().unwrap_err();
            assert!(failure.transient && failure.message.contains(world.repo.url()), "{failure:?}");
        }
        // A status that loses its record does not take away what is in force.
        app.feed.set_recorded(Recorded::default());
        assert_eq!(names(&app.refreshed().await), "old");

        world.repo.set(Availability::Up);
        assert_eq!(names(&app.until(|desired| desired.outage.is_none()).await), "new");
    }
}

#[tokio::test]
async fn losing_the_data_folder_loses_no_render() {
    let world = World::new().await;
    let commit = world.commit(files!["web/a.yaml" => config_map("a"), "b/b.yaml" => config_map("b")]).await;
    let app = world.follow_web(Recorded::default());
    let before = app.settled().await;
    world.repo.set(Availability::Down);
    world.lose_the_data_folder();
    app.feed.refresh(Refresh::Hard);
    assert_eq!(app.settled().await.outcome, before.outcome);

    // Packs that are open stay readable for a second.
    tokio::time::sleep(Duration::from_millis(1100)).await;
    let newcomer = world.follow(json!({"path": "b"}), Recorded::default());
    assert!(newcomer.settled().await.outcome.unwrap().unwrap_err().transient);
    world.repo.set(Availability::Up);
    assert_eq!(rendered(&newcomer.until(is_good).await).revisions, [commit]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thousand_applications_share_one_fetch() {
    let world = World::new().await;
    world.commit((0..1000).map(|n| (format!("apps/{n}/a.yaml"), config_map(&format!("a{n}")).into()))).await;
    let follow = |n| world.follow(json!({"path": format!("apps/{n}")}), Recorded::default());
    let apps: Vec<App> = (0..1000).map(follow).collect();
    for (n, app) in apps.iter().enumerate() {
        assert_eq!(names(&app.settled().await), format!("a{n}"));
    }
    let before = world.repo.contacts();
    let commit = world.commit(files!["apps/7/a.yaml" => config_map("changed")]).await;
    assert_eq!(names(&apps[7].refreshed().await), "changed");
    for app in &apps {
        app.until(|desired| rendered(desired).revisions == [commit.as_str()]).await;
    }
    assert_eq!(world.repo.contacts(), before + 2);
}
