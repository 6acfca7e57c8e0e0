//! Single sign-on.

pub mod argocd;
pub mod command_line;
pub mod provider;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use serde_json::{Value, json};

use crate::manifests::Edit;
use crate::waiting::eventually;
use crate::world::{NEVER, World};
use provider::{Browser, PUBLIC_URL, Provider};

scenarios![
    a_browser_logs_in_with_its_groups_and_out_again,
    a_token_needs_our_audience_and_a_current_key,
    groups_can_come_from_userinfo,
    dex_is_reached_through_us_with_the_secret_that_argo_cd_derives,
];

const SECRET: &str = "needs+escaping: 100%";
const CLI_CALLBACK: &str = "http://localhost:8085/auth/callback";

fn clients(id: &str, secret: &str) -> Value {
    let public = |id| json!({"client_id": id, "token_endpoint_auth_method": "none", "redirect_uris": [CLI_CALLBACK]});
    let callback = format!("{PUBLIC_URL}/auth/callback");
    json!([{"client_id": id, "client_secret": secret, "redirect_uris": [callback]}, public("cli"), public("other")])
}

async fn add_secret(w: &World, name: &str, data: Value) {
    let metadata = json!({"name": name, "namespace": w.home, "labels": {"app.kubernetes.io/part-of": "argocd"}});
    w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})).await;
}

async fn start(w: &World, of_provider: Value, of_product: Value) -> Provider {
    let many: Vec<_> =
        (0..300).map(|number| format!("a-group-with-the-number-{number}")).chain(["ops".into()]).collect();
    let groups = json!({"ann": ["ops"], "max": many});
    let provider =
        Provider::start(w, json!({"clients": clients("headway", SECRET), "groups": groups}).with(of_provider)).await;
    add_secret(w, "sso", json!({"secret": SECRET})).await;
    w.configure_in("argocd-rbac-cm", &[("policy.csv", "g, ops, role:admin")]).await;
    let config = json!({
        "name": "Example",
        "issuer": format!("https://{}", provider.address),
        "clientID": "headway",
        "cliClientID": "cli",
        "clientSecret": "$sso:secret",
        "rootCA": provider.certificate,
    });
    w.start_with(NEVER, &[("url", PUBLIC_URL), ("oidc.config", &config.with(of_product).to_string())]).await;
    provider
}

async fn may_update(browser: &mut Browser<'_>) -> Value {
    browser.json("/api/v1/account/can-i/projects/update/default").await["value"].clone()
}

async fn a_browser_logs_in_with_its_groups_and_out_again(w: &World) {
    let logout = json!({"logoutURL": "https://id.example/bye?hint={{token}}&to={{logoutRedirectURL}}"});
    let provider = start(w, json!({}), logout).await;
    let [mut ann, mut joe, mut max] = [(); 3].map(|()| Browser::new(w, &provider));
    let settings = ann.json("/api/v1/settings").await;
    assert!(settings["oidcConfig"]["cliClientID"] == "cli" && !settings.to_string().contains("escaping"));
    assert_eq!(ann.get("/auth/login?return_url=https://elsewhere.example/").await.status, 400);
    assert_eq!(ann.log_in("/auth/login?return_url=/applications", "ann").await, format!("{PUBLIC_URL}/applications"));
    let info = ann.json("/api/v1/session/userinfo").await;
    assert_eq!((&info["username"], &info["groups"]), (&json!("ann@example.com"), &json!(["ops"])));
    assert_eq!(may_update(&mut ann).await, "yes");

    let callback = joe.authorize("/auth/login", "joe").await;
    max.get("/auth/login").await;
    assert_eq!(max.get(callback.as_str()).await.status, 400, "the answer is for another browser");
    assert_eq!(joe.get(callback.as_str()).await.status, 303);
    assert_eq!(may_update(&mut joe).await, "no");
    max.log_in("/auth/login", "max").await;
    assert!(max.cookie("argocd.token-2").is_some());
    assert_eq!(may_update(&mut max).await, "yes");

    let token = ann.cookie("argocd.token").unwrap().clone();
    let next = ann.get("/auth/logout").await.location.unwrap();
    assert_eq!(next.as_str(), format!("https://id.example/bye?hint={token}&to={PUBLIC_URL}"));
    w.restart().await;
    assert_eq!((ann.cookie("argocd.token"), w.client(&token).status("GET account").await), (None, 401));
    assert_eq!(may_update(&mut max).await, "yes");
    assert!(!w.log().contains("escaping") && !w.log().contains(&token));
}

