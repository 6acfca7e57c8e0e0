//! What a client needs to know of the settings, and the version.

use headway_model::TrackingMethod;
use serde_json::{Value, json};

use super::{Call, Empty, Operation, Result, Rule, overrides, without_empty};
use crate::auth::Login;

/// The release whose API this is. Clients choose what to call by it.
pub(crate) const ARGO_CD_VERSION: &str = "v3.5.1";

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::new("SettingsService_Get", "GET /api/v1/settings", Rule::Public, get),
        Operation::new("SettingsService_GetPlugins", "GET /api/v1/settings/plugins", Rule::LoggedIn, plugins),
        Operation::new("VersionService_Version", "GET /api/version", Rule::Public, version),
    ]
}

fn is_known(call: &Call) -> bool {
    call.caller.has_token() || call.caller.login == Login::Trusted
}

async fn get(call: Call, _: Empty) -> Result<Value> {
    let settings = call.api.controller.settings();
    let (server, rendering, shown) = (&settings.server, &settings.rendering, &settings.presentation);
    let mut reply = json!({
        "url": server.url,
        "additionalUrls": server.additional_urls,
        "appLabelKey": settings.tracking.label_key,
        "trackingMethod": match settings.tracking.method {
            TrackingMethod::Annotation => "annotation",
            TrackingMethod::Label => "label",
            TrackingMethod::AnnotationAndLabel => "annotation+label",
        },
        "installationID": settings.tracking.installation_id,
        "statusBadgeEnabled": settings.application_api.shows_badges,
        "statusBadgeRootUrl": server.badge_url,
        "googleAnalytics": {},
        "help": without_empty(json!({
            "chatUrl": shown.chat_url,
            "chatText": match (shown.chat_url.as_str(), shown.chat_text.as_str()) {
                ("", _) => "",
                (_, "") => "Chat now!",
                (_, text) => text,
            },
            "binaryUrls": Some(&shown.downloads).filter(|all| !all.is_empty()),
        })),
        "kustomizeOptions": {
            "BuildOptions": rendering.kustomize_build_options.get("").filter(|_| is_known(&call)).map_or("", String::as_str),
            "BinaryPath": "",
        },
        "kustomizeVersions": rendering.kustomize_paths.keys().collect::<Vec<_>>(),
        "userLoginsDisabled": !server.accounts.values().any(|account| account.may_log_in && !account.is_disabled),
        "appsInAnyNamespaceEnabled": call.api.controller.has_other_namespaces(),
        "impersonationEnabled": settings.projects.impersonates,
        "syncWithReplaceAllowed": settings.parameters.flag("server.sync.replace.allowed") != Some(false),
    });
    if is_known(&call) {
        reply["controllerNamespace"] = call.api.controller.namespace().into();
        reply["passwordPattern"] = server.password_pattern.as_str().into();
        reply["resourceOverrides"] = json!(overrides::of(&settings));
        reply["uiBannerContent"] = shown.banner.as_str().into();
        reply["uiBannerURL"] = shown.banner_url.as_str().into();
        reply["uiBannerPermanent"] = shown.is_banner_permanent.into();
        reply["uiBannerPosition"] = shown.banner_position.as_str().into();
        let reasons = call.api.controller.argo_cd().borrow().reasons();
        if !reasons.is_empty() {
            reply["uiBannerContent"] = format!("{}.", reasons.join(". ")).into();
            (reply["uiBannerURL"], reply["uiBannerPermanent"]) = (Value::Null, true.into());
        }
    }
    if let Ok(Some(provider)) = call.api.auth.provider() {
        let config = &provider.config;
        if let Some(dex) = &config.dex {
            reply["dexConfig"] =
                json!({"connectors": dex.connectors.iter().cloned().map(without_empty).collect::<Vec<_>>()});
        } else {
            reply["oidcConfig"] = without_empty(json!({
                "name": config.name,
                "issuer": config.issuer,
                "clientID": config.client_id,
                "cliClientID": config.cli_client_id,
                "scopes": config.requested_scopes,
                "idTokenClaims": Some(&config.requested_claims).filter(|claims| !claims.is_empty()),
                "enablePKCEAuthentication": config.enable_pkce,
            }));
        }
    }
    Ok(without_empty(reply))
}

async fn plugins(call: Call, _: Empty) -> Result<Value> {
    let plugins: Vec<_> = call.api.controller.plugins().into_iter().map(|name| json!({"name": name})).collect();
    Ok(without_empty(json!({"plugins": plugins})))
}

async fn version(call: Call, _: Empty) -> Result<Value> {
    let ours = env!("CARGO_PKG_VERSION");
    let mut reply =
        json!({"Version": format!("{ARGO_CD_VERSION}+headway.{ours}"), "HeadwayVersion": format!("v{ours}")});
    if is_known(&call) {
        let architecture = std::env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
        reply["Platform"] = format!("{}/{architecture}", std::env::consts::OS).into();
        reply["Compiler"] = "rustc".into();
        reply["ExtraBuildInfo"] = format!("Headway v{ours}").into();
    }
    Ok(reply)
}
