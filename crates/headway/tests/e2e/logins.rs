//! Local accounts, tokens and cookies.

use serde_json::{Value, json};

use crate::waiting::eventually;
use crate::world::{NEVER, World};

scenarios![
    a_login_outlives_a_restart_and_so_does_a_logout,
    an_account_manages_its_own_password_and_tokens,
    wrong_passwords_lock_an_account_and_do_not_show_which_exist,
    tokens_that_argo_cd_issued_keep_working,
    a_cookie_serves_our_own_pages_and_is_renewed,
    malformed_requests_get_clear_refusals,
    anonymous_callers_get_the_default_role_and_a_broken_policy_grants_nothing,
];

async fn a_login_outlives_a_restart_and_so_does_a_logout(w: &World) {
    w.start_with(NEVER, &[]).await;
    let (kept, ended) = (w.admin().await, w.admin().await);
    assert_eq!(kept.get("session/userinfo").await, json!({"loggedIn": true, "username": "admin", "iss": "argocd"}));
    ended.ok("DELETE session", Value::Null).await;
    assert_eq!(ended.status("GET account").await, 401);

    let mark = w.audit_mark();
    w.restart().await;
    assert_eq!((kept.status("GET account").await, ended.status("GET account").await), (200, 401));
    assert_eq!(ended.get("session/userinfo").await, json!({}));
    assert_eq!(w.writes_since(mark), [""; 0]);
    for private in [w.admin_password().await, w.secret("argocd-secret", "server.secretkey").await, kept.token] {
        assert!(!w.log().contains(&private));
    }
}

async fn an_account_manages_its_own_password_and_tokens(w: &World) {
    w.start_with(NEVER, &[]).await;
    let (admin, first_key) = (w.admin().await, w.account("ann", "").await);
    let change = |name, old: &str, new| json!({"name": name, "currentPassword": old, "newPassword": new});
    assert_eq!(admin.call("PUT account/password", change("ann", "wrong", "ann's first")).await.0, 400);
    admin.ok("PUT account/password", change("ann", &w.admin_password().await, "ann's first")).await;
    assert_eq!(first_key.status("GET account").await, 401);

    let ann = w.log_in("ann", "ann's first").await.unwrap();
    assert_eq!(ann.get("account").await["items"].as_array().unwrap().len(), 1);
    assert_eq!(ann.call("PUT account/password", change("admin", "ann's first", "taken over")).await.0, 403);
    assert_eq!(ann.call("PUT account/password", change("", "ann's first", "short")).await.0, 400);
    let made = ann.ok("POST account/ann/token", json!({"id": "ci", "expiresIn": "3600"})).await;
    let key = w.client(made["token"].as_str().unwrap());
    let listed = &key.get("account/ann").await["tokens"][0];
    assert_eq!(
        (&listed["id"], listed["expiresAt"].as_i64()),
        (&json!("ci"), listed["issuedAt"].as_i64().map(|it| it + 3600))
    );
    assert_eq!(ann.call("POST account/ann/token", json!({"id": "ci"})).await.0, 409);
    ann.ok("DELETE account/ann/token/ci", Value::Null).await;
    assert_eq!(key.status("GET account").await, 401);

    eventually("the record of who did it", async || {
        let events = w.objects().list("Event", &w.home).await.unwrap();
        events.iter().any(|event| event["message"] == "ann deleted the token ci of the account ann")
    })
    .await;
    w.configure(&[("accounts.ann.enabled", "false")]).await;
    eventually("disabled", async || ann.status("GET account").await == 401).await;
}

async fn wrong_passwords_lock_an_account_and_do_not_show_which_exist(w: &World) {
    w.start_with(NEVER, &[]).await;
    let unknown = w.log_in("nobody", "guess").await.err().unwrap();
    assert_eq!(unknown.0, 401);
    for refusal in futures::future::join_all((0..5).map(|_| w.log_in("admin", "guess"))).await {
        assert_eq!(refusal.err().unwrap(), unknown);
    }
    assert_eq!(w.log_in("admin", &w.admin_password().await).await.err().unwrap(), unknown);
}

/// Signs as Argo CD does, and by other code than the product's.
fn signed(claims: Value) -> String {
    use aws_lc_rs::hmac;
    use base64::Engine;
    let encode = |bytes: &[u8]| base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(bytes);
    let text = format!("eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.{}", encode(claims.to_string().as_bytes()));
    format!("{text}.{}", encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, b"old key"), text.as_bytes()).as_ref()))
}