/// As a command line gets it, with the example of RFC 7636 for PKCE.
async fn token_for(w: &World, provider: &Provider, client: &str) -> String {
    let (issuer, own) =
        (format!("https://{}", provider.address), format!("client_id={client}&redirect_uri={CLI_CALLBACK}"));
    let challenge = "code_challenge=E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM&code_challenge_method=S256";
    let start = format!("{issuer}/auth?{own}&response_type=code&scope=openid+groups&{challenge}");
    let back = Browser::new(w, provider).authorize(&start, "ann").await;
    let code = back.query_pairs().find(|(name, _)| name == "code").unwrap().1;
    let form = format!(
        "{own}&grant_type=authorization_code&code={code}&code_verifier=dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
    );
    let request =
        provider.http().post(format!("{issuer}/token")).header("Content-Type", "application/x-www-form-urlencoded");
    let tokens: Value = request.body(form).send().await.unwrap().json().await.unwrap();
    tokens["id_token"].as_str().unwrap_or_else(|| panic!("{tokens}")).to_owned()
}

async fn a_token_needs_our_audience_and_a_current_key(w: &World) {
    let provider = start(w, json!({}), json!({})).await;
    let (old, other) =
        (w.client(&token_for(w, &provider, "cli").await), w.client(&token_for(w, &provider, "other").await));
    assert!(old.may("projects/update/default").await);
    assert_eq!(other.status("GET account").await, 401);
    let spliced = format!("{}.{}", old.token.rsplit_once('.').unwrap().0, other.token.rsplit_once('.').unwrap().1);
    assert_eq!(w.client(&spliced).status("GET account").await, 401);

    provider.http().post(format!("https://{}/rotate", provider.address)).send().await.unwrap();
    let new = w.client(&token_for(w, &provider, "cli").await);
    eventually("the new key", async || new.status("GET account").await == 200).await;
    assert_eq!(old.status("GET account").await, 401);
    drop(provider);
    assert_eq!(new.status("GET account").await, 200, "an outage of the provider ends no session");
}

async fn groups_can_come_from_userinfo(w: &World) {
    let provider =
        start(w, json!({"groupsOnlyInUserInfo": true}), json!({"enableUserInfoGroups": true, "userInfoPath": "/me"}))
            .await;
    let mut max = Browser::new(w, &provider);
    max.log_in("/auth/login", "max").await;
    assert_eq!(max.cookie("argocd.token-1"), None);
    assert_eq!(may_update(&mut max).await, "yes");
}

/// The provider stands in for Dex: under Dex's path and client id, and with a certificate that nobody vouches for.
async fn dex_is_reached_through_us_with_the_secret_that_argo_cd_derives(w: &World) {
    add_secret(w, "argocd-secret", json!({"server.secretkey": "old key"})).await;
    let derived = URL_SAFE.encode(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, b"old key"));
    let (issuer, clients) = (format!("{PUBLIC_URL}/api/dex"), clients("argo-cd", &derived[..40]));
    let provider = Provider::start(w, json!({"issuer": issuer, "clients": clients, "groups": {"ann": ["ops"]}})).await;
    w.configure_in("argocd-cmd-params-cm", &[("server.dex.server", &provider.address)]).await;
    w.configure_in("argocd-rbac-cm", &[("policy.csv", "g, ann@example.com, role:admin"), ("scopes", "[email]")]).await;
    let dex = "connectors:\n- {type: github, id: github, name: GitHub, config: {clientSecret: private}}";
    w.start_with(NEVER, &[("url", PUBLIC_URL), ("dex.config", dex)]).await;

    let mut ann = Browser::new(w, &provider);
    assert_eq!(
        ann.json("/api/v1/settings").await["dexConfig"],
        json!({"connectors": [{"name": "GitHub", "type": "github"}]})
    );
    assert_eq!(ann.log_in("/auth/login", "ann").await, format!("{PUBLIC_URL}/"));
    assert_eq!(ann.json("/api/v1/session/userinfo").await["iss"], issuer);
    assert_eq!(may_update(&mut ann).await, "yes");
}
