//! `/auth/login`, `/auth/callback` and `/auth/logout`: OAuth's code flow, for a browser.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use headway_model::settings::ServerSettings;
use serde_json::json;
use url::Url;

use super::cookies::{self, Jar};
use super::{Refusal, bearer, text};
use crate::api::{Api, Code, Result};
use crate::auth::jwt::{self, Jwt};
use crate::auth::sso::{Provider, unavailable};
use crate::auth::{Login, now};

/// Ties the provider's answer to the browser that asked. It is signed, so the server keeps nothing meanwhile.
const ATTEMPT_COOKIE: &str = "argocd.oauthstate";
const ATTEMPT_SECONDS: i64 = 10 * 60;
const MAX_RETURN_URL_BYTES: usize = 2000;

type Answer = std::result::Result<Response, Refusal>;

fn query(uri: &Uri) -> HashMap<String, String> {
    url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned().collect()
}

fn redirect(url: &str) -> Response {
    (StatusCode::SEE_OTHER, [(header::LOCATION, url), (header::CACHE_CONTROL, "no-store")]).into_response()
}

async fn provider(api: &Api) -> Result<Arc<Provider>> {
    api.wait_until_started().await?;
    api.auth.provider()?.ok_or_else(|| Code::NotFound.error("SSO is not configured; set `oidc.config` in argocd-cm"))
}

/// Not the key of tokens, so that neither can pass for the other.
fn attempt_key(api: &Api) -> Result<Vec<u8>> {
    Ok(jwt::sha256([b"login attempt\n".to_vec(), api.auth.signing_key()?].concat()).as_ref().to_vec())
}

fn own_urls(settings: &ServerSettings) -> impl Iterator<Item = &String> {
    [&settings.url].into_iter().chain(&settings.additional_urls)
}

/// The one of our URLs that the browser has used.
fn own_url<'a>(settings: &'a ServerSettings, headers: &HeaderMap) -> &'a str {
    own_urls(settings).find(|url| url.split('/').nth(2) == Some(text(headers, "host"))).unwrap_or(&settings.url)
}

/// None for a place that is not ours.
fn return_url(settings: &ServerSettings, base: &str, wanted: &str) -> Option<Url> {
    let url = Url::parse(&format!("{base}/")).ok()?.join(wanted).ok()?;
    let is_below = |ours: Url| {
        let rest = url.path().strip_prefix(ours.path().trim_end_matches('/'));
        url.scheme() == ours.scheme()
            && url.origin() == ours.origin()
            && rest.is_some_and(|it| it.is_empty() || it.starts_with('/'))
    };
    let is_ours = own_urls(settings).filter_map(|ours| Url::parse(ours).ok()).any(is_below);
    (is_ours && url.as_str().len() <= MAX_RETURN_URL_BYTES).then_some(url)
}

pub(crate) async fn login(State(api): State<Arc<Api>>, uri: Uri, headers: HeaderMap) -> Answer {
    let (provider, settings) = (provider(&api).await?, api.controller.settings());
    let (config, base) = (&provider.config, own_url(&settings.server, &headers));
    if base.is_empty() {
        return Err(Code::FailedPrecondition.error("single sign-on needs `url` in argocd-cm").into());
    }
    let return_url = return_url(&settings.server, base, query(&uri).get("return_url").map_or("", String::as_str))
        .ok_or_else(|| {
            Code::InvalidArgument.error("Invalid redirect URL: it must be below `url` or `additionalUrls`")
        })?;
    let discovery = provider.discovery().await?;
    let random = || jwt::random::<32>().map(jwt::encode);
    let (state, nonce, callback) = (random()?, random()?, format!("{base}/auth/callback"));
    let mut url = Url::parse(&discovery.authorization_endpoint).map_err(|_| unavailable("its login page is no URL"))?;
    let mut fields = vec![
        ("response_type", "code".to_owned()),
        ("client_id", config.client_id.clone()),
        ("redirect_uri", callback.clone()),
        ("scope", config.scopes()),
        ("state", state.clone()),
        ("nonce", nonce.clone()),
        ("domain_hint", config.domain_hint.clone()),
    ];
    let mut verifier = String::new();
    if config.enable_pkce || discovery.code_challenge_methods_supported.iter().flatten().any(|it| it == "S256") {
        verifier = random()?;
        fields.extend([
            ("code_challenge", jwt::encode(jwt::sha256(&verifier))),
            ("code_challenge_method", "S256".into()),
        ]);
    }
    if !config.requested_claims.is_empty() {
        fields.push(("claims", json!({"id_token": config.requested_claims}).to_string()));
    }
    url.query_pairs_mut().extend_pairs(fields.iter().filter(|(_, value)| !value.is_empty()));
    let attempt = json!({
        "state": state, "nonce": nonce, "verifier": verifier, "callback": callback, "return": return_url.as_str(),
        "exp": now() + ATTEMPT_SECONDS,
    });
    let mut response = redirect(url.as_str());
    Jar::new(&api, &headers).set(&mut response, ATTEMPT_COOKIE, &jwt::sign(&attempt, &attempt_key(&api)?));
    Ok(response)
}

