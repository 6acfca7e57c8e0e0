use headway_sandbox::artifacts::{Reply, WebServer, chart_archive, sha256};

use super::*;

#[tokio::test]
async fn many_subscribers_share_one_index_and_one_archive() {
    let world = World::new(calm()).await;
    world.publish("1.0.0", "one");
    let mut all: Vec<_> = (0..200).map(|number| world.follow(["1.0.0", "v1.0.0", "1.x", ""][number % 4])).collect();
    for subscription in &mut all {
        let state = answer(subscription).await;
        assert_eq!((state.pinned().revision.as_str(), state.value().as_str()), ("1.0.0", "one"));
    }
    assert_eq!((world.charts.requests("index.yaml"), world.charts.requests(".tgz")), (1, 1));

    all.iter_mut().for_each(ArtifactSubscription::refresh);
    for subscription in &mut all {
        answer(subscription).await;
    }
    let statuses: Vec<_> = world.charts.log().iter().map(|served| served.status).collect();
    assert_eq!(statuses, [200, 200, 304].map(Some));

    drop(all);
    assert_eq!(world.artifacts.wake(|_| true), 0);
}

#[tokio::test]
async fn polls_follow_a_range_and_wake_nobody_while_nothing_changes() {
    let world = World::new(calm()).await;
    world.publish("1.9.0", "old");
    let mut range = world.follow("1.x");
    let first = answer(&mut range).await;
    let mark = range.mark(&first);

    world.artifacts.set_polling(OFTEN, Duration::ZERO);
    world.publish("2.0.0", "major");
    world.publish("1.11.0-rc.1", "candidate");
    tokio::select! {
        () = range.changed() => panic!("woken at rest"),
        () = eventually("polls", || world.charts.requests("index.yaml") > 4) => {}
    }
    assert!(!mark.has_moved());

    world.publish("1.10.0", "new");
    assert_eq!(until(&mut range, |state| *state != first).await.value(), "new");
    assert!(mark.has_moved());
    assert_eq!(first.value(), "old");
}

