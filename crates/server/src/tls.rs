//! The server's certificate: that of `argocd-server-tls`, else that of `argocd-secret`, else one that it signs itself.

use std::io;
use std::sync::Arc;

use axum_server::tls_rustls::RustlsConfig;
use headway_model::Digest;
use headway_model::settings::Parameters;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::version::{TLS12, TLS13};
use rustls::{ServerConfig, SupportedCipherSuite};
use tokio::sync::watch;

use crate::api::Api;
use crate::auth::Contents;

/// With the digest of the certificate.
pub(crate) async fn self_signed(namespace: &str) -> io::Result<(RustlsConfig, watch::Sender<Digest>)> {
    let service = format!("argocd-server.{namespace}");
    let names = [
        "localhost".into(),
        "argocd-server".into(),
        format!("{service}.svc"),
        format!("{service}.svc.cluster.local"),
        service,
    ];
    let made = rcgen::generate_simple_self_signed(names).map_err(io::Error::other)?;
    let config = RustlsConfig::from_der(vec![made.cert.der().to_vec()], made.signing_key.serialize_der()).await?;
    Ok((config, watch::Sender::new(Digest::of(made.cert.der()))))
}

/// The same certificate, with the versions and ciphers that the parameters allow.
fn restricted(full: &ServerConfig, parameters: &Parameters, is_self_signed: bool) -> Result<ServerConfig, String> {
    let minor = |key: &str, default: u8| match parameters.text(key) {
        None => Ok(default),
        Some("1.0" | "1.1") => Ok(1),
        Some("1.2") => Ok(2),
        Some("1.3") => Ok(3),
        Some(other) => Err(format!("{key} is {other:?}, and neither 1.2 nor 1.3")),
    };
    let allowed = minor("server.tls.minversion", 2)?..=minor("server.tls.maxversion", 3)?;
    let versions = [(2, &TLS12), (3, &TLS13)].into_iter().filter(|(minor, _)| allowed.contains(minor));
    let versions: Vec<_> = versions.map(|(_, version)| version).collect();
    // Lists are written for Argo CD's own certificate, which has an RSA key where ours has none.
    let for_our_key = |list: &str| if is_self_signed { list.replace("_RSA_", "_ECDSA_") } else { list.to_owned() };
    let ciphers = parameters.text("server.tls.ciphers").map(for_our_key);
    let is_allowed = |suite: &SupportedCipherSuite| {
        let name = format!("{:?}", suite.suite());
        suite.tls13().is_some() || ciphers.as_ref().is_none_or(|list| list.split(':').any(|it| it.trim() == name))
    };
    let mut provider = rustls::crypto::CryptoProvider::clone(full.crypto_provider());
    provider.cipher_suites.retain(is_allowed);
    let builder = ServerConfig::builder_with_provider(Arc::new(provider)).with_protocol_versions(&versions);
    let builder = builder.map_err(|_| "they leave no version and cipher that Headway has".to_owned())?;
    let mut config = builder.with_no_client_auth().with_cert_resolver(full.cert_resolver.clone());
    config.alpn_protocols.clone_from(&full.alpn_protocols);
    Ok(config)
}

/// Keeps `served`, which starts self-signed, current. A certificate that cannot be used leaves the last in force.
pub(crate) async fn follow(api: &Api, served: &RustlsConfig, digest: &watch::Sender<Digest>) {
    let (config, mut parameters) = (RustlsConfig::from_config(served.get_inner()), api.controller.parameter_changes());
    let mut complaint = None;
    let (own, own_digest, mut in_force) = (config.get_inner(), *digest.borrow(), None);
    let [mut dedicated, mut general] = [&api.auth.tls_secret, &api.auth.secret].map(|it| it.contents.subscribe());
    let pair = |of: &Contents| {
        Some((of.data.get("tls.crt")?.clone(), of.data.get("tls.key")?.clone(), of.metadata.name.clone()))
    };
    loop {
        let pairs = [pair(&dedicated.borrow_and_update()), pair(&general.borrow_and_update())];
        let wanted = pairs.into_iter().flatten().find(|(certificate, _, _)| !certificate.is_empty());
        if wanted != in_force {
            match wanted.clone() {
                Some((certificate, key, secret)) => match config.reload_from_pem(certificate.clone(), key).await {
                    Ok(()) => {
                        CertificateDer::from_pem_slice(&certificate)
                            .iter()
                            .for_each(|it| _ = digest.send_replace(Digest::of(it)));
                        tracing::info!(secret, "loaded the server's certificate");
                    }
                    Err(error) => tracing::error!(secret, %error, "cannot use tls.crt and tls.key; correct them"),
                },
                None => {
                    config.reload_from_config(own.clone());
                    digest.send_replace(own_digest);
                }
            }
            in_force = wanted;
        }
        let (full, settings) = (config.get_inner(), api.controller.settings());
        let outcome = restricted(&full, &settings.parameters, Arc::ptr_eq(&full, &own));
        let cause = outcome.as_ref().err().cloned();
        if let Some(cause) = cause.as_ref().filter(|_| cause != complaint) {
            tracing::error!("the server.tls keys of argocd-cmd-params-cm have no effect: {cause}; correct them");
        }
        complaint = cause;
        served.reload_from_config(outcome.map_or(full, Arc::new));
        tokio::select! {
            _ = parameters.changed() => {}
            _ = dedicated.changed() => {}
            _ = general.changed() => {}
        }
    }
}
