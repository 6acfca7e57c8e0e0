//! The server's certificate: that of `argocd-server-tls`, else that of `argocd-secret`, else one that it signs itself.

use std::io;

use axum_server::tls_rustls::RustlsConfig;
use headway_model::Digest;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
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

/// Keeps `config`, which starts self-signed, current. A certificate that cannot be used leaves the last in force.
pub(crate) async fn follow(api: &Api, config: &RustlsConfig, digest: &watch::Sender<Digest>) {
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
        tokio::select! {
            _ = dedicated.changed() => {}
            _ = general.changed() => {}
        }
    }
}
