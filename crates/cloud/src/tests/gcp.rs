use headway_sandbox::RsaKey;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::*;

const BOTH_SCOPES: &str =
    "https://www.googleapis.com/auth/cloud-platform https://www.googleapis.com/auth/userinfo.email";

async fn with_file(world: &World, file: &Value) -> Result<Token, String> {
    world.token(&Cloud::Gcp, &[("GOOGLE_APPLICATION_CREDENTIALS", &world.file("google.json", &file.to_string()))]).await
}

fn external(world: &World, source: Value) -> Value {
    world.server.on("POST /v1/token", granted("federated"));
    json!({
        "type": "external_account",
        "audience": "//pool",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": world.server.url_of("/v1/token"),
        "credential_source": source,
    })
}

#[tokio::test]
async fn without_a_file_the_metadata_server_is_asked() {
    let world = World::new().await;
    says(world.token(&Cloud::Gcp, &[]).await, "Workload Identity");
    let line = "GET /computeMetadata/v1/instance/service-accounts/default/token";
    world.server.in_turn(line, [Reply::new(503, ""), granted("ya29")]);
    let token = world.token(&Cloud::Gcp, &[]).await.unwrap();
    assert_eq!((token.text.expose(), minutes_left(&token)), ("ya29", 60));
    let [_, _, asked] = world.requests();
    assert_eq!(
        (&*asked.headers["metadata-flavor"], asked.query["scopes"].replace(',', " ")),
        ("Google", BOTH_SCOPES.into())
    );
}

#[tokio::test]
async fn a_service_account_signs_with_its_key() {
    let (world, key) = (World::new().await, RsaKey::generate().unwrap());
    world.server.on("POST /token", granted("ya29"));
    let url = world.server.url_of("/token");
    let file = json!({
        "type": "service_account", "client_email": "cd@a.test", "private_key": key.pkcs8, "private_key_id": "1",
        "token_uri": url,
    });
    assert_eq!(with_file(&world, &file).await.unwrap().text.expose(), "ya29");
    let [asked] = world.requests();
    let (header, claims) = key.open(&asked.form()["assertion"]).unwrap();
    assert_eq!(
        json!([header["kid"], claims["iss"], claims["aud"], claims["scope"]]),
        json!(["1", "cd@a.test", url, BOTH_SCOPES])
    );
}

#[tokio::test]
async fn a_user_is_found_in_the_home_folder_and_may_act_as_a_service_account() {
    let world = World::new().await;
    world.server.on("POST /token", granted("user"));
    world.server.on("POST /as", Reply::json(json!({"accessToken": "account", "expireTime": "2999-01-01T00:00:00Z"})));
    let user = json!({
        "type": "authorized_user", "client_id": "id", "client_secret": "secret", "refresh_token": "refresh",
        "token_uri": world.server.url_of("/token"),
    });
    world.file(".config/gcloud/application_default_credentials.json", &user.to_string());
    assert_eq!(world.token(&Cloud::Gcp, &[]).await.unwrap().text.expose(), "user");
    let file = json!({
        "type": "impersonated_service_account", "source_credentials": user,
        "service_account_impersonation_url": world.server.url_of("/as"),
    });
    assert_eq!(with_file(&world, &file).await.unwrap().text.expose(), "account");
    let [refresh, _, acting] = world.requests();
    assert_eq!((&*refresh.form()["refresh_token"], &*acting.headers["authorization"]), ("refresh", "Bearer user"));
}

#[tokio::test]
async fn an_external_token_comes_from_a_file_or_a_url() {
    let world = World::new().await;
    let mut file = external(&world, json!({"file": world.file("token", "from-file\n")}));
    assert_eq!(with_file(&world, &file).await.unwrap().text.expose(), "federated");
    let [exchange] = world.requests();
    assert_eq!((&*exchange.form()["subject_token"], &*exchange.form()["scope"]), ("from-file", BOTH_SCOPES));

    world.server.on("GET /id", Reply::json(json!({"value": "from-url"})));
    world.server.on("POST /as", Reply::json(json!({"accessToken": "account", "expireTime": "2999-01-01T00:00:00Z"})));
    file["service_account_impersonation_url"] = world.server.url_of("/as").into();
    file["credential_source"] = json!({
        "url": world.server.url_of("/id"), "headers": {"Metadata": "True"},
        "format": {"type": "json", "subject_token_field_name": "value"},
    });
    assert_eq!(with_file(&world, &file).await.unwrap().text.expose(), "account");
    let [fetch, exchange, acting] = world.requests();
    assert_eq!((&*fetch.headers["metadata"], &*exchange.form()["subject_token"]), ("True", "from-url"));
    assert_eq!(acting.headers["authorization"], "Bearer federated");
    assert!(acting.body.contains("userinfo.email"));
}

#[tokio::test]
async fn an_aws_instance_proves_itself_with_a_signed_request() {
    let world = World::new().await;
    world.server.on("PUT /session", Reply::new(200, "session"));
    world.server.on("GET /zone", Reply::new(200, "us-east-2b"));
    world.server.on("GET /roles", Reply::new(200, "node"));
    world
        .server
        .on("GET /roles/node", Reply::json(json!({"AccessKeyId": "NODE", "SecretAccessKey": "s", "Token": "t"})));
    let url = |path| world.server.url_of(path);
    let source = json!({
        "environment_id": "aws1", "imdsv2_session_token_url": url("/session"), "region_url": url("/zone"),
        "url": url("/roles"), "regional_cred_verification_url": url("/{region}?Action=GetCallerIdentity"),
    });
    with_file(&world, &external(&world, source)).await.unwrap();
    let [_, _, _, _, exchange] = world.requests();
    let request: Value =
        serde_json::from_str(&percent_decode_str(&exchange.form()["subject_token"]).decode_utf8().unwrap()).unwrap();
    assert_eq!(request["url"], url("/us-east-2?Action=GetCallerIdentity"));
    let authorization = request["headers"][0]["value"].as_str().unwrap();
    let signed = "/us-east-2/sts/aws4_request, SignedHeaders=host;x-amz-date;x-amz-security-token;x-goog-cloud-target";
    assert!(authorization.contains("=NODE/") && authorization.contains(signed), "{authorization}");
}

#[tokio::test]
async fn a_file_that_cannot_work_says_why() {
    let world = World::new().await;
    let cases = [
        (json!({"type": "gdch_service_account"}), "\"gdch_service_account\" are not supported"),
        (json!([]), "has no type"),
        (json!({"type": "service_account", "client_email": "a", "private_key": "b"}), "no RSA key"),
        (external(&world, json!({"executable": {"command": "x"}})), "credential_source of the Google"),
    ];
    for (file, words) in cases {
        says(with_file(&world, &file).await, words);
    }
    let pasted =
        world.token(&Cloud::Gcp, &[("GOOGLE_APPLICATION_CREDENTIALS", "{\"private_key\": \"swordfish\"}")]).await;
    assert!(!says(pasted, "GOOGLE_APPLICATION_CREDENTIALS names is missing").contains("swordfish"));
    let [] = world.requests();
}