#[tokio::test]
async fn a_missing_version_is_named_and_heals_without_polling() {
    let world = World::new(eager()).await;
    let mut late = world.follow("1.1.0");
    answer(&mut late).await.assert_failure(r#"has no chart "web""#);
    world.publish("1.0.0", "other");
    refreshed(&mut late).await.assert_failure(r#"has no version "1.1.0" of chart "web""#);
    world.publish("1.1.0", "late");
    assert_eq!(until(&mut late, ArtifactState::is_pinned).await.value(), "late");
}

#[tokio::test]
async fn a_chart_that_is_published_again_is_followed_with_or_without_a_digest() {
    let world = World::new(calm()).await;
    world.publish("1.0.0", "first");
    let mut web = world.follow("1.0.0");
    let first = answer(&mut web).await;

    world.publish("1.0.0", "second");
    assert_eq!(world.artifacts.wake(|url| url == "http://elsewhere.test"), 0);
    assert_eq!(world.artifacts.wake(|url| url == world.charts.url()), 1);
    let second = until(&mut web, |state| *state != first).await;
    assert_eq!((second.value(), &second.pinned().revision), ("second".into(), &first.pinned().revision));

    for value in ["third", "fourth"] {
        world.charts.put("/charts/bare.tgz", chart_archive("web", "1.0.0", files!["value" => value]).unwrap());
        world.charts.list("web", "1.0.0", &format!("bare.tgz?{value}"), None);
        assert_eq!(refreshed(&mut web).await.value(), value);
    }
    refreshed(&mut web).await;
    assert_eq!(world.charts.requests("bare.tgz"), 2);
}

#[tokio::test]
async fn an_archive_with_another_digest_is_not_used() {
    let world = World::new(calm()).await;
    world.publish("1.0.0", "good");
    let mut range = world.follow("1.x");
    answer(&mut range).await;
    world.publish("1.1.0", "newer");
    world.charts.put("/charts/web-1.1.0.tgz", chart_archive("web", "1.1.0", files!["value" => "swapped"]).unwrap());
    let state = refreshed(&mut range).await;
    state.assert_outage("does not have the digest that the index gives");
    assert_eq!(state.value(), "good");
}

#[tokio::test]
async fn an_unusable_archive_is_a_failure_and_is_downloaded_once() {
    let world = World::new(calm()).await;
    world.charts.put("/charts/junk.tgz", "junk");
    world.charts.list("web", "1.0.0", "junk.tgz", Some(&sha256(b"junk")));
    let mut web = world.follow("1.0.0");
    answer(&mut web).await.assert_failure("is no tar archive");
    refreshed(&mut web).await.assert_failure("is no tar archive");
    assert_eq!(world.charts.requests("junk.tgz"), 1);
    world.publish("1.0.0", "mended");
    assert_eq!(refreshed(&mut web).await.value(), "mended");
}

#[tokio::test]
async fn credentials_stay_with_the_repository_unless_they_are_passed() {
    let (world, elsewhere) = (World::new(calm()).await, WebServer::start().await.unwrap());
    world.charts.require_password("swordfish");
    let redirect = Reply::redirect(&elsewhere.url_of("/2.0.0.tgz"));
    world.charts.reply("/moved.tgz", redirect);
    let cases = [
        ("1.0.0", elsewhere.url_of("/1.0.0.tgz"), false, false),
        ("2.0.0", "/moved.tgz".to_owned(), true, false),
        ("3.0.0", elsewhere.url_of("/3.0.0.tgz"), true, true),
    ];
    let with_password = world.charts.url().replace("://", &format!("://{USERNAME}:swordfish@"));
    for (repository, access) in [(world.charts.url(), login("a", "swordfish")), (&with_password, Access::default())] {
        for (version, url, pass_credentials, is_sent) in cases.clone() {
            elsewhere.put(&format!("/{version}.tgz"), chart_archive("web", version, files!["value" => "x"]).unwrap());
            world.charts.list("web", version, &url, None);
            let (repository, name, version) = (repository.into(), "web".into(), version.into());
            let artifact = Artifact::Chart { repository, name, version, pass_credentials };
            assert_eq!(answer(&mut world.artifacts.subscribe(&artifact, &access)).await.value(), "x");
            assert_eq!(elsewhere.log().pop().unwrap().authorization.is_some(), is_sent, "{url}");
        }
    }
}

#[tokio::test]
async fn a_file_is_pinned_by_its_content() {
    let world = World::new(calm()).await;
    let url = world.charts.url_of("/values.yaml");
    let mut file =
        world.artifacts.subscribe(&Artifact::File { url: format!("{url}?token=hunter2") }, &Access::default());
    answer(&mut file).await.assert_failure(&format!("there is no file at {url} (404"));

    world.charts.put("/values.yaml", "a: 1");
    let first = refreshed(&mut file).await;
    assert_eq!(first.pinned().revision, format!("sha256:{}", sha256(b"a: 1")));
    assert_eq!(refreshed(&mut file).await, first);
    assert_eq!(world.charts.log().pop().unwrap().status, Some(304));

    world.charts.reply("/values.yaml", Reply::new(200, "a: 1"));
    assert_eq!(refreshed(&mut file).await, first);
    world.charts.put("/values.yaml", "a: 2");
    assert_eq!(refreshed(&mut file).await.read("content").unwrap(), "a: 2");
    world.charts.put("/values.yaml", "");
    let emptied = refreshed(&mut file).await;
    emptied.assert_outage("the file is empty");
    assert_eq!(emptied.read("content").unwrap(), "a: 2");

    world.charts.reply("/values.yaml", Reply::redirect("/values.yaml"));
    refreshed(&mut file).await.assert_outage("redirects in a circle");
    world.charts.reply("/values.yaml", Reply::new(200, vec![0; (64 << 20) + 1]));
    refreshed(&mut file).await.assert_failure("larger than the 64 MiB");
}

#[tokio::test]
async fn a_proxy_carries_requests_except_to_the_hosts_that_are_exempt() {
    let (world, proxy) = (World::new(calm()).await, WebServer::start().await.unwrap());
    let artifact = Artifact::File { url: world.charts.put("/file", "direct") };
    proxy.put("/file", "proxied");
    for (no_proxy, expected) in [("", "proxied"), ("other.test,127.0.0.1", "direct")] {
        let access = Access { proxy: Sensitive::new(proxy.url_of("")), no_proxy: no_proxy.into(), ..Access::default() };
        assert_eq!(answer(&mut world.artifacts.subscribe(&artifact, &access)).await.read("content").unwrap(), expected);
    }
}

#[tokio::test]
async fn a_wrong_address_is_explained_without_its_password() {
    let world = World::new(calm()).await;
    let oci = |url: &str, revision: &str| Artifact::Oci { url: url.into(), revision: revision.into() };
    let cases = [
        (chart("ftp://me:hunter2@127.0.0.1/charts", "web", "1"), "is no http:// or https:// URL"),
        (chart(world.charts.url(), "", "1"), "set `chart`"),
        (chart("me:hunter2@127.0.0.1/charts", "web", "1"), "with no tag and no password"),
        (chart("127.0.0.1/charts", "../web", "1"), "is not a repository in a registry"),
        (oci("oci://127.0.0.1/app:v1", "v1"), "with no tag"),
        (oci("oci://127.0.0.1/app", ""), "set `targetRevision`"),
        (oci("http://127.0.0.1/app", "v1"), "insecureOCIForceHttp"),
        (Artifact::File { url: "file:///values.yaml".into() }, "is no http:// or https:// URL"),
    ];
    for (artifact, expected) in cases {
        let state = answer(&mut world.artifacts.subscribe(&artifact, &Access::default())).await;
        state.assert_failure(expected);
        assert!(!format!("{state:?} {artifact:?}").contains("hunter2"), "{state:?}");
    }
}
