//! Which forge a delivery comes from, and whether it really does.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::hmac::{self, HMAC_SHA1_FOR_LEGACY_USE_ONLY, HMAC_SHA256};
use axum::http::HeaderMap;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use headway_controller::SecretValue;

use super::Refusal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Provider {
    AzureDevOps,
    /// And Gitea and Forgejo, which send Gogs's headers.
    Gogs,
    GitHub,
    GitLab,
    BitbucketCloud,
    BitbucketServer,
}

/// Gitea also sends GitHub's header, and Bitbucket Cloud that of Bitbucket Server, so the order matters.
const TELLTALE_HEADERS: [(&str, Provider); 6] = [
    ("x-vss-activityid", Provider::AzureDevOps),
    ("x-gogs-event", Provider::Gogs),
    ("x-github-event", Provider::GitHub),
    ("x-gitlab-event", Provider::GitLab),
    ("x-hook-uuid", Provider::BitbucketCloud),
    ("x-event-key", Provider::BitbucketServer),
];

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

impl Provider {
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        TELLTALE_HEADERS.into_iter().find_map(|(name, provider)| headers.contains_key(name).then_some(provider))
    }

    /// As in Argo CD, a forge that has no secret configured is believed.
    pub fn verify(self, headers: &HeaderMap, body: &[u8], secret: impl Fn(&str) -> SecretValue) -> Result<(), Refusal> {
        let check = |key: &'static str, is_proven: &dyn Fn(&str) -> bool| match secret(key) {
            SecretValue::Unset => Ok(()),
            SecretValue::Set(value) if is_proven(value.expose()) => Ok(()),
            SecretValue::Set(_) => Err(Refusal::Unverified(key)),
            SecretValue::Dangling => Err(Refusal::DanglingSecret(key)),
        };
        let sent = |name: &str| header(headers, name);
        let is_signed = |name: &str, prefix: &str, algorithm, secret: &str| {
            let tag = hmac::sign(&hmac::Key::new(algorithm, secret.as_bytes()), body);
            let hex: String = tag.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
            equal(&sent(name).to_ascii_lowercase(), &format!("{prefix}{hex}"))
        };
        match self {
            Self::GitHub => check("webhook.github.secret", &|secret| match sent("x-hub-signature-256") {
                "" => is_signed("x-hub-signature", "sha1=", HMAC_SHA1_FOR_LEGACY_USE_ONLY, secret),
                _ => is_signed("x-hub-signature-256", "sha256=", HMAC_SHA256, secret),
            }),
            Self::Gogs => {
                check("webhook.gogs.secret", &|secret| is_signed("x-gogs-signature", "", HMAC_SHA256, secret))
            }
            Self::GitLab => check("webhook.gitlab.secret", &|secret| equal(sent("x-gitlab-token"), secret)),
            Self::BitbucketCloud => check("webhook.bitbucket.uuid", &|uuid| {
                // Bitbucket shows the UUID in braces, and sends it without.
                equal(sent("x-hook-uuid").trim_matches(['{', '}']), uuid.trim_matches(['{', '}']))
            }),
            Self::BitbucketServer => check("webhook.bitbucketserver.secret", &|secret| {
                is_signed("x-hub-signature", "sha256=", HMAC_SHA256, secret)
            }),
            Self::AzureDevOps => {
                let login =
                    sent("authorization").strip_prefix("Basic ").and_then(|text| BASE64_STANDARD.decode(text).ok());
                let login = String::from_utf8(login.unwrap_or_default()).unwrap_or_default();
                let (username, password) = login.split_once(':').unwrap_or_default();
                check("webhook.azuredevops.password", &|expected| equal(password, expected))?;
                check("webhook.azuredevops.username", &|expected| equal(username, expected))
            }
        }
    }
}

fn equal(left: &str, right: &str) -> bool {
    verify_slices_are_equal(left.as_bytes(), right.as_bytes()).is_ok()
}