async fn tokens_that_argo_cd_issued_keep_working(w: &World) {
    let data = json!({
        "server.secretkey": "old key",
        // Of "U*U", by the C library's `crypt`.
        "admin.password": "$2a$05$CCCCCCCCCCCCCCCCCCCCC.E5YPO9kmyuRGyh0XouQYb4YMJKvyOeW",
        "accounts.ci.tokens": r#"[{"id":"one","iat":1600000000}]"#,
    });
    let metadata = |name| json!({"name": name, "namespace": w.home});
    w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata("argocd-secret"), "stringData": data}))
        .await;
    let policies = ["p, proj:shop:ci, applications, sync, shop/*, allow"];
    w.apply(json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": metadata("shop"),
        "spec": {"roles": [{"name": "ci", "policies": policies, "jwtTokens": [{"iat": 1_500_000_000}]}]},
        "status": {"jwtTokensByRole": {"ci": {"items": [{"id": "two", "iat": 1_600_000_000}]}}},
    }))
    .await;
    let mark = w.audit_mark();
    w.start_with(NEVER, &[("accounts.ci", "apiKey")]).await;
    assert!(w.writes_since(mark).iter().all(|write| !write.contains("secrets")));
    w.log_in("admin", "U*U").await.unwrap();

    let token = |sub: &str, jti: &str, iat: i64| {
        w.client(&signed(json!({"iss": "argocd", "sub": sub, "jti": jti, "iat": iat})))
    };
    let cases = [
        ("ci:apiKey", "one", 1_600_000_000, 200),
        ("ci", "one", 1_600_000_000, 200),
        ("ci", "one", 1_500_000_000, 401),
        ("ci:apiKey", "two", 1_600_000_000, 401),
        ("ci:login", "one", 1_600_000_000, 401),
        ("proj:shop:ci", "two", 1_600_000_000, 200),
        ("proj:shop:ci", "", 1_500_000_000, 200),
        ("proj:shop:ci", "deleted", 1_600_000_000, 401),
        ("proj:shop:other", "two", 1_600_000_000, 401),
    ];
    for (subject, id, issued_at, status) in cases {
        assert_eq!(token(subject, id, issued_at).status("GET account").await, status, "{subject} {id} {issued_at}");
    }
    let role = token("proj:shop:ci", "two", 1_600_000_000);
    assert!(role.may(&format!("applications/sync/shop/{}/web", w.home)).await && role.may("projects/get/shop").await);
    assert!(!role.may("applications/sync/default/web").await && !role.may("applications/delete/shop/web").await);
    let expired =
        json!({"iss": "argocd", "sub": "admin:login", "jti": "x", "iat": 1_600_000_000, "exp": 1_600_086_400});
    assert_eq!(w.client(&signed(expired)).status("GET account").await, 401);
}

async fn a_cookie_serves_our_own_pages_and_is_renewed(w: &World) {
    w.start_with(NEVER, &[("users.session.duration", "4m"), ("accounts.admin", "apiKey")]).await;
    let (nobody, credentials) = (w.client(""), json!({"username": "admin", "password": w.admin_password().await}));
    let set = |response: &reqwest::Response| response.headers()["set-cookie"].to_str().unwrap().to_owned();
    let cookie = set(&nobody.request("POST session").json(&credentials).send().await.unwrap());
    let (cookie, attributes) = cookie.split_once("; ").unwrap();
    assert_eq!(attributes, "Path=/; SameSite=Lax; HttpOnly");

    let from = |site, route| {
        nobody.request(route).header("Cookie", cookie).header("Sec-Fetch-Site", site).json(&json!({})).send()
    };
    assert_eq!(from("same-site", "POST account/admin/token").await.unwrap().status(), 403);
    assert_eq!(from("cross-site", "GET /auth/logout").await.unwrap().status(), 403);
    let answer = from("same-origin", "POST account/admin/token").await.unwrap();
    assert_eq!(answer.status(), 200);
    assert!(set(&answer).starts_with("argocd.token=ey") && !set(&answer).starts_with(cookie));

    let answer = from("same-origin", "GET /auth/logout").await.unwrap();
    assert!(answer.status() == 303 && set(&answer).starts_with("argocd.token=;"));
    assert_eq!(from("same-origin", "GET account").await.unwrap().status(), 401);
}

async fn malformed_requests_get_clear_refusals(w: &World) {
    w.start_with(NEVER, &[]).await;
    let (nobody, admin) = (w.client(""), w.admin().await);
    let refusal = json!({"code": 16, "error": "no session information", "message": "no session information"});
    assert_eq!(nobody.call("GET account", Value::Null).await, (401, refusal));
    assert_eq!((admin.status("GET nothing").await, admin.status("PUT account").await), (404, 405));
    let post =
        |media, body: &str| nobody.request("POST session").header("Content-Type", media).body(body.to_owned()).send();
    assert_eq!(post("text/plain", "{}").await.unwrap().status(), 415);
    assert_eq!(post("application/json; charset=utf-8", "{").await.unwrap().status(), 400);
    assert_eq!(post("application/json", &" ".repeat(20_000)).await.unwrap().status(), 413);
    let (status, reply) = nobody.call("POST session", json!({"username": "admin", "password": 31_415_926})).await;
    assert!(
        status == 400 && reply.to_string().contains("password") && !reply.to_string().contains("31415926"),
        "{reply}"
    );
    assert!(nobody.get("/api/version").await["Version"].as_str().unwrap().starts_with("v3.5.1+headway."));
    assert_eq!(nobody.get("settings").await["controllerNamespace"], Value::Null);
    assert_eq!(admin.get("settings").await["controllerNamespace"], w.home);
}

async fn anonymous_callers_get_the_default_role_and_a_broken_policy_grants_nothing(w: &World) {
    w.configure_in("argocd-rbac-cm", &[("policy.default", "role:readonly")]).await;
    w.start_with(NEVER, &[]).await;
    let nobody = w.client("");
    assert_eq!(nobody.status("GET account/admin").await, 401);
    w.configure(&[("users.anonymous.enabled", "true")]).await;
    eventually("admitted", async || nobody.status("GET account/admin").await == 200).await;
    assert_eq!(nobody.status("POST account/admin/token").await, 403);

    w.configure_in("argocd-rbac-cm", &[("policy.csv", "p, role:readonly, accounts, get, deny")]).await;
    eventually("closed", async || nobody.status("GET account/admin").await == 403).await;
    assert!(w.log().contains("line 1 of policy.csv") && w.admin().await.may("projects/update/default").await);
    w.configure_in("argocd-cmd-params-cm", &[("server.disable.auth", "true")]).await;
    eventually("open", async || nobody.may("projects/update/default").await).await;
}
