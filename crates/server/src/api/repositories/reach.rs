//! How a repository is reached, whether or not its Secret is stored yet.

use headway_controller::{Repository, RepositoryKind};
use headway_model::redact_repo_url;
use headway_model::repository::{Repositories, RepositorySecret};

use super::settings::Sort;
use crate::api::secrets::{self, Entry};
use crate::api::{Call, Code, Error, Result};
use crate::auth::Resource;

/// All that a repository may inherit.
pub(super) struct Credentials {
    templates: Vec<Entry>,
    trust: Repositories,
}

impl Credentials {
    pub async fn load(call: &Call) -> Result<Self> {
        let templates = secrets::of_type(call, Sort::Template.secret_type()).await?;
        let mut trust = Repositories::clone(&call.api.controller.repositories());
        trust.set_secrets([]);
        Ok(Self { templates, trust })
    }

    /// By the rules that Applications go by, so a credential goes nowhere that it would not go for them.
    pub fn reach(&self, entry: &Entry) -> Repository {
        let read = |entry: &Entry, is_template| RepositorySecret::new(entry.name(), is_template, &entry.data);
        let mut known = self.trust.clone();
        known.set_secrets(self.templates.iter().map(|template| read(template, true)).chain([read(entry, false)]));
        let url = entry.text("url");
        let kind = match entry.text("type") {
            "helm" => RepositoryKind::Helm,
            kind if kind == "oci" || url.starts_with("oci://") => RepositoryKind::Oci,
            _ => RepositoryKind::Git,
        };
        Repository { url: url.to_owned(), kind, access: known.access(url, entry.text("project")) }
    }

    /// A proxy may see what passes through it, so only whoever may change a template may choose one for it.
    pub fn check_detour(&self, call: &Call, entry: &Entry) -> Result<()> {
        let repository = self.reach(entry);
        let template = self.templates.iter().find(|it| Some(it.name()) == template_of(&repository, entry));
        let is_detour = |template: &&Entry| !["", template.text("proxy")].contains(&entry.text("proxy"));
        match template.filter(is_detour) {
            Some(template) if !call.may(Resource::Repositories, "update", template.text("url")) => {
                Err(Code::PermissionDenied.error(
                    "permission denied: a credential template would be used through this `proxy`; \
                     leave the proxy out, or give the repository credentials of its own",
                ))
            }
            _ => Ok(()),
        }
    }
}

/// The Secret of the template whose credential it uses.
pub(super) fn template_of<'a>(repository: &'a Repository, entry: &Entry) -> Option<&'a str> {
    repository.access.credential.as_ref().map(|it| it.secret.as_str()).filter(|secret| *secret != entry.name())
}

pub(super) async fn check(call: &Call, entry: &Entry) -> Result<()> {
    let repository = Credentials::load(call).await?.reach(entry);
    call.api.controller.try_repository(&repository).await.map_err(|cause| unreachable(&repository, &cause))
}

pub(super) fn unreachable(repository: &Repository, cause: &str) -> Error {
    // The URL of a request may be malformed, and then there is no telling where a password begins.
    let url = redact_repo_url(&repository.url);
    let place = url.rsplit('@').next().unwrap_or_default();
    Code::Unknown.error(format!("cannot use the repository {place}: {cause}"))
}
