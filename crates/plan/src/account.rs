//! Whose rights an Application's writes are made with.

use headway_model::Glob;
use headway_model::application::{Application, ConditionType};
use headway_model::project::{AppProject, DestinationServiceAccount};
use headway_model::settings::Settings;

use crate::notice::Notice;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Account {
    /// The one that Headway reaches the cluster with.
    Own,
    /// The user name of a service account.
    Impersonated(String),
    /// Nothing may be written, for this reason.
    Lacking(String),
}

impl Account {
    pub(crate) fn of(app: &Application, project: &AppProject, server: &str, settings: &Settings) -> Self {
        if !settings.projects.impersonates {
            return Self::Own;
        }
        let (namespace, name) = (app.spec.destination.namespace(), project.name());
        let entries = project.spec.destination_service_accounts.iter().flatten();
        match entries.map(|entry| user_by(entry, app, server)).find_map(Result::transpose) {
            Some(Ok(user)) => Self::Impersonated(user),
            Some(Err(cause)) => {
                Self::Lacking(format!("`destinationServiceAccounts` of the project {name} is invalid: {cause}"))
            }
            None if settings.projects.falls_back_to_own_account => Self::Own,
            None => Self::Lacking(format!(
                "no matching service account found for destination server {server} and namespace {namespace}; add \
                 one to `destinationServiceAccounts` of the project {name}"
            )),
        }
    }

    /// The user to impersonate, if any, or why no request may be made.
    pub fn user(&self) -> Result<Option<&str>, &str> {
        match self {
            Self::Own => Ok(None),
            Self::Impersonated(user) => Ok(Some(user)),
            Self::Lacking(reason) => Err(reason),
        }
    }
}

/// Warns of accounts that a project names in vain.
pub(crate) fn notice(project: &AppProject, settings: &Settings) -> Option<Notice> {
    project.spec.destination_service_accounts.as_ref()?.first().filter(|_| !settings.projects.impersonates)?;
    let message = format!(
        "`destinationServiceAccounts` of the project {} has no effect; set `application.sync.impersonation.enabled` \
         to \"true\" in argocd-cm",
        project.name()
    );
    Some(Notice::new(ConditionType::UnsupportedSettingWarning, message))
}

/// None if the entry is for another destination.
fn user_by(entry: &DestinationServiceAccount, app: &Application, server: &str) -> Result<Option<String>, String> {
    let destination = app.spec.destination.namespace();
    let matches = |pattern, text| Glob::new(pattern).map(|glob| glob.matches(text)).map_err(|error| error.to_string());
    if !(matches(&entry.server, server)? && matches(entry.namespace.as_deref().unwrap_or_default(), destination)?) {
        return Ok(None);
    }
    let written = entry.default_service_account.trim();
    let usual_namespace = if destination.is_empty() { app.namespace() } else { destination };
    let (namespace, name) = written.split_once(':').unwrap_or((usual_namespace, written));
    let is_name = |text: &str| {
        !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
    };
    if !is_name(namespace) || !is_name(name) {
        return Err(format!("{written:?} in the namespace {namespace:?} does not name a service account"));
    }
    Ok(Some(format!("system:serviceaccount:{namespace}:{name}")))
}
