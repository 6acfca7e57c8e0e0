//! Charts, artifacts, `ref` sources and further pins, with the real programs.

use futures::FutureExt;
use headway_model::application::SourceType;
use headway_model::desired::Capabilities;
use headway_sandbox::artifacts::{ChartRepository, Login, PASSWORD, Registry, USERNAME};

use super::*;

fn umbrella(repository: &str, version: &str) -> [(String, Content); 1] {
    let dependency = json!({"name": "part", "version": version, "repository": repository});
    let chart = json!({"apiVersion": "v2", "name": "web", "version": "1.0.0", "dependencies": [dependency]});
    files!["web/Chart.yaml" => chart]
}

fn template(name: &str) -> [(String, Content); 1] {
    files!["templates/a.yaml" => config_map(name)]
}

#[tokio::test]
async fn a_ref_source_is_followed_in_any_order_and_at_any_revision() {
    let (world, charts) = (World::with_tools().await, ChartRepository::start().await.unwrap());
    charts.publish("web", "1.0.0", template("{{ .Values.a }}-{{ .Values.b }}")).unwrap();
    let old = world.commit(files!["a.yaml" => "a: red", "b.yaml" => "b: old", "extra/x.yaml" => config_map("x")]).await;
    let helm = json!({"valueFiles": ["$now/a.yaml", "$then/b.yaml"]});
    let chart = json!({"repoURL": charts.url(), "chart": "web", "targetRevision": "1.x", "helm": helm});
    let sources = json!([{"ref": "then", "targetRevision": old}, chart, {"ref": "now", "path": "extra"}]);
    let app = world.follow(sources, Recorded::default());
    assert_eq!(names(&app.settled().await), "red-old x");

    let new = world.commit(files!["a.yaml" => "a: blue", "b.yaml" => "b: new"]).await;
    assert_eq!(world.renderer.wake(|url| url == world.repo.url()), 1);
    let before = rendered(&app.until(|desired| names(desired) == "blue-old x").await);
    assert_eq!(before.revisions, [&old, "1.0.0", &new]);
    assert_eq!(before.source_types, [SourceType::default(), SourceType::Helm, SourceType::Directory]);

    charts.publish("web", "1.1.0", template("newer")).unwrap();
    assert_eq!(names(&app.refreshed().await), "newer x");
    // What a sync follows.
    let mut chart = chart;
    chart["targetRevision"] = "1.0.0".into();
    let now = json!({"ref": "now", "path": "extra", "targetRevision": new});
    let pinned = world.render(json!([{"ref": "then", "targetRevision": old}, chart, now])).await;
    assert_eq!(rendered(&pinned), before);
}

#[tokio::test]
async fn a_dependency_is_followed_while_it_is_needed() {
    let (world, charts) = (World::with_tools().await, ChartRepository::start().await.unwrap());
    world.commit(umbrella(charts.url(), "1.x")).await;
    let app = world.follow_web(Recorded::default());
    assert_fault(&app.settled().await, "part");
    charts.publish("part", "1.0.0", template("one")).unwrap();
    let first = rendered(&app.until(is_good).await);

    charts.publish("part", "1.1.0", template("two")).unwrap();
    let second = app.refreshed().await;
    assert_eq!((names(&second).as_str(), &rendered(&second).revisions), ("two", &first.revisions));
    assert_ne!(rendered(&second).digest, first.digest);
    assert_eq!(app.feed.caught_up().as_ref(), Some(&second));

    charts.set(Availability::Down);
    let during = app.refreshed().await;
    assert_eq!(during.outcome, second.outcome);
    assert!(during.outage.as_ref().unwrap().contains(charts.url()), "{during:?}");

    world.commit(chart("web", "alone")).await;
    let alone = app.refreshed().await;
    assert_eq!((names(&alone).as_str(), alone.outage), ("alone", None));
    assert_eq!(world.renderer.wake(|url| url.starts_with(charts.url())), 0);
}

