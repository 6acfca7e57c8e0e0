//! Clients that trust one certificate and no other: a replica's is made for its Service, and often signs itself.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use headway_model::Digest;
use parking_lot::Mutex;
use reqwest::{Client, redirect};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme};

const MAX_CLIENTS: usize = 64;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Clients(Mutex<HashMap<Digest, Client>>);

impl Clients {
    pub fn trusting(&self, certificate: &Digest) -> Option<Client> {
        let mut clients = self.0.lock();
        if !clients.contains_key(certificate) {
            if clients.len() >= MAX_CLIENTS {
                clients.clear();
            }
            clients.insert(*certificate, client(*certificate)?);
        }
        clients.get(certificate).cloned()
    }
}

fn client(certificate: Digest) -> Option<Client> {
    let provider = aws_lc_rs::default_provider();
    let pinned = Pinned { certificate, algorithms: provider.signature_verification_algorithms };
    let tls = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions().ok()?;
    let tls = tls.dangerous().with_custom_certificate_verifier(Arc::new(pinned)).with_no_client_auth();
    let builder = Client::builder().no_proxy().no_gzip().redirect(redirect::Policy::none());
    builder.connect_timeout(CONNECT_TIMEOUT).tls_backend_preconfigured(tls).build().ok()
}

#[derive(Debug)]
struct Pinned {
    certificate: Digest,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let is_pinned = Digest::of(certificate) == self.certificate;
        is_pinned.then(ServerCertVerified::assertion).ok_or(CertificateError::UnknownIssuer.into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
