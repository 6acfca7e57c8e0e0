use headway_sandbox::RsaKey;

use super::*;

const ENDPOINT: &str = "POST /tenant/oauth2/v2.0/token";

async fn log_in(world: &World, variables: &[(&str, &str)]) -> Result<Token, String> {
    let who = [("AZURE_TENANT_ID", "tenant"), ("AZURE_CLIENT_ID", "client")];
    world.token(&Cloud::Azure, &[&who, variables].concat()).await
}

#[tokio::test]
async fn workload_identity_is_the_default() {
    let world = World::new().await;
    says(log_in(&world, &[]).await, "workloadidentity needs AZURE_FEDERATED_TOKEN_FILE");
    world.server.on(ENDPOINT, granted("entra"));
    let token = log_in(&world, &[("AZURE_FEDERATED_TOKEN_FILE", &world.file("token", "projected"))]).await.unwrap();
    assert_eq!((token.text.expose(), minutes_left(&token)), ("entra", 60));
    let [form] = world.requests().map(|asked| asked.form());
    assert_eq!((&*form["client_id"], &*form["client_assertion"]), ("client", "projected"));
    assert_eq!(form["scope"], "6dae42f8-4368-4678-94ff-3960e28e3630/.default");
}

#[tokio::test]
async fn a_service_principal_shows_its_secret_or_signs_with_its_certificate() {
    let (world, key) = (World::new().await, RsaKey::generate().unwrap());
    world.server.on(ENDPOINT, granted("entra"));
    let method = ("AAD_LOGIN_METHOD", "spn");
    let secret = [method, ("AAD_SERVICE_PRINCIPAL_CLIENT_SECRET", "a&b"), ("AAD_SERVER_APPLICATION_ID", "ours")];
    log_in(&world, &secret).await.unwrap();
    let pem = format!("Bag Attributes\n-----BEGIN CERTIFICATE-----\nYWJj\n-----END CERTIFICATE-----\n{}", key.pkcs8);
    log_in(&world, &[method, ("AZURE_CLIENT_CERTIFICATE_PATH", &world.file("a.pem", &pem))]).await.unwrap();
    let [with_secret, with_certificate] = world.requests().map(|asked| asked.form());
    assert_eq!((&*with_secret["client_secret"], &*with_secret["scope"]), ("a&b", "ours/.default"));
    let (header, claims) = key.open(&with_certificate["client_assertion"]).unwrap();
    assert_eq!(header["x5t"], "qZk-NkcGgWq6PiVxeFDCbJzQ2J0", "the SHA-1 of abc");
    assert_eq!(claims["aud"], world.server.url_of("/tenant/oauth2/v2.0/token"));
    says(
        log_in(&world, &[method, ("AZURE_CLIENT_CERTIFICATE_PATH", &world.file("a.pfx", "0"))]).await,
        "convert a PFX",
    );
}

#[tokio::test]
async fn a_managed_identity_comes_from_the_metadata_service() {
    let world = World::new().await;
    let end = (Timestamp::now().as_second() + 600).to_string();
    let cached = Reply::json(json!({"access_token": "managed", "expires_in": "86400", "expires_on": end}));
    world.server.on("GET /metadata/identity/oauth2/token?api-version=2018-02-01&client_id=client", cached);
    let token = log_in(&world, &[("AAD_LOGIN_METHOD", "msi")]).await.unwrap();
    assert_eq!((token.text.expose(), minutes_left(&token)), ("managed", 10));
    let [asked] = world.requests();
    assert_eq!(
        (&*asked.headers["metadata"], &*asked.query["resource"]),
        ("true", "6dae42f8-4368-4678-94ff-3960e28e3630")
    );
}

#[tokio::test]
async fn a_refusal_keeps_its_code_and_loses_what_changes() {
    let world = World::new().await;
    let description = "AADSTS50126: swordfish is wrong. Trace ID: 1 Correlation ID: 2 Timestamp: 3";
    world
        .server
        .on(ENDPOINT, Reply::new(400, json!({"error": "invalid_grant", "error_description": description}).to_string()));
    let user = [("AAD_LOGIN_METHOD", "ropc"), ("AZURE_USERNAME", "cd"), ("AZURE_PASSWORD", "swordfish")];
    says(log_in(&world, &user).await, "400 Bad Request (invalid_grant: AADSTS50126: *** is wrong); check");
    says(log_in(&world, &[("AAD_LOGIN_METHOD", "azurecli")]).await, "\"azurecli\" is not supported");
}

#[test]
fn the_name_of_a_cloud_chooses_its_authority() {
    let authority =
        |name| crate::azure::authority(&environment(&[("AAD_ENVIRONMENT_NAME", name)])).map(str::to_owned).ok();
    assert_eq!(authority("").unwrap(), "https://login.microsoftonline.com");
    assert_eq!(authority("AzureUSGovernmentCloud").unwrap(), "https://login.microsoftonline.us");
    assert_eq!(authority("AzureChinaCloud").unwrap(), "https://login.chinacloudapi.cn");
    assert_eq!(authority("Mars"), None);
}
