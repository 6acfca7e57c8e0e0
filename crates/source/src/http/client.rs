//! Clients for one set of trust and proxy settings, shared by all repositories that have those settings.

use std::sync::LazyLock;
use std::time::Duration;

use headway_model::repository::Access;
use headway_model::{Digest, Digester};
use quick_cache::sync::Cache;
use reqwest::{Certificate, Client, Identity, NoProxy, Proxy, redirect};

use super::HttpError;

const BAD_CA: HttpError = HttpError::Setup("its entry in argocd-tls-certs-cm is no PEM certificate; correct it");
const BAD_IDENTITY: HttpError =
    HttpError::Setup("tlsClientCertData and tlsClientCertKey are no PEM certificate and its key; correct the Secret");
const BAD_PROXY: HttpError = HttpError::Setup("`proxy` is no http:// or https:// URL; correct the Secret");

/// A client holds the system's certificates, which are slow to read and large to keep.
static KNOWN: LazyLock<Cache<Digest, Clients>> = LazyLock::new(|| Cache::new(128));

#[derive(Clone)]
pub(super) struct Clients {
    /// Presents the client certificate, if there is one.
    pub identified: Client,
    pub anonymous: Client,
}

impl Clients {
    pub fn for_access(access: &Access) -> Result<Self, HttpError> {
        let identity = access
            .credential
            .as_ref()
            .filter(|credential| !credential.tls_client_certificate.is_empty() || !credential.tls_client_key.is_empty())
            .map(|credential| format!("{}\n{}", credential.tls_client_certificate, credential.tls_client_key.expose()));
        let key = Digester::default()
            .part([u8::from(access.insecure)])
            .part(access.ca_certificates.as_deref().unwrap_or_default())
            .part(access.proxy.expose())
            .part(&access.no_proxy)
            .part(identity.as_deref().unwrap_or_default());
        KNOWN.get_or_insert_with(&key.finish(), || {
            let anonymous = build(access, None)?;
            let identified = match identity {
                Some(pem) => build(access, Some(Identity::from_pem(pem.as_bytes()).map_err(|_| BAD_IDENTITY)?))?,
                None => anonymous.clone(),
            };
            Ok(Self { identified, anonymous })
        })
    }
}

fn build(access: &Access, identity: Option<Identity>) -> Result<Client, HttpError> {
    let authorities = match access.ca_certificates.as_deref() {
        Some(pem) => Certificate::from_pem_bundle(pem.as_bytes()).ok().filter(|all| !all.is_empty()).ok_or(BAD_CA)?,
        None => Vec::new(),
    };
    let proxy = proxy(access)?;
    let builder = || {
        let mut builder = Client::builder()
            .user_agent(concat!("headway/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            // Some servers call a `.tgz` gzip-encoded, and its digest is that of the bytes as they are sent.
            .no_gzip()
            .pool_idle_timeout(Duration::from_secs(20))
            .pool_max_idle_per_host(4)
            .tls_danger_accept_invalid_certs(access.insecure);
        if let Some(identity) = &identity {
            builder = builder.identity(identity.clone());
        }
        if let Some(proxy) = &proxy {
            builder = builder.proxy(proxy.clone());
        }
        builder
    };
    // The first fails on a system that has no certificates of its own.
    let built = builder().tls_certs_merge(authorities.clone()).build();
    let built = built.or_else(|_| builder().tls_certs_only(authorities).build());
    built.map_err(|_| if identity.is_some() { BAD_IDENTITY } else { BAD_CA })
}

/// None leaves the choice to `HTTPS_PROXY` and its kin.
fn proxy(access: &Access) -> Result<Option<Proxy>, HttpError> {
    let url = access.proxy.expose();
    if url.is_empty() {
        return Ok(None);
    }
    if url.split_once("://").is_some_and(|(scheme, _)| !matches!(scheme, "http" | "https")) {
        return Err(BAD_PROXY);
    }
    Ok(Some(Proxy::all(url).map_err(|_| BAD_PROXY)?.no_proxy(NoProxy::from_string(&access.no_proxy))))
}