#[tokio::test]
async fn a_remote_base_of_a_remote_base_is_followed() {
    let world = World::with_tools().await;
    let (middle, far) = (world.server.add("middle").await.unwrap(), world.server.add("far").await.unwrap());
    let over = |url: &str| json!({"resources": [format!("{url}//base?ref=HEAD")]});
    far.commit(files!["base/kustomization.yaml" => "resources: [a.yaml]", "base/a.yaml" => config_map("a")])
        .await
        .unwrap();
    middle.commit(files!["base/kustomization.yaml" => over(far.url())]).await.unwrap();
    world.commit(files!["web/kustomization.yaml" => over(middle.url())]).await;
    let app = world.follow_web(Recorded::default());
    let before = app.settled().await;
    assert_eq!(names(&before), "a");

    let elsewhere = far.commit(files!["elsewhere" => "text"]).await.unwrap();
    let after = app.refreshed().await;
    assert_eq!(rendered(&after).digest, rendered(&before).digest);
    assert!(Arc::ptr_eq(&rendered(&after).manifests, &rendered(&before).manifests));
    assert!(rendered(&after).further_pins.iter().any(|it| it.url == far.url() && it.pin == elsewhere));
    far.commit(files!["base/a.yaml" => config_map("b")]).await.unwrap();
    world.renderer.wake(|url| url == far.url());
    assert_ne!(rendered(&app.until(|desired| names(desired) == "b").await).digest, rendered(&before).digest);

    let on_disk = format!("file://{}", far.folder().display());
    world.commit(files!["web/kustomization.yaml" => over(&on_disk)]).await;
    assert!(!is_good(&app.refreshed().await));
}

#[tokio::test]
async fn a_dependency_gets_its_credential_only_while_the_project_permits_it() {
    let (mut world, charts) = (World::with_tools().await, ChartRepository::start().await.unwrap());
    charts.publish("part", "1.0.0", template("private")).unwrap();
    charts.require_password("first");
    world.commit(umbrella(charts.url(), "1.0.0")).await;
    world.set_secret(&[("url", charts.url()), ("username", USERNAME), ("password", "first")]);
    let app = world.follow_web(Recorded::default());
    assert_eq!(names(&app.settled().await), "private");

    charts.require_password("second");
    assert!(app.refreshed().await.outage.is_some());
    world.set_secret(&[("url", charts.url()), ("username", USERNAME), ("password", "second")]);
    app.feed.set_surroundings(world.surroundings.clone());
    assert!(is_good(&app.until(|desired| desired.outage.is_none()).await));

    app.feed.set_surroundings(Surroundings { permits: Arc::new(|_| false), ..world.surroundings.clone() });
    app.until(|desired| !is_good(desired)).await;
    assert_eq!(charts.log().last().unwrap().authorization, None);
}

#[tokio::test]
async fn a_registry_serves_charts_and_folders() {
    let (mut world, registry) = (World::with_tools().await, Registry::start(Login::Token).await.unwrap());
    registry.push_chart("web", "1.2.0", template("chart")).await.unwrap();
    let digest = registry.push_files("plain", "v1", files!["web/a.yaml" => config_map("plain")]).await.unwrap();
    let host = registry.host();
    let mut repositories = Repositories::default();
    repositories.set_secrets(["charts", "plain"].map(|name| {
        let url = format!("{host}/{name}");
        secret(&[("url", &url), ("username", USERNAME), ("password", PASSWORD), ("insecureOCIForceHttp", "true")])
    }));
    world.surroundings.repositories = repositories.into();
    let desired = world
        .render(json!([
            {"repoURL": format!("{host}/charts"), "chart": "web", "targetRevision": "1.x"},
            {"repoURL": format!("oci://{host}/plain"), "targetRevision": "v1", "path": "web"},
        ]))
        .await;
    assert_eq!(names(&desired), "chart plain");
    assert_eq!(rendered(&desired).revisions, ["1.2.0", &digest]);
}

#[tokio::test]
async fn after_a_restart_in_an_outage_the_compared_chart_is_used() {
    let (mut world, charts) = (World::with_tools().await, ChartRepository::start().await.unwrap());
    charts.publish("web", "1.0.0", template("old")).unwrap();
    let source = json!({"repoURL": charts.url(), "chart": "web", "targetRevision": "1.x"});
    world.render(source.clone()).await;
    charts.publish("web", "1.1.0", template("new")).unwrap();
    charts.set(Availability::Down);
    world.restart(timing());

    let app = world.follow(source.clone(), compared("1.0.0"));
    let desired = app.settled().await;
    assert_eq!((names(&desired).as_str(), desired.outage.is_some()), ("old", true));
    for recorded in [Recorded::default(), compared("1.1.0")] {
        assert!(world.follow(source.clone(), recorded).settled().await.outcome.unwrap().unwrap_err().transient);
    }
    charts.set(Availability::Up);
    assert_eq!(names(&app.until(|desired| desired.outage.is_none()).await), "new");
}

