//! Workload identity federation: the token of another issuer is exchanged for one of Google's.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{CLOUD_PLATFORM, Fields, impersonate};
use crate::aws::metadata::Instance;
use crate::aws::sigv4::{self, Signer, Unsigned};
use crate::aws::{self, Keys};
use crate::environment::read;
use crate::web::{self, Call, Web};
use crate::{Environment, Error, Result, Token, oauth};

pub(super) async fn token(web: &Web, file: Fields<'_>, scopes: &[&str], environment: &Environment) -> Result<Token> {
    let audience = file.required("audience")?;
    let subject = subject_token(Fields(&file.0["credential_source"]), audience, environment).await?;
    let account = file.get("service_account_impersonation_url");
    let scope = if account.is_some() { CLOUD_PLATFORM.to_owned() } else { scopes.join(" ") };
    let project = file.get("workforce_pool_user_project").filter(|_| file.get("client_id").is_none());
    let options = project.map(|project| json!({"userProject": project}).to_string());
    let mut fields = vec![
        ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
        ("requested_token_type", "urn:ietf:params:oauth:token-type:access_token"),
        ("audience", audience),
        ("scope", &scope),
        ("subject_token_type", file.required("subject_token_type")?),
        ("subject_token", &subject),
    ];
    fields.extend(options.as_deref().map(|options| ("options", options)));
    let usual = format!("https://sts.{}/v1/token", file.get("universe_domain").unwrap_or("googleapis.com"));
    let call = Call::form(&web::url(file.get("token_url").unwrap_or(&usual), "token_url")?, &fields);
    let token = oauth::grant(web, file.identify_client(call)).await.map_err(|failure| {
        failure.explain("exchange the external token", "check the audience and the conditions of the pool's provider")
    })?;
    match account {
        Some(url) => impersonate(web, file, url, scopes, &token).await,
        None => Ok(token),
    }
}

async fn subject_token(source: Fields<'_>, audience: &str, environment: &Environment) -> Result<String> {
    let text = match (source.get("environment_id"), source.get("file"), source.get("url")) {
        (Some("aws1"), _, _) => return signed_aws_request(source, audience, environment).await,
        (None, Some(path), _) => read(path, "credential_source")?,
        (None, None, Some(url)) => fetch(source, url).await?,
        _ => {
            return Err(Error::new(
                "the credential_source of the Google credentials file is not supported; use a file, a url or aws1",
            ));
        }
    };
    let format = Fields(&source.0["format"]);
    if format.get("type") != Some("json") {
        return Ok(text.trim().to_owned());
    }
    let (name, json) = (format.required("subject_token_field_name")?, serde_json::from_str(&text).unwrap_or_default());
    let missing = || Error(format!("the external token is no JSON with the field {name:?}; correct its format"));
    Fields(&json).get(name).map(str::to_owned).ok_or_else(missing)
}

async fn fetch(source: Fields<'_>, url: &str) -> Result<String> {
    let url = web::url(url, "credential_source")?;
    let web = if url.scheme() == "https" { Web::remote(None)? } else { Web::local()? };
    let headers = source.0["headers"].as_object().into_iter().flatten();
    let call = headers
        .fold(Call::get(&url), |call, (name, value)| call.secret_header(name, value.as_str().unwrap_or_default()));
    web.text(call).await.map_err(|failure| failure.explain("get the external token", "check credential_source"))
}

/// A signed `GetCallerIdentity` request, which Google sends to learn who we are.
async fn signed_aws_request(source: Fields<'_>, audience: &str, environment: &Environment) -> Result<String> {
    let (region, keys) = aws_region_and_keys(source, environment).await?;
    const VERIFICATION: &str = "regional_cred_verification_url";
    let address = source.required(VERIFICATION)?.replace("{region}", &region);
    let (url, headers) = (web::url(&address, VERIFICATION)?, [("x-goog-cloud-target-resource", audience)]);
    let signer = Signer { keys: &keys, region: &region, service: "sts", now: Timestamp::now() };
    let headers = signer.headers(&Unsigned { method: "POST", url: &url, headers: &headers, body: "" });
    let header = |(name, value): (&str, String)| json!({"key": if name == "authorization" { "Authorization" } else { name }, "value": value});
    let headers: Vec<Value> = headers.into_iter().map(header).collect();
    Ok(sigv4::encode(&json!({"url": address, "method": "POST", "headers": headers}).to_string()))
}

async fn aws_region_and_keys(source: Fields<'_>, environment: &Environment) -> Result<(String, Keys)> {
    let (region, keys) = match (aws::region(environment), Keys::of_environment(environment)) {
        (Some(region), Some(keys)) => return Ok((region.to_owned(), keys)),
        partly => partly,
    };
    let url = |name| web::url(source.required(name)?, name);
    const SESSION: &str = "imdsv2_session_token_url";
    let session = source.get(SESSION).map(|_| url(SESSION)).transpose()?;
    let instance = Instance::open(session.as_ref(), false).await?;
    let region = match region {
        Some(region) => region.to_owned(),
        None => {
            let zone = instance.text(&url("region_url")?).await?;
            zone.trim().trim_end_matches(|letter: char| letter.is_ascii_lowercase()).to_owned()
        }
    };
    match keys {
        Some(keys) => Ok((region, keys)),
        None => Ok((region, instance.keys(&url("url")?).await?)),
    }
}
