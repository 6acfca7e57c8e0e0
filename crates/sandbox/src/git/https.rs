//! TLS in front of any HTTP server on loopback, with an authority of its own.

use std::net::SocketAddr;
use std::sync::Arc;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig, crypto};

use super::listener::Listener;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clients {
    Any,
    /// Only those with [`Https::client_certificate`].
    Certified,
}

/// Stops on drop. The certificates and the key are PEM.
pub struct Https {
    pub authority: String,
    pub client_certificate: String,
    pub client_key: String,
    backend: SocketAddr,
    listener: Listener,
}

impl Https {
    pub async fn start(backend: SocketAddr, clients: Clients) -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "Headway sandbox Git CA");
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
        let issue = |purpose| -> Result<_> {
            let mut subject = CertificateParams::new(["127.0.0.1".to_owned()])?;
            subject.extended_key_usages = vec![purpose];
            subject.use_authority_key_identifier_extension = true;
            let key = KeyPair::generate()?;
            Ok((subject.signed_by(&key, &authority)?, key))
        };
        let (server, server_key) = issue(ExtendedKeyUsagePurpose::ServerAuth)?;
        let (client, client_key) = issue(ExtendedKeyUsagePurpose::ClientAuth)?;

        let configure = || -> Result<_, Box<dyn std::error::Error>> {
            let (provider, mut roots) = (Arc::new(crypto::aws_lc_rs::default_provider()), RootCertStore::empty());
            roots.add(authority.der().clone())?;
            let verifier = match clients {
                Clients::Any => WebPkiClientVerifier::no_client_auth(),
                Clients::Certified => {
                    WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build()?
                }
            };
            let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
            let key = PrivatePkcs8KeyDer::from(server_key.serialize_der()).into();
            Ok(builder.with_client_cert_verifier(verifier).with_single_cert(vec![server.der().clone()], key)?)
        };
        let acceptor = TlsAcceptor::from(Arc::new(configure().map_err(|cause| Error::api("set up TLS", cause))?));
        let listener = Listener::start(move |connection| {
            let accepted = acceptor.accept(connection);
            async move {
                let (mut outer, mut inner) = (accepted.await?, TcpStream::connect(backend).await?);
                tokio::io::copy_bidirectional(&mut outer, &mut inner).await.map(drop)
            }
        });
        let (authority, client_certificate, client_key) = (authority.pem(), client.pem(), client_key.serialize_pem());
        Ok(Self { authority, client_certificate, client_key, backend, listener: listener.await? })
    }

    /// The HTTPS form of one of the backend's URLs.
    pub fn url(&self, plain: &str) -> String {
        plain.replace(&format!("http://{}", self.backend), &format!("https://{}", self.listener.address))
    }
}
