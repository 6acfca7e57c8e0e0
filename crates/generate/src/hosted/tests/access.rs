//! Credentials, trust, and what the operator allows.

use headway_sandbox::RsaKey;
use headway_sandbox::git::{Clients, Https};

use super::*;

#[tokio::test]
async fn a_token_that_cannot_be_read_never_becomes_a_request_without_one() {
    let world = World::new().await;
    let cases = [
        ("gone", "token", "the Secret team/gone does not exist"),
        ("scm", "typo", "the Secret team/scm has no value for \"typo\""),
        ("scm", "empty", "no value for \"empty\""),
    ];
    for (secret, key, words) in cases {
        let mut generator = github();
        generator["github"]["tokenRef"] = json!({"secretName": secret, "key": key});
        generator["continueOnRepoNotFoundError"] = true.into();
        says(world.pulls(generator).await, words);
    }
    let [] = world.requests();
}

#[tokio::test]
async fn the_operators_restrictions_hold_before_any_request() {
    let mut world = World::new().await;
    world.server.on(PULLS, page_of([1]));
    let mut custom = github();
    custom["github"]["api"] = world.api().into();

    world.options = Options { enable_scm_providers: false, ..Options::default() };
    says(world.pulls(github()).await, "scm providers are disabled");
    says(world.repositories(json!({"github": {"organization": "acme"}})).await, "scm providers are disabled");
    world.options = Options { token_ref_strict_mode: true, ..Options::default() };
    says(world.pulls(github()).await, "label it argocd.argoproj.io/secret-type=scm-creds");
    world.options.allowed_scm_providers = vec![world.server.url_of("/other/")];
    says(world.pulls(custom.clone()).await, "not allowed, must use one of the following");
    let [] = world.requests();

    let labels = &mut world.objects.get_mut("Secret team/scm").unwrap().labels;
    labels.insert("argocd.argoproj.io/secret-type".into(), "scm-creds".into());
    world.pulls(github()).await.unwrap();
    world.options.allowed_scm_providers = vec![world.api()];
    world.pulls(custom).await.unwrap();
}

#[tokio::test]
async fn the_processs_own_token_goes_only_where_the_operator_has_said() {
    let mut world = World::new().await;
    world.hosted.defaults.tokens.insert("GITHUB_TOKEN", Sensitive::new("ours"));
    world.server.on(PULLS, page_of([1]));
    let custom = json!({"github": {"owner": "acme", "repo": "shop", "api": world.api()}});
    world.pulls(json!({"github": {"owner": "acme", "repo": "shop"}})).await.unwrap();
    world.pulls(custom.clone()).await.unwrap();
    world.options.allowed_scm_providers = vec![world.api()];
    world.pulls(custom).await.unwrap();
    assert_eq!(world.requests().map(|asked| asked.headers.contains_key("authorization")), [true, false, true]);
}

#[tokio::test]
async fn a_github_app_finds_its_installation_and_keeps_its_token() {
    let (mut world, key) = (World::new().await, RsaKey::generate().unwrap());
    let base = world.server.url_of("/ours/api/v3");
    let app = [("githubAppID", "12"), ("githubAppPrivateKey", &key.pkcs1), ("githubAppEnterpriseBaseUrl", &base)];
    world.put("Secret argocd/app", &app);
    let pulls = json!({"github": {"owner": "acme", "repo": "shop", "appSecretName": "app"}, "continueOnRepoNotFoundError": true});
    says(world.pulls(pulls).await, "the GitHub App 12 got no token");
    let [lookup] = world.requests();
    assert_eq!(lookup.line, "GET /ours/api/v3/repos/acme/shop/installation");

    world.answer("GET /ours/api/v3/orgs/acme/installation", json!({"id": 34}));
    let granted = json!({"token": "ghs_1", "expires_at": "2999-01-01T00:00:00Z"});
    world.answer("POST /ours/api/v3/app/installations/34/access_tokens", granted);
    world.answer("GET /ours/api/v3/orgs/acme/repos", json!([]));
    for _ in 0..2 {
        world.repositories(json!({"github": {"organization": "acme", "appSecretName": "app"}})).await.unwrap();
    }
    let [_, purchase, first, second] =
        world.requests().map(|asked| asked.headers["authorization"].replace("Bearer ", ""));
    assert_eq!((&key.open(&purchase).unwrap().1["iss"], &*first, &*second), (&json!("12"), "ghs_1", "ghs_1"));
}

#[tokio::test]
async fn a_private_authority_is_trusted_only_where_it_is_named() {
    let mut world = World::new().await;
    let https = Https::start(world.server.address(), Clients::Any).await.unwrap();
    world.answer("GET /api/v4/projects/1/merge_requests", json!([]));
    world.put("ConfigMap team/trust", &[("ca", &https.authority), ("bad", "rubbish")]);
    let api = https.url(&world.api());
    let with = |field: &str, value: Value| json!({"gitlab": {"project": "1", "api": api, field: value}});
    let reference = |key| json!({"configMapName": "trust", "key": key});
    world.pulls(with("insecure", true.into())).await.unwrap();
    world.pulls(with("caRef", reference("ca"))).await.unwrap();
    says(world.pulls(with("caRef", reference("bad"))).await, "holds no PEM certificate");
    says(world.pulls(with("insecure", false.into())).await, "certificate is not trusted");
    world.options.root_ca = Some(https.authority.as_str().into());
    world.pulls(with("insecure", false.into())).await.unwrap();
}
