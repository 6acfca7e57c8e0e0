use std::collections::BTreeMap;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use url::Url;

use super::*;
use crate::EksCluster;
use crate::aws::{metadata, sts};

const KEYS: [(&str, &str); 2] = [("AWS_ACCESS_KEY_ID", "FROM-ENV"), ("AWS_SECRET_ACCESS_KEY", "swordfish\n")];

fn eks(role_arn: &str, profile: &str) -> Cloud {
    Cloud::Aws(EksCluster { name: "prod".into(), role_arn: role_arn.into(), profile: profile.into() })
}

fn assumed(id: &str) -> Reply {
    let xml = format!(
        "<AssumeRoleResponse xmlns=\"https://sts.amazonaws.com/doc/2011-06-15/\"><AssumeRoleResult><Credentials>
           <AccessKeyId>{id}</AccessKeyId><SecretAccessKey>secret</SecretAccessKey>
           <SessionToken>session+of/{id}==</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration>
         </Credentials></AssumeRoleResult></AssumeRoleResponse>"
    );
    Reply::new(200, xml)
}

fn refused(status: u16, code: &str, message: &str) -> Reply {
    let xml = format!("<ErrorResponse><Error><Code>{code}</Code><Message>{message}</Message></Error></ErrorResponse>");
    Reply::new(status, xml)
}

fn issued(id: &str, minutes: i64) -> Reply {
    let end = Timestamp::now() + jiff::SignedDuration::from_mins(minutes);
    Reply::json(json!({"AccessKeyId": id, "SecretAccessKey": "secret", "Token": "session", "Expiration": end}))
}

fn query(token: &Token) -> BTreeMap<String, String> {
    let url = URL_SAFE_NO_PAD.decode(token.text.expose().strip_prefix("k8s-aws-v1.").unwrap()).unwrap();
    Url::parse(str::from_utf8(&url).unwrap()).unwrap().query_pairs().into_owned().collect()
}

/// The id of the key that has signed, and the region.
fn signer(token: Result<Token, String>) -> String {
    let credential = query(&token.unwrap()).remove("X-Amz-Credential").unwrap();
    let parts: Vec<_> = credential.split('/').collect();
    format!("{} {}", parts[0], parts[2])
}

#[tokio::test]
async fn keys_in_the_environment_sign_a_token_without_a_request() {
    let world = World::new().await;
    let token = world.token(&eks("", ""), &[KEYS[0], KEYS[1], ("AWS_REGION", "eu-west-1")]).await.unwrap();
    let query = query(&token);
    assert_eq!(query["Action"], "GetCallerIdentity");
    assert_eq!((&*query["X-Amz-SignedHeaders"], &*query["X-Amz-Expires"]), ("host;x-k8s-aws-id", "60"));
    assert_eq!(minutes_left(&token), 14);
    assert_eq!(signer(Ok(token)), "FROM-ENV eu-west-1");
    let [] = world.requests();
}

#[tokio::test]
async fn a_web_identity_assumes_the_pods_role_and_then_the_clusters() {
    let world = World::new().await;
    world.server.in_turn("POST /", [refused(400, "IDPCommunicationError", ""), assumed("POD"), assumed("CLUSTER")]);
    let file = world.file("token", "header.claims.signature\n");
    let irsa = [("AWS_WEB_IDENTITY_TOKEN_FILE", &*file), ("AWS_ROLE_ARN", "arn:pod")];
    let token = world.token(&eks("arn:cluster", ""), &irsa).await.unwrap();
    assert_eq!(query(&token)["X-Amz-Security-Token"], "session+of/CLUSTER==");
    let [_, first, second] = world.requests();
    assert_eq!((&*first.form()["RoleArn"], &*first.form()["WebIdentityToken"]), ("arn:pod", "header.claims.signature"));
    assert!(!first.headers.contains_key("authorization"));
    assert_eq!((&*second.form()["Action"], &*second.form()["RoleArn"]), ("AssumeRole", "arn:cluster"));
    assert!(second.headers["authorization"].starts_with("AWS4-HMAC-SHA256 Credential=POD/"));
    assert_eq!(second.headers["x-amz-security-token"], "session+of/POD==");
}

