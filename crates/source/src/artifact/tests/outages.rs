use headway_sandbox::artifacts::Reply;
use headway_sandbox::git::Availability;

use super::*;

#[tokio::test]
async fn a_pin_stays_in_force_through_an_outage_whose_message_does_not_change() {
    let world = World::new(eager()).await;
    world.publish("1.0.0", "old");
    let mut range = world.follow("1.x");
    let before = answer(&mut range).await;

    world.charts.set(Availability::Down);
    let during = refreshed(&mut range).await;
    during.assert_outage(&format!("cannot reach {}: the server answered 503", world.charts.url()));
    assert_eq!(during.pin, before.pin);
    let seen = world.charts.requests("index.yaml");
    tokio::select! {
        () = range.changed() => panic!("woken by a retry"),
        () = eventually("retries", || world.charts.requests("index.yaml") > seen + 2) => {}
    }

    world.publish("1.1.0", "new");
    world.charts.set(Availability::Up);
    assert_eq!(until(&mut range, ArtifactState::is_pinned).await.value(), "new");
}

#[tokio::test]
async fn what_is_no_index_is_an_outage_and_not_an_empty_repository() {
    let world = World::new(calm()).await;
    world.publish("1.0.0", "one");
    let mut web = world.follow("1.0.0");
    answer(&mut web).await;
    let cases = [(200, "<html>Please log in</html>", "no `entries`"), (200, "", "no `entries`"), (404, "", "no index")];
    for (status, body, expected) in cases {
        world.charts.reply("/charts/index.yaml", Reply::new(status, body));
        let state = refreshed(&mut web).await;
        state.assert_outage(expected);
        assert_eq!(state.value(), "one");
    }
}

#[tokio::test]
async fn a_hung_server_becomes_overdue_and_delays_no_other() {
    let (mut world, other) = (World::new(calm()).await, ChartRepository::start().await.unwrap());
    world.restart(Timing { overdue: OFTEN, ..calm() });
    world.publish("1.0.0", "slow");
    world.charts.set(Availability::Hung);
    let hang = |number| Artifact::File { url: world.charts.url_of(&format!("/{number}")) };
    let _crowd: Vec<_> = (0..100).map(|number| world.artifacts.subscribe(&hang(number), &Access::default())).collect();
    let mut slow = world.follow("1.0.0");
    let overdue = answer(&mut slow).await;
    overdue.assert_outage("is slow to answer");
    assert_eq!(overdue.pin, None);

    other.publish("web", "1.0.0", files!["value" => "quick"]).unwrap();
    let mut quick = world.artifacts.subscribe(&chart(other.url(), "web", "1.0.0"), &Access::default());
    assert_eq!(until(&mut quick, ArtifactState::is_pinned).await.value(), "quick");
    assert!(world.charts.log().len() <= super::super::MAX_VISITS_TO_A_SERVER);

    world.charts.set(Availability::Up);
    assert_eq!(until(&mut slow, ArtifactState::is_pinned).await.value(), "slow");
}

#[tokio::test]
async fn a_silent_server_is_given_up_on() {
    let world = World::new(Timing { silence: OFTEN, ..calm() }).await;
    world.charts.set(Availability::Hung);
    answer(&mut world.follow("1.0.0")).await.assert_outage("the server does not answer");
}

#[tokio::test]
async fn a_hung_download_delays_no_other_chart_and_yields_to_a_newer_version() {
    let world = World::new(calm()).await;
    world.publish("1.0.0", "stuck");
    world.charts.reply("/charts/web-1.0.0.tgz", Reply::hang());
    let mut range = world.follow("1.x");
    eventually("the download", || world.charts.requests(".tgz") == 1).await;

    world.publish("2.0.0", "other");
    assert_eq!(answer(&mut world.follow("2.0.0")).await.value(), "other");
    assert_eq!((range.status().known, world.charts.requests("1.0.0.tgz")), (None, 1));

    world.publish("1.1.0", "newer");
    assert_eq!(refreshed(&mut range).await.value(), "newer");
}

#[tokio::test]
async fn wake_ups_during_a_look_cause_one_more() {
    let world = World::new(calm()).await;
    world.publish("1.0.0", "one");
    world.charts.set(Availability::Hung);
    let mut web = world.follow("1.0.0");
    eventually("the first look", || world.charts.requests("index.yaml") == 1).await;
    (0..20).for_each(|_| assert_eq!(world.artifacts.wake(|_| true), 1));
    world.charts.set(Availability::Up);
    eventually("one more look", || world.charts.requests("index.yaml") == 2).await;
    refreshed(&mut web).await;
    assert_eq!(world.charts.requests("index.yaml"), 3);
}

#[tokio::test]
async fn a_rotated_password_is_tried_at_once_and_another_secret_shares_nothing() {
    let world = World::new(calm()).await;
    world.publish("1.0.0", "private");
    world.charts.require_password("swordfish");
    let (mut first, mut second) = [(); 2].map(|()| world.follow_as("1.0.0", &login("ours", "swordfish"))).into();
    answer(&mut second).await;

    world.charts.require_password("barracuda");
    let refused = refreshed(&mut first).await;
    refused.assert_outage("401 Unauthorized; check the credentials");
    assert!(!format!("{refused:?}").contains("swordfish"));
    first.set_access(&login("ours", "barracuda"));
    assert_eq!(until(&mut second, ArtifactState::is_pinned).await.value(), "private");
    assert_eq!(world.charts.requests(".tgz"), 1);

    for access in [Access::default(), login("theirs", "guess")] {
        second.set_access(&access);
        let state = answer(&mut second).await;
        state.assert_outage("401");
        assert_eq!(state.pin, None);
    }
}

#[tokio::test]
async fn settings_that_cannot_work_are_reported() {
    let world = World::new(calm()).await;
    let with = |credential| Access { credential: Some(credential), ..Access::default() };
    let cases = [
        (Access { ca_certificates: Some("junk".into()), ..Access::default() }, "argocd-tls-certs-cm"),
        (Access { proxy: Sensitive::new("socks5://me:hunter2@127.0.0.1"), ..Access::default() }, "`proxy`"),
        (with(Credential { tls_client_key: Sensitive::new("hunter2"), ..Credential::default() }), "tlsClientCertKey"),
        (with(Credential { bearer_token: Sensitive::new("hunter2\n"), ..Credential::default() }), "cannot carry"),
        (with(Credential { unsupported: vec!["useAzureWorkloadIdentity"], ..Credential::default() }), "useAzure"),
    ];
    for (access, expected) in cases {
        let state = answer(&mut world.follow_as("1.0.0", &access)).await;
        state.assert_outage(expected);
        assert!(!format!("{state:?}").contains("hunter2"));
    }
    assert_eq!(world.charts.log(), []);
}
