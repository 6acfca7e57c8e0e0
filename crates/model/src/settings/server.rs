//! What `argocd-cm` says about the API and its logins.

use std::collections::BTreeMap;
use std::time::Duration;

use regex::Regex;

use crate::{parse_duration, parse_go_bool};

pub const ADMIN: &str = "admin";

const KEYS: &[&str] = &[
    "additionalUrls",
    "admin.enabled",
    "dex.config",
    "oidc.config",
    "oidc.tls.insecure.skip.verify",
    "passwordPattern",
    "statusbadge.url",
    "url",
    "users.anonymous.enabled",
    "users.session.duration",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerSettings {
    /// Where users reach the server, with no `/` at its end.
    pub url: String,
    pub additional_urls: Vec<String>,
    pub accounts: BTreeMap<String, AccountSettings>,
    pub admits_anonymous: bool,
    pub session_duration: Duration,
    pub password_pattern: String,
    /// YAML whose values may refer to Secrets.
    pub oidc_config: crate::repository::Sensitive,
    pub dex_config: crate::repository::Sensitive,
    pub skips_oidc_tls_check: bool,
    pub badge_url: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AccountSettings {
    pub is_disabled: bool,
    pub may_log_in: bool,
    pub may_have_tokens: bool,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            url: String::new(),
            additional_urls: Vec::new(),
            accounts: [(ADMIN.to_owned(), AccountSettings { may_log_in: true, ..AccountSettings::default() })].into(),
            admits_anonymous: false,
            session_duration: Duration::from_secs(24 * 60 * 60),
            password_pattern: "^.{8,32}$".to_owned(),
            oidc_config: Default::default(),
            dex_config: Default::default(),
            skips_oidc_tls_check: false,
            badge_url: String::new(),
        }
    }
}

impl ServerSettings {
    pub(super) fn has_key(key: &str) -> bool {
        KEYS.contains(&key) || key.starts_with("accounts.")
    }

    /// None for a key that is not one of these settings.
    pub(super) fn set(&mut self, key: &str, text: &str) -> Option<Result<(), String>> {
        Self::has_key(key).then(|| self.read(key, text))
    }

    fn read(&mut self, key: &str, text: &str) -> Result<(), String> {
        let value = text.trim();
        match key {
            "url" => self.url = base_url(value)?,
            "additionalUrls" => {
                let urls: Vec<String> = crate::yaml::from_str(text).map_err(|error| error.to_string())?;
                self.additional_urls = urls.iter().map(|url| base_url(url)).collect::<Result<_, _>>()?;
            }
            "admin.enabled" => self.read_account(&format!("{ADMIN}.enabled"), value)?,
            "dex.config" => self.dex_config = crate::repository::Sensitive::new(text),
            "oidc.config" => self.oidc_config = crate::repository::Sensitive::new(text),
            "oidc.tls.insecure.skip.verify" => self.skips_oidc_tls_check = flag(value)?,
            "passwordPattern" => {
                // Kept even if it is malformed, so that no password is set under a weaker rule.
                value.clone_into(&mut self.password_pattern);
                Regex::new(value).map_err(|_| "it is not a regular expression")?;
            }
            "statusbadge.url" => value.clone_into(&mut self.badge_url),
            "users.anonymous.enabled" => self.admits_anonymous = flag(value)?,
            "users.session.duration" => {
                let days =
                    || Some(Duration::from_secs(value.strip_suffix('d')?.parse::<u32>().map(u64::from).ok()? * 86_400));
                let duration = parse_duration(value).or_else(days).filter(|it| it.as_secs() > 0);
                self.session_duration = duration.ok_or_else(|| format!("{value:?} is not a duration such as 12h"))?;
            }
            _ => self.read_account(key.strip_prefix("accounts.").unwrap_or(key), value)?,
        }
        Ok(())
    }

    fn read_account(&mut self, key: &str, value: &str) -> Result<(), String> {
        let name = key.strip_suffix(".enabled").unwrap_or(key);
        if name.is_empty() || name.contains('.') {
            return Err("an account's name must not be empty or have a dot".to_owned());
        }
        let account = self.accounts.entry(name.to_owned()).or_default();
        if name != key {
            // A switch that cannot be read is off.
            account.is_disabled |= flag(value) != Ok(true);
            return flag(value).map(drop);
        }
        let capabilities = || value.split(',').map(str::trim).filter(|it| !it.is_empty());
        account.may_log_in |= capabilities().any(|it| it == "login");
        account.may_have_tokens |= capabilities().any(|it| it == "apiKey");
        match capabilities().find(|it| !matches!(*it, "login" | "apiKey")) {
            Some(other) => Err(format!("{other:?} is not login or apiKey")),
            None => Ok(()),
        }
    }

    pub fn accepts_password(&self, password: &str) -> bool {
        Regex::new(&self.password_pattern).is_ok_and(|pattern| pattern.is_match(password))
    }
}

fn flag(value: &str) -> Result<bool, String> {
    parse_go_bool(value).ok_or_else(|| format!("{value:?} is not true or false"))
}

fn base_url(value: &str) -> Result<String, String> {
    if value.starts_with("https://") || value.starts_with("http://") {
        Ok(value.trim_end_matches('/').to_owned())
    } else {
        Err(format!("{value:?} does not start with https:// or http://"))
    }
}

#[cfg(test)]
mod tests {
    use crate::settings::Settings;

    #[test]
    fn a_misspelt_switch_disables_its_account_and_stops_no_sync() {
        let data =
            [("accounts.ci", "apiKey, login"), ("accounts.ci.enabled", "nope"), ("users.session.duration", "2d")];
        let read = Settings::from_config_map(&data.map(|(key, value)| (key.to_owned(), value.to_owned())).into());
        let ci = read.server.accounts["ci"];
        assert!(ci.is_disabled && ci.may_log_in && ci.may_have_tokens);
        assert_eq!(read.server.session_duration.as_secs(), 2 * 86_400);
        assert_eq!(read.invalid.iter().map(|it| it.stops_syncs()).collect::<Vec<_>>(), [false]);
    }
}
