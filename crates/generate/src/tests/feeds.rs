use headway_sandbox::artifacts::{Reply, WebServer};
use headway_sandbox::files;
use headway_sandbox::git::{Availability, Content};
use headway_source::{Remote, Revision};

use super::*;
use crate::News;

const FOLDERS: &str = "
    generators: [{git: {repoURL: $REPO, revision: main, directories: [{path: 'apps/*'}]}}]
    template: {metadata: {name: '{{.path.basename}}', annotations: {
        random: '{{randAlphaNum 20}}', time: '{{now | date \"15:04:05.000000000\"}}'}}}";

#[tokio::test]
async fn a_set_is_never_behind_the_watcher_that_it_shares() {
    let world = World::new().await;
    world.repo.commit(files!["apps/a/f" => ""]).await.unwrap();
    let set = world.follow(FOLDERS);
    set.until_named(&["a"]).await;
    let remote = Remote::new(world.repo.url(), &Default::default()).unwrap();
    let mut application = world.repositories.subscribe(&remote, &Revision::new("main", ""));

    let commit = world.repo.commit(files!["apps/a" => Content::Deleted, "apps/b/f" => ""]).await.unwrap();
    assert_eq!(world.repositories.wake(|_| true), 1, "one watcher serves both");
    while application.status().known.and_then(|state| state.pin?.ok()).is_none_or(|it| it.to_string() != commit) {
        timeout(PATIENCE, application.changed()).await.unwrap();
    }
    let generated = set.outcome().await.unwrap();
    assert_eq!((names(&generated), &generated.pins[0].commit), (vec!["b".to_owned()], &commit));
}

#[tokio::test]
async fn only_a_change_of_its_own_parameters_changes_an_application() {
    let world = World::new().await;
    world.repo.commit(files!["apps/a/f" => ""]).await.unwrap();
    let set = world.follow(FOLDERS);
    let (first, contacts) = (set.until_named(&["a"]).await, world.repo.contacts());

    let mut touched = world.set(FOLDERS);
    (touched.status, touched.metadata.resource_version) = (Some(Default::default()), Some("2".to_owned()));
    set.feed.update(&touched, Surroundings { repositories: Arc::default(), ..world.surroundings.clone() });
    assert_eq!(set.feed.current(), Generation::Ready(first.clone()));
    set.feed.update(&touched, Surroundings { clusters: [cluster("new", "dev")].into(), ..world.surroundings.clone() });
    assert_eq!((set.outcome().await.unwrap(), world.repo.contacts()), (first.clone(), contacts));

    world.repo.commit(files!["apps/b/f" => ""]).await.unwrap();
    set.feed.refresh();
    let second = set.outcome().await.unwrap();
    assert_eq!(second.applications[0], first.applications[0]);
    let random =
        |generated: &Generated, index: usize| generated.applications[index].annotation("random").unwrap().to_owned();
    assert_ne!(random(&second, 0), random(&second, 1));
    assert_eq!(random(&world.generate(FOLDERS).await.unwrap(), 0), random(&first, 0), "after a restart");
}

#[tokio::test]
async fn a_pin_outlasts_an_outage_and_a_broken_spec_but_is_never_made_up() {
    let world = World::new().await;
    world.repo.commit(files!["apps/a/f" => ""]).await.unwrap();
    world.repo.set(Availability::Down);
    let set = world.follow(FOLDERS);
    assert_fails(set.outcome().await, &["spec.generators[0].git", "503"]);
    world.repo.set(Availability::Up);
    set.until_named(&["a"]).await;

    world.repo.set(Availability::Down);
    set.feed.refresh();
    let generated = set.outcome().await.unwrap();
    assert!(names(&generated) == ["a"] && generated.outage.is_some(), "{generated:?}");
    set.feed.update(&world.set(&FOLDERS.replace("basename", "basename | nonsense")), world.surroundings.clone());
    assert_fails(set.outcome().await, &["nonsense"]);
    set.feed.update(&world.set(&FOLDERS.replace("name: '", "name: 'x-")), world.surroundings.clone());
    assert_eq!(names(&set.outcome().await.unwrap()), ["x-a"]);

    world.repo.set(Availability::Up);
    set.until(|outcome| outcome.as_ref().is_ok_and(|generated| generated.outage.is_none())).await.unwrap();
}

#[tokio::test]
async fn git_is_read_with_the_credential_of_the_templates_project() {
    let mut world = World::new().await;
    world.repo.commit(files!["apps/a/f" => ""]).await.unwrap();
    world.repo.require_password("swordfish");
    let login = [
        ("url", world.repo.url()),
        ("username", headway_sandbox::git::USERNAME),
        ("password", "swordfish"),
        ("project", "team"),
    ];
    let data = login.map(|(key, value)| (key.to_owned(), value.to_owned())).into();
    let secret = headway_model::repository::RepositorySecret::new("login", false, &data);
    Arc::make_mut(&mut world.surroundings.repositories).set_secrets([secret]);
    let in_project = |name: &str| FOLDERS.replace("template: {", &format!("template: {{spec: {{project: '{name}'}}, "));

    assert_eq!(names(&world.generate(&in_project("team")).await.unwrap()), ["a"]);
    for other in ["strangers", "{{ \"team\" }}"] {
        assert_fails(world.generate(&in_project(other)).await, &["spec.generators[0].git"]);
    }
    world.surroundings.project = None;
    assert_fails(world.generate(&in_project("team")).await, &["the project team does not exist"]);
}