#[tokio::test]
async fn profiles_give_keys_regions_and_chains_of_roles() {
    let world = World::new().await;
    let config = "\u{feff}# ours\r\n[default]\r\nregion = us-west-2 ; near\r\ns3 =\r\n  region = wrong\r\n\
        [profile  outer]\nrole_arn=arn:outer\nsource_profile=inner\nexternal_id=shibboleth\nregion=eu-north-1\n\
        [profile inner]\nrole_arn = arn:inner\nsource_profile = inner\nrole_session_name = ours\n\
        [profile from-env]\nrole_arn = arn:env\ncredential_source = Environment";
    world.file(".aws/config", config);
    let keys = |profile, id| format!("[{profile}]\naws_access_key_id = {id}\naws_secret_access_key = a#b=\n");
    world.file(".aws/credentials", &(keys("default", "DEFAULT") + &keys("inner", "INNER")));
    assert_eq!(signer(world.token(&eks("", ""), &[]).await), "DEFAULT us-west-2");
    assert_eq!(signer(world.token(&eks("", ""), &KEYS).await), "FROM-ENV us-west-2");
    assert_eq!(signer(world.token(&eks("", "default"), &KEYS).await), "DEFAULT us-west-2");
    let mounted = world.file("mounted", &(keys("default", "MOUNTED") + "region = ca-central-1"));
    assert_eq!(signer(world.token(&eks("", &mounted), &KEYS).await), "MOUNTED ca-central-1");

    world.server.on("POST /", assumed("ROLE"));
    assert_eq!(signer(world.token(&eks("", ""), &[("AWS_PROFILE", "outer")]).await), "ROLE eu-north-1");
    let [outer] = world.requests();
    assert!(outer.headers["authorization"].contains("=INNER/"), "a source with keys ends the chain");
    assert_eq!((&*outer.form()["RoleArn"], &*outer.form()["ExternalId"]), ("arn:outer", "shibboleth"));
    world.token(&eks("", "inner"), &[]).await.unwrap();
    let [inner] = world.requests();
    assert_eq!(inner.form()["RoleSessionName"], "ours");
    world.token(&eks("", "from-env"), &KEYS).await.unwrap();
    let [from_env] = world.requests();
    assert!(from_env.headers["authorization"].contains("=FROM-ENV/"));
}

#[tokio::test]
async fn a_profile_that_cannot_work_says_why_and_never_falls_back_to_the_node() {
    let world = World::new().await;
    let config = "[profile sso]\nsso_session = x\n[profile program]\ncredential_process = x\n\
        [profile a]\nrole_arn = x\nsource_profile = b\n[profile b]\nrole_arn = x\nsource_profile = a\n\
        [profile orphan]\nrole_arn = x\nsource_profile = gone\n[profile half]\nweb_identity_token_file = x\r\
        [profile keyless]\raws_access_key_id = x\raws_secret_access_key =";
    world.file(".aws/config", config);
    let cases = [
        ("sso", "sso_session, which is not supported"),
        ("program", "credential_process, which is not supported"),
        ("a", "circle"),
        ("orphan", "no AWS profile \"gone\""),
        ("half", "no role_arn"),
        ("keyless", "only one of aws_access_key_id"),
        ("typo", "no AWS profile \"typo\""),
    ];
    for (profile, words) in cases {
        says(world.token(&eks("", profile), &[]).await, words);
    }
    says(world.token(&eks("", ""), &[("AWS_EC2_METADATA_DISABLED", "true")]).await, "no AWS credentials");
    says(world.token(&Cloud::Aws(EksCluster::default()), &KEYS).await, "--cluster-name");
    let [] = world.requests();
}

