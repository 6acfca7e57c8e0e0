use headway_sandbox::Signal;
use headway_sandbox::artifacts::{
    Login, NEXT_PASSWORD, PASSWORD, Registry, Reply, TAR_GZ_LAYER, WebServer, sha256, tar_gz,
};
use serde_json::json;

use super::*;

fn oci(host: impl std::fmt::Display, revision: &str) -> Artifact {
    Artifact::Oci { url: format!("oci://{host}/team/app"), revision: revision.into() }
}

fn trusting(registry: &Registry, password: &str) -> Access {
    Access { ca_certificates: Some(registry.ca_pem().into()), ..login("registry", password) }
}

fn plain(password: &str) -> Access {
    Access { force_plain_http: true, ..login("registry", password) }
}

async fn push(registry: &Registry, tag: &str, value: &str) -> String {
    registry.push_files("team/app", tag, files!["value" => value]).await.unwrap()
}

#[tokio::test]
async fn charts_that_helm_pushed_are_found_by_version_and_range() {
    let (world, registry) = (World::new(calm()).await, Registry::start(Login::Password).await.unwrap());
    for version in ["1.0.0", "1.1.0+build.7", "2.0.0"] {
        registry.push_chart("web", version, files!["value" => version]).await.unwrap();
    }
    let (host, access) = (registry.host(), trusting(&registry, PASSWORD));
    let as_registry = Access { enable_oci: true, ..access.clone() };
    let cases = [
        (format!("{host}/charts"), &access, "1.0.0", "1.0.0"),
        (format!("oci://{host}/charts/"), &access, "1.x", "1.1.0+build.7"),
        (format!("{host}/charts"), &access, "1.1", "1.1.0+build.7"),
        (format!("https://{host}/charts"), &as_registry, "1.1.0+build.7", "1.1.0+build.7"),
    ];
    for (repository, access, version, expected) in cases {
        let state = answer(&mut world.artifacts.subscribe(&chart(&repository, "web", version), access)).await;
        assert_eq!([&state.pinned().revision, &state.value()], [expected; 2], "{repository} {version}");
    }

    let source = Artifact::Oci { url: format!("oci://{host}/charts/web"), revision: "2.0.0".into() };
    let state = answer(&mut world.artifacts.subscribe(&source, &access)).await;
    assert!(state.pinned().revision.starts_with("sha256:") && state.read("Chart.yaml").unwrap().contains("2.0.0"));

    world.charts.list("web", "2.0.0", &format!("oci://{host}/charts/web:2.0.0"), None);
    answer(&mut world.follow_as("2.0.0", &access)).await.assert_outage("401");
    let (repository, name, version) = (world.charts.url().into(), "web".into(), "2.x".into());
    let listed = Artifact::Chart { repository, name, version, pass_credentials: true };
    assert_eq!(answer(&mut world.artifacts.subscribe(&listed, &access)).await.value(), "2.0.0");
}