#[tokio::test]
async fn new_surroundings_render_only_what_they_bear_on() {
    let mut world = World::with_tools().await;
    world.commit(chart("web", "v{{ .Capabilities.KubeVersion.Minor }}-{{ randNumeric 9 }}")).await;
    world.commit(files!["web/plain.yaml" => config_map("plain")]).await;
    let cluster = |version: &str| Arc::new(Capabilities { kube_version: version.into(), api_versions: Vec::new() });
    world.surroundings.capabilities = cluster("1.33.0");
    let app = world.follow_web(Recorded::default());
    let before = app.settled().await;
    assert!(names(&before).starts_with("v33-"));

    app.changed.notified().now_or_never();
    app.feed.set_surroundings(Surroundings { capabilities: cluster("1.33.0"), ..Surroundings::default() });
    // By the time another feed has had a listing and a render, this one has planned again.
    assert_eq!(world.follow_web(Recorded::default()).settled().await, before);
    assert_eq!(app.changed.notified().now_or_never(), None);

    app.feed.set_surroundings(Surroundings { capabilities: cluster("1.34.0"), ..Surroundings::default() });
    app.until(|desired| names(desired).starts_with("v34-")).await;
    world.configure("helm.enable", "false");
    app.feed.set_surroundings(world.surroundings.clone());
    let plain = app.until(|desired| names(desired) == "plain").await;
    assert_eq!(rendered(&plain).source_types, [SourceType::Directory]);
}

#[tokio::test]
async fn files_in_the_folder_choose_the_tool_and_amend_its_options() {
    let world = World::with_tools().await;
    let parameter = |value: &str| json!({"helm": {"parameters": [{"name": "a", "value": value}]}});
    world.commit(chart("web", "{{ .Release.Name }}-{{ .Values.a }}")).await;
    world.commit(chart("both", "chart")).await;
    world
        .commit(files![
            "both/kustomization.yml" => "resources: [a.yaml]",
            "both/a.yaml" => config_map("overlay"),
            "web/.argocd-source.yaml" => json!({"helm": {"releaseName": "all", "parameters": []}, "path": "both"}),
            "web/.argocd-source-web.yaml" => parameter("$ARGOCD_APP_PROJECT_NAME-c$ARGOCD_APP_REVISION_SHORT$OTHER"),
            "web/.argocd-source-other.yaml" => parameter("other"),
        ])
        .await;
    assert_eq!(names(&world.render(json!({"path": "both"})).await), "overlay");
    assert_eq!(names(&world.render(json!({"path": "both", "helm": {"releaseName": "a"}})).await), "chart");

    let app = world.follow(json!({"path": "web", "helm": {"releaseName": "spec"}}), Recorded::default());
    app.settled().await;
    let commit = world.commit(files!["elsewhere" => "text"]).await;
    assert_eq!(names(&app.refreshed().await), format!("all-default-c{}", &commit[..7]));
}

#[tokio::test]
async fn a_working_tree_stands_for_its_url_and_is_never_cached() {
    let (mut world, charts) = (World::with_tools().await, ChartRepository::start().await.unwrap());
    let base = world.server.add("base").await.unwrap();
    base.commit(files!["k/kustomization.yaml" => "resources: [a.yaml]", "k/a.yaml" => config_map("a")]).await.unwrap();
    let overlay = json!({"resources": [format!("{}//k?ref=v9", base.url())]});
    world.commit(umbrella(charts.url(), "1.0.0").into_iter().chain(files!["k/kustomization.yaml" => overlay])).await;
    world.options.offline = true;
    world.options.local = [&world.repo, &base].map(|it| (format!("{}/", it.url()), it.folder().to_owned())).into();
    for name in ["edited", "edited-again"] {
        std::fs::write(base.folder().join("k/a.yaml"), config_map(name)).unwrap();
        world.restart(timing());
        assert_eq!(names(&world.render(json!({"path": "k", "targetRevision": "unborn"})).await), name);
    }
    assert_fault(&world.render(json!({"path": "web"})).await, &format!("\"part\" of {} is remote", charts.url()));
    let elsewhere = charts.url_of("/other.git");
    assert_fault(&world.render(json!({"repoURL": elsewhere})).await, &format!("{elsewhere} is remote"));
    assert_eq!((world.repo.contacts(), base.contacts(), charts.log().len()), (0, 0, 0));
    assert!(!world.data("renders").exists());
}