#[tokio::test]
async fn a_service_is_asked_when_it_is_due_or_has_news_and_a_failure_passes() {
    let (world, web) = (World::new().await, WebServer::start().await.unwrap());
    let answer = |status, names: &[&str]| {
        let parameters: Value = names.iter().map(|name| json!({"name": name})).collect();
        web.reply(
            "/api/v1/getparams.execute",
            Reply::new(status, json!({"output": {"parameters": parameters}}).to_string()),
        );
    };
    let config_map = json!({"metadata": {"name": "plugin"}, "data": {"baseUrl": web.url_of(""), "token": "$token"}});
    let secret = json!({"metadata": {"name": "argocd-secret"}, "data": {"token": "c3dvcmRmaXNo"}});
    world.objects.0.lock().extend([("configmaps", vec![config_map]), ("secrets", vec![secret])]);
    let spec = |seconds, prefix| {
        format!("
        generators: [{{plugin: {{configMapRef: {{name: plugin}}, requeueAfterSeconds: {seconds}, values: {{v: '{prefix}{{{{.name}}}}'}}}}}}]
        template: {{metadata: {{name: '{{{{.values.v}}}}'}}}}")
    };

    answer(200, &["a"]);
    let set = world.follow(&spec(0, ""));
    set.until_named(&["a"]).await;
    assert_eq!(web.log()[0].authorization.as_deref(), Some("Bearer swordfish"));
    answer(200, &["b"]);
    set.feed.update(&world.set(&spec(0, "x-")), world.surroundings.clone());
    assert_eq!((names(&set.outcome().await.unwrap()), web.log().len()), (vec!["x-a".to_owned()], 1));
    assert_eq!(world.generators.wake(&News::default()), 1);
    set.until_named(&["x-b"]).await;

    answer(400, &[]);
    set.feed.refresh();
    assert_fails(set.outcome().await, &["spec.generators[0].plugin", "400"]);
    answer(200, &["c"]);
    set.until_named(&["x-c"]).await;

    set.feed.update(&world.set(&spec(1, "")), world.surroundings.clone());
    set.until_named(&["c"]).await;
    answer(200, &["d"]);
    set.until_named(&["d"]).await;
}

#[tokio::test]
async fn nothing_is_generated_from_an_unsigned_commit_while_the_project_requires_signatures() {
    let world = World::new().await;
    world.repo.commit(files!["apps/a/f" => ""]).await.unwrap();
    let set = world.follow(FOLDERS);
    set.until_named(&["a"]).await;

    let strict = serde_json::from_value(json!({"spec": {"signatureKeys": [{"keyID": "0123456789ABCDEF"}]}})).unwrap();
    set.feed.update(&world.set(FOLDERS), Surroundings { project: Some(strict), ..world.surroundings.clone() });
    assert_fails(set.outcome().await, &["spec.generators[0].git", "the commit is unsigned"]);
    set.feed.update(&world.set(FOLDERS), world.surroundings.clone());
    set.until_named(&["a"]).await;
}

#[tokio::test]
async fn a_service_that_hangs_on_its_first_answer_is_named_while_it_is_waited_for() {
    let (world, web) = (World::with_patience(Duration::from_millis(50)).await, WebServer::start().await.unwrap());
    web.reply("/api/v1/getparams.execute", Reply::hang());
    let config_map = json!({"metadata": {"name": "plugin"}, "data": {"baseUrl": web.url_of(""), "token": "$token"}});
    let secret = json!({"metadata": {"name": "argocd-secret"}, "data": {"token": "c3dvcmRmaXNo"}});
    world.objects.0.lock().extend([("configmaps", vec![config_map]), ("secrets", vec![secret])]);
    let spec = "{generators: [{plugin: {configMapRef: {name: plugin}}}], template: {metadata: {name: a}}}";
    assert_fails(world.generate(spec).await, &["spec.generators[0].plugin", "is still waited for"]);
}

#[tokio::test]
async fn now_outlasts_a_restart_but_not_a_change_of_the_spec() {
    let world = World::new().await;
    world.repo.commit(files!["apps/a/f" => ""]).await.unwrap();
    let resume = async |spec: &str, exist: &Generated| {
        let (changed, surroundings) = (Arc::new(Notify::new()), world.surroundings.clone());
        let feed = world.generators.resume(&world.set(spec), exist.applications.iter(), surroundings, changed.clone());
        Followed { feed, changed }.outcome().await.unwrap()
    };
    let spec = FOLDERS.replace("revision: main", "revision: main, values: {since: '{{now}}'}");
    let first = resume(&spec, &Generated::default()).await;
    assert_eq!(resume(&spec, &first).await.applications, first.applications);
    let changed = resume(&spec.replace("Num 20", "Num 21"), &first).await;
    assert_ne!(changed.applications[0].annotation("time"), first.applications[0].annotation("time"));
    let timeless = resume(&FOLDERS.replace("now", "0"), &first).await;
    assert_eq!(timeless.applications[0].annotation("headway/now"), None);
}
