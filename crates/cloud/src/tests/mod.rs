//! Each cloud's logins, against a server on loopback that stands for all its endpoints.

mod aws;
mod azure;
mod gcp;

use headway_sandbox::artifacts::{ApiServer, Asked, Reply};
use jiff::Timestamp;
use serde_json::json;
use tempfile::TempDir;

use crate::{Cloud, Environment, Token};

struct World {
    server: ApiServer,
    home: TempDir,
}

impl World {
    async fn new() -> Self {
        Self { server: ApiServer::start().await.unwrap(), home: TempDir::new().unwrap() }
    }

    fn file(&self, name: &str, content: &str) -> String {
        let path = self.home.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path.to_str().unwrap().to_owned()
    }

    async fn token(&self, cloud: &Cloud, variables: &[(&str, &str)]) -> Result<Token, String> {
        let (url, host) = (self.server.url_of(""), self.server.address().to_string());
        let endpoints = [
            ("HOME", self.home.path().to_str().unwrap()),
            ("AWS_ENDPOINT_URL_STS", &url),
            ("AWS_EC2_METADATA_SERVICE_ENDPOINT", &url),
            ("GCE_METADATA_HOST", &host),
            ("AZURE_AUTHORITY_HOST", &url),
            ("AZURE_POD_IDENTITY_AUTHORITY_HOST", &url),
        ];
        cloud.token(&environment(&[&endpoints, variables].concat())).await.map_err(|error| error.to_string())
    }

    #[track_caller]
    fn requests<const N: usize>(&self) -> [Asked; N] {
        self.server.take_log().try_into().unwrap()
    }
}

fn environment(variables: &[(&str, &str)]) -> Environment {
    variables.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect()
}

fn granted(token: &str) -> Reply {
    Reply::json(json!({"access_token": token, "expires_in": 3600, "token_type": "Bearer"}))
}

fn minutes_left(token: &Token) -> i64 {
    (token.expires.as_second() - Timestamp::now().as_second() + 30) / 60
}

#[track_caller]
fn says(outcome: Result<Token, String>, words: &str) -> String {
    let message = outcome.unwrap_err();
    assert!(message.contains(words), "{message}");
    message
}

#[test]
fn the_credential_has_the_version_that_is_asked_for() {
    let text = headway_model::repository::Sensitive::new("abc");
    let token = Token { text, expires: "2030-01-02T03:04:05.678Z".parse().unwrap() };
    let usual = token.exec_credential(&Environment::default());
    assert_eq!(usual["apiVersion"], "client.authentication.k8s.io/v1beta1");
    assert_eq!(usual["status"], json!({"token": "abc", "expirationTimestamp": "2030-01-02T03:04:05Z"}));
    let asked = environment(&[("KUBERNETES_EXEC_INFO", r#"{"apiVersion": "client.authentication.k8s.io/v1"}"#)]);
    assert_eq!(token.exec_credential(&asked)["apiVersion"], "client.authentication.k8s.io/v1");
}