pub(crate) async fn callback(State(api): State<Arc<Api>>, uri: Uri, headers: HeaderMap) -> Answer {
    let (provider, key, query) = (provider(&api).await?, attempt_key(&api)?, query(&uri));
    let field = |name: &str| query.get(name).map_or("", String::as_str);
    let attempt = cookies::get(&headers, ATTEMPT_COOKIE)
        .and_then(Jwt::read)
        .filter(|it| it.is_signed_with(&key) && it.time("exp") > Some(now()) && it.text("state") == field("state"))
        .ok_or_else(|| {
            Code::InvalidArgument.error("this login was not begun in this browser, or took too long; begin again")
        })?;
    if field("code").is_empty() {
        let refusal =
            format!("the identity provider refused the login: {} {}", field("error"), field("error_description"));
        return Err(Code::Unauthenticated.error(refusal.trim_end()).into());
    }
    let tokens = provider.redeem(field("code"), attempt.text("callback"), attempt.text("verifier")).await?;
    let is_for_this = |it: &Jwt| it.text("nonce") == attempt.text("nonce") && it.text("iss") == provider.config.issuer;
    let token = Jwt::read(&tokens.id_token).filter(is_for_this);
    let token = token.ok_or_else(|| Code::Unauthenticated.error("the provider's token is not for this login"))?;
    if provider.has_signed(&token).await? {
        provider.keep_access_token(&token, tokens.access_token);
    }
    let caller = api.auth.verify(&tokens.id_token).await?;
    tracing::info!(user = caller.username, issuer = provider.config.issuer, "logged in");
    let (mut response, jar) = (redirect(attempt.text("return")), Jar::new(&api, &headers));
    jar.set(&mut response, ATTEMPT_COOKIE, "");
    jar.set_token(&mut response, &tokens.id_token)?;
    Ok(response)
}

pub(crate) async fn logout(State(api): State<Arc<Api>>, headers: HeaderMap) -> Answer {
    api.wait_until_started().await?;
    let settings = api.controller.settings();
    cookies::check_same_origin(&headers, &settings.server)?;
    let mut next = match own_url(&settings.server, &headers) {
        "" => format!("{}/", api.base_path()),
        url => url.to_owned(),
    };
    let token = bearer(&headers).map(str::to_owned).or_else(|| cookies::token(&headers)).unwrap_or_default();
    match api.auth.verify(&token).await {
        Ok(caller) => {
            api.auth.revoke(&caller).await?;
            let provider = api.auth.provider().ok().flatten().filter(|_| caller.login == Login::SingleSignOn);
            if let Some(url) = provider.as_ref().map(|it| &it.config.logout_url).filter(|url| !url.is_empty()) {
                next = url.replace("{{token}}", &token).replace("{{logoutRedirectURL}}", &next);
            }
        }
        Err(error) if error.code == Code::Unauthenticated => {}
        Err(error) => return Err(error.into()),
    }
    let mut response = redirect(&next);
    Jar::new(&api, &headers).set_token(&mut response, "")?;
    Ok(response)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_returns_only_to_our_own_pages() {
        let (url, additional_urls) = ("https://cd.example/argo".to_owned(), vec!["https://alias.example".to_owned()]);
        let settings = ServerSettings { url, additional_urls, ..ServerSettings::default() };
        let is_ours = |wanted| return_url(&settings, &settings.url, wanted).is_some();
        for wanted in ["", "applications?a=b", "/argo", "https://cd.example:443/argo/x", "https://alias.example/y"] {
            assert!(is_ours(wanted), "{wanted}");
        }
        let foreign = [
            "//other.example/argo",
            "/\\other.example/argo",
            "https://cd.example@other.example/argo",
            "http://cd.example/argo",
            "/argonaut",
            "/argo/%2e%2e/x",
            "javascript:alert(1)",
            "blob:https://alias.example/x",
        ];
        for wanted in foreign {
            assert!(!is_ours(wanted), "{wanted}");
        }
    }
}