#[tokio::test]
async fn tags_move_and_digests_do_not() {
    let (mut world, registry) = (World::new(calm()).await, Registry::start(Login::Password).await.unwrap());
    let (host, access) = (registry.host(), trusting(&registry, PASSWORD));
    let follow = |world: &World, revision: &str| world.artifacts.subscribe(&oci(&host, revision), &access);
    let (mut tag, mut range) = (follow(&world, "stable"), follow(&world, "^1"));
    answer(&mut tag).await.assert_failure(r#"has no "stable""#);
    answer(&mut range).await.assert_failure(r#"has no "^1""#);

    let first = push(&registry, "stable", "first").await;
    assert_eq!(refreshed(&mut tag).await.pinned().revision, first);
    for (tag, value) in [("stable", "second"), ("v1.10.0", "highest"), ("v1.9.0", "lower")] {
        push(&registry, tag, value).await;
    }
    assert_eq!(world.artifacts.wake(|url| url == format!("oci://{host}/team/app")), 1);
    assert_eq!(refreshed(&mut tag).await.value(), "second");
    assert_eq!(refreshed(&mut range).await.value(), "highest");
    assert_eq!(answer(&mut follow(&world, &first)).await.value(), "first");
    answer(&mut follow(&world, &format!("sha256:{}", "0".repeat(64)))).await.assert_failure("has no sha256:000");

    let layers = ["a", "b"].map(|value| (TAR_GZ_LAYER, tar_gz(files!["value" => value]).unwrap()));
    registry.push_layers("team/app", "stable", layers.into()).await.unwrap();
    refreshed(&mut tag).await.assert_failure("2 layers with content");

    registry.process().signal(Signal::STOP);
    world.restart(calm());
    let _hanging = follow(&world, "v1.9.0");
    let by_digest = answer(&mut follow(&world, &first)).await;
    assert_eq!((by_digest.value().as_str(), by_digest.outage), ("first", None));
}

#[tokio::test]
async fn trust_and_passwords_decide_who_gets_in() {
    let (world, registry) = (World::new(calm()).await, Registry::start(Login::Password).await.unwrap());
    push(&registry, "v1", "private").await;
    let follow = |access: &Access| world.artifacts.subscribe(&oci(registry.host(), "v1"), access);
    answer(&mut follow(&login("registry", PASSWORD))).await.assert_outage("certificate is not trusted");
    answer(&mut follow(&Access { credential: None, ..trusting(&registry, "") })).await.assert_outage("401");
    assert_eq!(answer(&mut follow(&Access { insecure: true, ..login("registry", PASSWORD) })).await.value(), "private");

    let mut app = follow(&trusting(&registry, PASSWORD));
    answer(&mut app).await;
    registry.rotate_password().unwrap();
    let refused = refreshed(&mut app).await;
    refused.assert_outage("401");
    app.set_access(&trusting(&registry, NEXT_PASSWORD));
    assert_eq!(until(&mut app, ArtifactState::is_pinned).await.pin, refused.pin);
}

#[tokio::test]
async fn a_client_certificate_is_shown() {
    let (world, registry) = (World::new(calm()).await, Registry::start(Login::PasswordAndCertificate).await.unwrap());
    push(&registry, "v1", "private").await;
    let mut access = trusting(&registry, PASSWORD);
    let mut app = world.artifacts.subscribe(&oci(registry.host(), "v1"), &access);
    answer(&mut app).await.assert_outage("cannot reach");

    let ((certificate, key), credential) = (registry.client_identity().unwrap(), access.credential.as_mut().unwrap());
    (credential.tls_client_certificate, credential.tls_client_key) = (certificate, Sensitive::new(key));
    app.set_access(&access);
    assert_eq!(until(&mut app, ArtifactState::is_pinned).await.value(), "private");
}

#[tokio::test]
async fn one_token_serves_every_request_and_plain_http_is_never_guessed() {
    let (world, registry) = (World::new(calm()).await, Registry::start(Login::Token).await.unwrap());
    push(&registry, "1.0.0", "one").await;
    let follow = |access: &Access| world.artifacts.subscribe(&oci(registry.host(), "1.x"), access);
    answer(&mut follow(&login("registry", PASSWORD))).await.assert_outage("cannot reach");
    answer(&mut follow(&plain("guess"))).await.assert_outage("401");

    let mut app = follow(&plain(PASSWORD));
    assert_eq!(answer(&mut app).await.value(), "one");
    push(&registry, "1.1.0", "two").await;
    assert_eq!(refreshed(&mut app).await.value(), "two");
    assert_eq!(registry.tokens_issued(), 1);
}

/// Plays what the real registry does not do: pages of tags, no digest header, blobs on another host, and lies.
#[tokio::test]
async fn pages_and_redirects_are_followed_and_digests_verified() {
    let (world, storage) = (World::new(calm()).await, WebServer::start().await.unwrap());
    let registry = &world.charts;
    registry.require_password(PASSWORD);
    let page = |tags: &[&str]| Reply::new(200, json!({"tags": tags}).to_string());
    let next = r#"</v2/team/app/tags/list?last=1.0.0>; rel="next""#;
    registry.reply("/v2/team/app/tags/list", page(&["1.0.0"]).header("link", next));
    registry.reply("/v2/team/app/tags/list?last=1.0.0", page(&["1.1.0", "latest"]));

    let layer = tar_gz(files!["value" => "paged"]).unwrap();
    let layer_digest = format!("sha256:{}", sha256(&layer));
    let manifest = json!({"layers": [{"mediaType": TAR_GZ_LAYER, "digest": layer_digest}]}).to_string();
    let by_digest = format!("/v2/team/app/manifests/sha256:{}", sha256(manifest.as_bytes()));
    registry.put("/v2/team/app/manifests/1.1.0", &*manifest);
    registry.put(&by_digest, format!("{manifest} "));
    registry.reply(&format!("/v2/team/app/blobs/{layer_digest}"), Reply::redirect(&storage.url_of("/blob?key=1")));

    let mut app = world.artifacts.subscribe(&oci(registry.address(), "1.x"), &plain(PASSWORD));
    answer(&mut app).await.assert_outage("a manifest that does not have its digest");
    registry.put(&by_digest, manifest);
    let challenge = format!(r#"Bearer realm="{}""#, storage.url_of("/token"));
    storage.reply("/blob", Reply::new(401, "").header("www-authenticate", &challenge));
    refreshed(&mut app).await.assert_outage("401");
    storage.put("/blob", tar_gz(files!["value" => "swapped"]).unwrap());
    refreshed(&mut app).await.assert_outage("a layer that does not have its digest");
    storage.put("/blob", layer);
    assert_eq!(refreshed(&mut app).await.value(), "paged");
    assert!(storage.log().iter().all(|served| served.path == "/blob" && served.authorization.is_none()));
}

#[tokio::test]
async fn a_token_is_renewed_when_it_has_expired_or_is_refused() {
    let (world, tokens) = (World::new(calm()).await, WebServer::start().await.unwrap());
    let challenge = format!(r#"Bearer realm="{}""#, tokens.url_of("/token"));
    world.charts.reply("/v2/team/app/manifests/v1", Reply::new(401, "").header("www-authenticate", &challenge));
    let last_used = || world.charts.log().pop().unwrap().authorization.unwrap();
    tokens.put("/token", r#"{"token": "first"}"#);
    let mut app = world.artifacts.subscribe(&oci(world.charts.address(), "v1"), &plain(PASSWORD));
    answer(&mut app).await.assert_outage("401");
    assert_eq!(last_used(), "Bearer first");

    tokens.put("/token", r#"{"access_token": "second", "expires_in": 0}"#);
    refreshed(&mut app).await;
    assert_eq!(last_used(), "Bearer second");

    tokens.put("/token", r#"{"token": "third"}"#);
    world.charts.reply("/v2/team/app/manifests/v1", Reply::new(404, ""));
    refreshed(&mut app).await.assert_failure("has no");
    assert_eq!(last_used(), "Bearer third");
}
