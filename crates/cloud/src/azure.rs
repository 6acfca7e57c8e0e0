//! A Microsoft Entra token for AKS, by the login methods and the variables of kubelogin.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use headway_source::jwt;
use jiff::Timestamp;
use serde_json::json;
use url::Url;

use crate::environment::read;
use crate::web::{self, Call, Web};
use crate::{Environment, Error, Result, Token, oauth};

/// The application that stands for the API servers of all AKS clusters.
const AKS: &str = "6dae42f8-4368-4678-94ff-3960e28e3630";
const METADATA: &str = "http://169.254.169.254";
const ASSERTION_TYPE: (&str, &str) =
    ("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
const AS_APPLICATION: (&str, &str) = ("grant_type", "client_credentials");

const CLIENT_ID: &[&str] = &["AZURE_CLIENT_ID", "AAD_SERVICE_PRINCIPAL_CLIENT_ID"];
const CLIENT_SECRET: &[&str] = &["AZURE_CLIENT_SECRET", "AAD_SERVICE_PRINCIPAL_CLIENT_SECRET"];
const CERTIFICATE: &[&str] = &["AZURE_CLIENT_CERTIFICATE_PATH", "AAD_SERVICE_PRINCIPAL_CLIENT_CERTIFICATE"];
const USER: &[&str] = &["AZURE_USERNAME", "AAD_USER_PRINCIPAL_NAME"];
const PASSWORD: &[&str] = &["AZURE_PASSWORD", "AAD_USER_PRINCIPAL_PASSWORD"];

struct Login<'a> {
    environment: &'a Environment,
    method: &'a str,
    /// The application that the token is for.
    server: &'a str,
}

pub(crate) async fn token(environment: &Environment) -> Result<Token> {
    let method = environment.get("AAD_LOGIN_METHOD").unwrap_or("workloadidentity");
    let login = Login { environment, method, server: environment.get("AAD_SERVER_APPLICATION_ID").unwrap_or(AKS) };
    match method {
        "workloadidentity" => login.workload_identity().await,
        "spn" => login.service_principal().await,
        "msi" => login.managed_identity().await,
        "ropc" => login.user().await,
        _ => Err(Error(format!(
            "the AAD_LOGIN_METHOD {method:?} is not supported; use workloadidentity, spn, msi or ropc"
        ))),
    }
}

