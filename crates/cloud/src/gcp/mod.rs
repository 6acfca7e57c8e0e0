//! An access token for GKE, from Google's Application Default Credentials.

mod external;

use headway_model::repository::Sensitive;
use headway_source::http::{Method, basic};
use headway_source::jwt;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::environment::{read, read_if_present};
use crate::web::{self, Call, Web};
use crate::{Environment, Error, Result, Token, oauth};

const CLOUD_PLATFORM: &str = "https://www.googleapis.com/auth/cloud-platform";
/// With the second, GKE knows the account by its address and not by its number.
const SCOPES: &[&str] = &[CLOUD_PLATFORM, "https://www.googleapis.com/auth/userinfo.email"];
const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";
const FILE: &str = "GOOGLE_APPLICATION_CREDENTIALS";

/// A credentials file, or an object in one.
#[derive(Clone, Copy)]
struct Fields<'a>(&'a Value);

impl<'a> Fields<'a> {
    fn get(self, name: &str) -> Option<&'a str> {
        self.0[name].as_str().filter(|text| !text.is_empty())
    }

    fn required(self, name: &str) -> Result<&'a str> {
        self.get(name).ok_or_else(|| Error(format!("the Google credentials file has no {name}; make the file again")))
    }

    /// Adds the OAuth client's name and secret, if the file has them.
    fn identify_client(self, call: Call) -> Call {
        match (self.get("client_id"), self.get("client_secret")) {
            (Some(id), Some(secret)) => call.secret_header("authorization", &basic(id, secret)),
            _ => call,
        }
    }
}

pub(crate) async fn token(environment: &Environment) -> Result<Token> {
    let Some(text) = credentials_file(environment)? else { return of_metadata_server(environment).await };
    let file: Value = serde_json::from_str(&text)
        .map_err(|error| Error(format!("the Google credentials file is no JSON (line {}); mend it", error.line())))?;
    let (web, file) = (Web::remote(None)?, Fields(&file));
    if file.required("type")? != "impersonated_service_account" {
        return of_file(&web, file, SCOPES, environment).await;
    }
    let url = file.required("service_account_impersonation_url")?;
    let source = of_file(&web, Fields(&file.0["source_credentials"]), &[CLOUD_PLATFORM], environment).await?;
    impersonate(&web, file, url, SCOPES, &source).await
}

fn credentials_file(environment: &Environment) -> Result<Option<String>> {
    if let Some(path) = environment.get(FILE) {
        return read(path, FILE).map(Some);
    }
    let folder =
        environment.get("CLOUDSDK_CONFIG").map(str::to_owned).or_else(|| environment.in_home(".config/gcloud"));
    let path = folder.map(|folder| format!("{folder}/application_default_credentials.json"));
    // A container's user often may not look into what `HOME` names.
    Ok(path.and_then(|path| read_if_present(&path, FILE).ok()?))
}

async fn of_file(web: &Web, file: Fields<'_>, scopes: &[&str], environment: &Environment) -> Result<Token> {
    let call = match file.required("type")? {
        "external_account" => return external::token(web, file, scopes, environment).await,
        "service_account" => signed_by_service_account(file, scopes)?,
        "authorized_user" => {
            let url = web::url(file.get("token_uri").unwrap_or(TOKEN_URL), "token_uri")?;
            let field = |name| file.required(name).map(|value| (name, value));
            let (id, secret, token) = (field("client_id")?, field("client_secret")?, field("refresh_token")?);
            Call::form(&url, &[("grant_type", "refresh_token"), id, secret, token])
        }
        "external_account_authorized_user" => {
            let fields = [("grant_type", "refresh_token"), ("refresh_token", file.required("refresh_token")?)];
            file.identify_client(Call::form(&web::url(file.required("token_url")?, "token_url")?, &fields))
        }
        other => {
            return Err(Error(format!(
                "Google credentials of the type {other:?} are not supported; use a service account or an external one"
            )));
        }
    };
    let granted = oauth::grant(web, call).await;
    granted.map_err(|failure| failure.explain("log in to Google", "check that the credentials file is still valid"))
}

fn signed_by_service_account(file: Fields<'_>, scopes: &[&str]) -> Result<Call> {
    let url = file.get("token_uri").unwrap_or(TOKEN_URL);
    // A little in the past, for a clock that runs ahead of Google's.
    let issued = Timestamp::now().as_second() - 10;
    let (account, scope) = (file.required("client_email")?, scopes.join(" "));
    let claims = json!({"iss": account, "scope": scope, "aud": url, "iat": issued, "exp": issued + 3600});
    let key_id = file.get("private_key_id").map(|id| ("kid", id));
    let assertion = jwt::sign(file.required("private_key")?, key_id.as_slice(), &claims)
        .ok_or_else(|| Error::new("the private_key of the Google credentials file is no RSA key; make a new key"))?;
    let fields = [("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"), ("assertion", assertion.as_str())];
    Ok(Call::form(&web::url(url, "token_uri")?, &fields))
}

async fn impersonate(web: &Web, file: Fields<'_>, url: &str, scopes: &[&str], source: &Token) -> Result<Token> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Generated {
        access_token: String,
        expire_time: Timestamp,
    }
    let seconds = file.0["service_account_impersonation"]["token_lifetime_seconds"].as_u64().unwrap_or(3600);
    let delegates = file.0["delegates"].as_array().cloned().unwrap_or_default();
    let body = json!({"scope": scopes, "lifetime": format!("{seconds}s"), "delegates": delegates});
    let call = Call::new(Method::POST, &web::url(url, "service_account_impersonation_url")?)
        .secret_header("authorization", &format!("Bearer {}", source.text.expose()))
        .body("application/json", body.to_string());
    let generated: Generated = web.json(call).await.map_err(|failure| {
        failure.explain("act as the service account", "grant roles/iam.workloadIdentityUser on it to this identity")
    })?;
    Ok(Token { text: Sensitive::new(generated.access_token), expires: generated.expire_time })
}

async fn of_metadata_server(environment: &Environment) -> Result<Token> {
    let root = format!("http://{}", environment.get("GCE_METADATA_HOST").unwrap_or("169.254.169.254"));
    let mut url =
        web::url_below(&root, "computeMetadata/v1/instance/service-accounts/default/token", "GCE_METADATA_HOST")?;
    url.query_pairs_mut().append_pair("scopes", &SCOPES.join(","));
    oauth::grant(&Web::local()?, Call::get(&url).header("metadata-flavor", "Google")).await.map_err(|failure| {
        let remedy = format!("turn on Workload Identity for the Pod, or set {FILE}");
        failure.explain("find Google credentials in a file or", &remedy)
    })
}
