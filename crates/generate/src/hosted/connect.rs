//! From a generator's fields to an [`Api`], within what the operator allows.

use std::collections::BTreeMap;
use std::time::Duration;

use headway_model::application_set::{BasicAuth, BearerToken, CertificateKey, SecretKey};
use headway_model::repository::{Access, GitHubApp, Sensitive};
use headway_source::Installed;
use headway_source::http::{self, Http};
use url::Url;

use super::api::{Api, Login};
use super::{Caller, Hosted, HostedError, Result, timing};

/// What holds where a generator says nothing.
pub(super) struct Defaults {
    pub github: String,
    pub gitlab: String,
    pub bitbucket: String,
    pub azure: String,
    /// By the names of their variables.
    pub tokens: BTreeMap<&'static str, Sensitive>,
}

impl Defaults {
    pub fn of_this_process() -> Self {
        let token = |name| Some((name, Sensitive::new(std::env::var(name).ok()?.trim())));
        let tokens = ["GITHUB_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN"].into_iter().filter_map(token);
        Self {
            github: "https://api.github.com".to_owned(),
            gitlab: "https://gitlab.com".to_owned(),
            bitbucket: "https://api.bitbucket.org/2.0".to_owned(),
            azure: "https://dev.azure.com".to_owned(),
            tokens: tokens.filter(|(_, token)| !token.is_empty()).collect(),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Connector<'a> {
    hosted: &'a Hosted,
    pub caller: &'a Caller<'a>,
}

/// A server that may be asked, and how it is trusted.
pub(super) struct Server {
    pub root: Url,
    access: Access,
    /// The set's author chose it, and the operator has not named it.
    is_foreign: bool,
}

impl Server {
    /// Adds the path of the API, unless the URL ends in it already.
    pub fn ending_in(mut self, path: &str) -> Self {
        let own = self.root.path().trim_end_matches('/').to_owned();
        self.root.set_path(&format!("{}{path}", own.strip_suffix(path).unwrap_or(&own)));
        self
    }

    pub fn insecure(mut self, insecure: Option<bool>) -> Self {
        self.access.insecure = insecure == Some(true);
        self
    }
}

impl<'a> Connector<'a> {
    pub fn new(hosted: &'a Hosted, caller: &'a Caller<'a>) -> Result<Self> {
        if !caller.options.enable_scm_providers {
            return Err(HostedError::new(
                "scm providers are disabled; set applicationsetcontroller.enable.scm.providers",
            ));
        }
        Ok(Self { hosted, caller })
    }

    pub fn defaults(&self) -> &'a Defaults {
        &self.hosted.defaults
    }

    /// The generator's `api`, if it is allowed, or else `usual`.
    pub fn server(&self, api: Option<&str>, usual: &str) -> Result<Server> {
        let (api, options) = (api.filter(|api| !api.is_empty()), self.caller.options);
        let root = web_url(api.unwrap_or(usual), "the generator's api")?;
        let allowed = &options.allowed_scm_providers;
        let is_foreign = api.is_some_and(|api| allowed.iter().all(|allowed| allowed != api));
        if is_foreign && !allowed.is_empty() {
            let api = api.filter(|api| !api.contains(['@', '?'])).map_or_else(|| http::shown(&root), str::to_owned);
            return Err(HostedError::new(format!(
                "scm provider {api:?} not allowed, must use one of the following: {}; use one exactly as it is \
                 written, or add this one to applicationsetcontroller.allowed.scm.providers",
                allowed.join(", "),
            )));
        }
        let (proxy, no_proxy) = (options.proxy.clone(), options.no_proxy.clone());
        let access = Access { proxy, no_proxy, ca_certificates: options.root_ca.clone(), ..Access::default() };
        Ok(Server { root, access, is_foreign })
    }

    pub async fn trusting(&self, mut server: Server, reference: Option<&CertificateKey>) -> Result<Server> {
        if let Some(reference) = reference {
            let own = self.caller.certificates(reference).await?;
            let shared = server.access.ca_certificates.as_deref().unwrap_or_default();
            server.access.ca_certificates = Some(format!("{shared}\n{own}\n").into());
        }
        Ok(server)
    }

    /// Without a reference, the token in the process's `variable`, which goes only to a server that the operator
    /// has chosen.
    pub async fn token(
        &self,
        server: &Server,
        reference: Option<&SecretKey>,
        variable: &str,
    ) -> Result<Option<Sensitive>> {
        match reference {
            Some(reference) => self.caller.token(reference).await.map(Some),
            None => Ok(self.defaults().tokens.get(variable).filter(|_| !server.is_foreign).cloned()),
        }
    }

    pub async fn bearer_or_basic(
        &self,
        bearer: Option<&BearerToken>,
        basic: Option<&BasicAuth>,
    ) -> Result<Option<Login>> {
        Ok(match (bearer, basic) {
            (Some(bearer), _) => Some(Login::bearer(self.caller.token(&bearer.token_ref).await?)),
            (None, Some(basic)) => Some(Login::basic(&basic.username, self.caller.token(&basic.password_ref).await?)),
            (None, None) => None,
        })
    }

    pub fn api(&self, name: &'static str, server: &Server, login: Option<Login>) -> Result<Api<'a>> {
        let http = Http::new(&server.access, timing()).map_err(|_| {
            HostedError::new(format!(
                "cannot connect to {name}: caRef or the SCM root CA holds no PEM certificate, or the SCM proxy is no \
                 http:// or https:// URL; correct it"
            ))
        })?;
        let (root, is_insecure, memory) = (server.root.clone(), server.access.insecure, &self.hosted.memory);
        Ok(Api {
            name,
            http,
            root,
            headers: &[],
            login,
            is_insecure,
            memory,
            progress: self.caller.progress,
            on_denial: None,
        })
    }

    pub async fn github_app(&self, secret: &str) -> Result<GitHubApp> {
        let found = self.caller.secret(self.caller.control_namespace, secret).await?;
        Ok(GitHubApp {
            id: found.required("githubAppID")?.to_owned(),
            installation_id: found.get("githubAppInstallationID").unwrap_or_default().to_owned(),
            private_key: Sensitive::new(found.required("githubAppPrivateKey")?),
            enterprise_base_url: found.get("githubAppEnterpriseBaseUrl").unwrap_or_default().to_owned(),
        })
    }

    /// Logs in as the App's installation `on` an organization or a repository.
    pub async fn api_as_app(&self, server: Server, app: GitHubApp, on: String) -> Result<Api<'a>> {
        /// A token that is refused may have been revoked, unless it is this new.
        const NEW: Duration = Duration::from_mins(1);
        let (api, tokens) = (self.api("GitHub", &server, None)?, &self.hosted.app_tokens);
        let (app, access, on) = (GitHubApp { enterprise_base_url: server.root.into(), ..app }, server.access, Some(on));
        let token = tokens.get(&Installed { app: &app, access: &access, on: on.clone() }).await;
        let token =
            token.map_err(|cause| HostedError::new(format!("the GitHub App {} got no token: {cause}", app.id)))?;
        let doubt = move || tokens.doubt(&Installed { app: &app, access: &access, on: on.clone() }, NEW);
        Ok(Api { login: Some(Login::bearer(token)), on_denial: Some(Box::new(doubt)), ..api })
    }
}

pub(super) fn web_url(text: &str, field: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(http::is_web);
    url.ok_or_else(|| HostedError::new(format!("{field} is no http:// or https:// URL; correct it")))
}