impl Login<'_> {
    async fn workload_identity(&self) -> Result<Token> {
        const FILE: &str = "AZURE_FEDERATED_TOKEN_FILE";
        let assertion = read(self.required(&[FILE])?, FILE)?;
        let proof = [AS_APPLICATION, ASSERTION_TYPE, ("client_assertion", &assertion)];
        self.ask(&proof, "check that a federated credential of the identity names this service account").await
    }

    async fn service_principal(&self) -> Result<Token> {
        let Some(path) = self.environment.first_of(CERTIFICATE) else {
            let proof = [AS_APPLICATION, ("client_secret", self.required(CLIENT_SECRET)?)];
            return self.ask(&proof, "check AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET").await;
        };
        let pem = read(path, "AZURE_CLIENT_CERTIFICATE_PATH")?;
        let assertion = assertion(&pem, self.required(CLIENT_ID)?, &self.endpoint()?).ok_or_else(|| {
            Error::new(
                "AZURE_CLIENT_CERTIFICATE_PATH must name a PEM file with a certificate and its RSA key, without a \
                 password; convert a PFX file with `openssl pkcs12 -nodes -clcerts`",
            )
        })?;
        let proof = [AS_APPLICATION, ASSERTION_TYPE, ("client_assertion", &assertion)];
        self.ask(&proof, "check that the certificate is registered with the application").await
    }

    async fn user(&self) -> Result<Token> {
        let proof =
            [("grant_type", "password"), ("username", self.required(USER)?), ("password", self.required(PASSWORD)?)];
        self.ask(&proof, "check the user's name and password").await
    }

    async fn managed_identity(&self) -> Result<Token> {
        let get = |name| self.environment.get(name);
        let (mut url, version, (header, value)) = match (get("IDENTITY_ENDPOINT"), get("IDENTITY_HEADER")) {
            (Some(url), Some(secret)) => {
                (web::url(url, "IDENTITY_ENDPOINT")?, "2019-08-01", ("x-identity-header", secret))
            }
            (None, _) if get("MSI_ENDPOINT").is_none() => {
                const HOST: &str = "AZURE_POD_IDENTITY_AUTHORITY_HOST";
                let url = web::url_below(get(HOST).unwrap_or(METADATA), "metadata/identity/oauth2/token", HOST)?;
                (url, "2018-02-01", ("metadata", "true"))
            }
            _ => {
                return Err(Error::new(
                    "the managed identities of Azure Arc and Cloud Shell are not supported; use workloadidentity or spn",
                ));
            }
        };
        let client = self.environment.first_of(CLIENT_ID).map(|id| ("client_id", id));
        url.query_pairs_mut().extend_pairs([("api-version", version), ("resource", self.server)]).extend_pairs(client);
        oauth::grant(&Web::local()?, Call::get(&url).header(header, value)).await.map_err(|failure| {
            let remedy = "assign an identity to the node, and name it in AZURE_CLIENT_ID if there are several";
            failure.explain("get the token of a managed identity", remedy)
        })
    }

    async fn ask(&self, proof: &[(&str, &str)], remedy: &str) -> Result<Token> {
        let scope = format!("{}/.default", self.server.trim_end_matches("/.default"));
        let fields = [&[("client_id", self.required(CLIENT_ID)?), ("scope", scope.as_str())], proof].concat();
        let granted = oauth::grant(&Web::remote(None)?, Call::form(&self.endpoint()?, &fields)).await;
        granted.map_err(|failure| failure.explain("log in to Microsoft Entra", remedy))
    }

    fn endpoint(&self) -> Result<Url> {
        let tenant = self.required(&["AZURE_TENANT_ID"])?;
        if !tenant.chars().all(|letter| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '.')) {
            return Err(Error::new("AZURE_TENANT_ID is neither an id nor a domain name; correct it"));
        }
        web::url_below(authority(self.environment)?, &format!("{tenant}/oauth2/v2.0/token"), "AZURE_AUTHORITY_HOST")
    }

    fn required(&self, names: &[&str]) -> Result<&str> {
        self.environment.first_of(names).ok_or_else(|| {
            let (name, method) = (names.first().copied().unwrap_or_default(), self.method);
            Error(format!("the login method {method} needs {name}; set it in the Pod or in the cluster's Secret"))
        })
    }
}

pub(crate) fn authority(environment: &Environment) -> Result<&str> {
    if let Some(host) = environment.get("AZURE_AUTHORITY_HOST") {
        return Ok(host);
    }
    let name = environment.get("AAD_ENVIRONMENT_NAME").unwrap_or("AzurePublicCloud");
    match name.to_ascii_lowercase().trim_end_matches("cloud") {
        "azure" | "azurepublic" => Ok("https://login.microsoftonline.com"),
        "azureusgovernment" => Ok("https://login.microsoftonline.us"),
        "azurechina" => Ok("https://login.chinacloudapi.cn"),
        _ => Err(Error(format!("the AAD_ENVIRONMENT_NAME {name:?} is unknown; set AZURE_AUTHORITY_HOST instead"))),
    }
}

/// Proves that we hold the key of a certificate, which Entra finds by its SHA-1 thumbprint.
fn assertion(pem: &str, client: &str, endpoint: &Url) -> Option<String> {
    let thumbprint = URL_SAFE_NO_PAD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, &jwt::pem_block(pem, "CERTIFICATE")?));
    let mut unique = [0; 16];
    aws_lc_rs::rand::fill(&mut unique).ok()?;
    let (now, unique) = (Timestamp::now().as_second(), URL_SAFE_NO_PAD.encode(unique));
    let claims =
        json!({"aud": endpoint.as_str(), "iss": client, "sub": client, "jti": unique, "nbf": now, "exp": now + 600});
    jwt::sign(pem, &[("x5t", &thumbprint)], &claims)
}