#[tokio::test]
async fn pod_identity_gives_a_token_that_ends_with_its_keys() {
    let world = World::new().await;
    world.server.on("GET /v1/credentials", issued("AGENT", 6));
    let (url, file) = (world.server.url_of("/v1/credentials"), world.file("token", "pod-token"));
    let variables = [("AWS_CONTAINER_CREDENTIALS_FULL_URI", &*url), ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", &file)];
    let token = world.token(&eks("", ""), &variables).await.unwrap();
    assert_eq!((minutes_left(&token), signer(Ok(token))), (6, "AGENT us-east-1".into()));
    let [asked] = world.requests();
    assert_eq!(asked.headers["authorization"], "pod-token");
}

#[tokio::test]
async fn the_instance_is_asked_with_a_session_where_it_gives_one() {
    let world = World::new().await;
    world.server.on("GET /latest/meta-data/iam/security-credentials/", Reply::new(200, "node\n"));
    world.server.on("GET /latest/meta-data/iam/security-credentials/node", issued("NODE", 60));
    says(world.token(&eks("", ""), &[("AWS_EC2_METADATA_V1_DISABLED", "true")]).await, "IRSA or Pod Identity");
    assert_eq!(signer(world.token(&eks("", ""), &[]).await), "NODE us-east-1");
    world.server.take_log();
    world.server.on("PUT /latest/api/token", Reply::new(200, "session"));
    assert_eq!(signer(world.token(&eks("", ""), &[]).await), "NODE us-east-1");
    let [_, _, keys] = world.requests();
    assert_eq!(keys.headers["x-aws-ec2-metadata-token"], "session");
}

#[tokio::test]
async fn a_refusal_is_quoted_without_secrets_or_times() {
    let world = World::new().await;
    let variables = [KEYS[0], KEYS[1], ("AWS_SESSION_TOKEN", "marlin")];
    let cases = [
        ("AccessDenied", "User: x is not authorized", "403 Forbidden (AccessDenied: User: x is not authorized);"),
        ("InvalidClientTokenId", "The token marlin is invalid.", "(InvalidClientTokenId: The token *** is invalid)"),
        ("SignatureDoesNotMatch", "Signature expired: 1 is now earlier than 2", "(SignatureDoesNotMatch)"),
    ];
    for (code, message, words) in cases {
        world.server.on("POST /", refused(403, code, message));
        assert!(
            says(world.token(&eks("arn:x", ""), &variables).await, words).starts_with("cannot assume the role arn:x")
        );
        let [_] = world.requests();
    }
}

#[test]
fn endpoints_follow_the_region_and_the_variables() {
    let cases = [
        (None, false, false, "sts.amazonaws.com"),
        (Some("eu-west-1"), false, false, "sts.eu-west-1.amazonaws.com"),
        (Some("cn-north-1"), false, false, "sts.cn-north-1.amazonaws.com.cn"),
        (Some("us-east-2"), true, false, "sts-fips.us-east-2.amazonaws.com"),
        (Some("us-gov-west-1"), true, false, "sts.us-gov-west-1.amazonaws.com"),
        (Some("us-east-2"), false, true, "sts.us-east-2.api.aws"),
    ];
    for (region, is_fips, is_dual_stack, host) in cases {
        assert_eq!(sts::host(region, is_fips, is_dual_stack), host);
    }
    let agent = |name, value| metadata::agent(&environment(&[(name, value)])).map(|url| url.unwrap().to_string()).ok();
    assert_eq!(agent("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "/v2/a").unwrap(), "http://169.254.170.2/v2/a");
    for (url, is_allowed) in [("http://[fd00:ec2::23]/v1", true), ("https://a.test/", true), ("http://a.test/", false)]
    {
        assert_eq!(agent("AWS_CONTAINER_CREDENTIALS_FULL_URI", url).is_some(), is_allowed, "{url}");
    }
}
