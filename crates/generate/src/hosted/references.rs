//! Reads what a generator refers to in Secrets and ConfigMaps.

use headway_model::application_set::{CertificateKey, SecretKey};
use headway_model::names::label;
use headway_model::repository::Sensitive;

use super::{Caller, HostedError, Reading, Result, Stored};

const SCM_CREDENTIALS: &str = "scm-creds";

/// An object that exists, and what to call it.
pub(super) struct Found {
    pub title: String,
    pub stored: Stored,
}

impl Found {
    async fn read(kind: &str, namespace: &str, name: &str, reading: Reading<'_>) -> Result<Self> {
        let title = format!("the {kind} {namespace}/{name}");
        match reading.await {
            Ok(Some(stored)) => Ok(Self { title, stored }),
            Ok(None) => Err(HostedError::new(format!("{title} does not exist; create it, or correct its name"))),
            Err(cause) => Err(HostedError::new(format!("cannot read {title}: {cause}"))),
        }
    }

    /// Without the space around it.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.stored.data.get(key).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    /// An empty token is an error too: without one, a service lists only what is public.
    pub fn required(&self, key: &str) -> Result<&str> {
        self.get(key).ok_or_else(|| HostedError::new(format!("{} has no value for {key:?}; add it", self.title)))
    }
}

impl Caller<'_> {
    pub(super) async fn secret(&self, namespace: &str, name: &str) -> Result<Found> {
        Found::read("Secret", namespace, name, self.objects.secret(namespace, name)).await
    }

    pub(super) async fn config_map(&self, namespace: &str, name: &str) -> Result<Found> {
        Found::read("ConfigMap", namespace, name, self.objects.config_map(namespace, name)).await
    }

    pub(super) async fn token(&self, reference: &SecretKey) -> Result<Sensitive> {
        let secret = self.secret(self.namespace, &reference.secret_name).await?;
        let secret_type = secret.stored.labels.get(label::SECRET_TYPE).map(String::as_str);
        if self.options.token_ref_strict_mode && secret_type != Some(SCM_CREDENTIALS) {
            return Err(HostedError::new(format!(
                "{} is not a valid SCM creds secret; label it {}={SCM_CREDENTIALS}",
                secret.title,
                label::SECRET_TYPE,
            )));
        }
        secret.required(&reference.key).map(Sensitive::new)
    }

    pub(super) async fn certificates(&self, reference: &CertificateKey) -> Result<String> {
        self.config_map(self.namespace, &reference.config_map_name).await?.required(&reference.key).map(str::to_owned)
    }
}
