//! Which servers are trusted, and the certificate that is shown to them.

use std::sync::Arc;

use headway_model::repository::Access;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_name;
use rustls::crypto::{CryptoProvider, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme};
use rustls_platform_verifier::Verifier;

use super::HttpError;

const BAD_CA: HttpError = HttpError::Setup("its entry in argocd-tls-certs-cm is no PEM certificate; correct it");
const BAD_IDENTITY: HttpError =
    HttpError::Setup("tlsClientCertData and tlsClientCertKey are no PEM certificate and its key; correct the Secret");
pub(super) const NO_TLS: HttpError = HttpError::Setup("TLS cannot be set up in this build");

#[derive(Debug)]
pub(super) struct Trust {
    is_blind: bool,
    /// None on a system without certificates of its own, if none are configured either.
    authorities: Option<Verifier>,
    configured: Vec<CertificateDer<'static>>,
    provider: Arc<CryptoProvider>,
}

impl Trust {
    pub fn new(access: &Access) -> Result<Arc<Self>, HttpError> {
        let provider = Arc::new(aws_lc_rs::default_provider());
        let configured = access.ca_certificates.as_deref().map_or(Some(Vec::new()), certificates).ok_or(BAD_CA)?;
        let authorities = Verifier::new_with_extra_roots(configured.clone(), provider.clone()).ok();
        if authorities.is_none() && !configured.is_empty() {
            return Err(BAD_CA);
        }
        Ok(Arc::new(Self { is_blind: access.insecure, authorities, configured, provider }))
    }

    /// `identity` is a certificate and its key, as PEM.
    pub fn settings(self: &Arc<Self>, identity: Option<&str>) -> Result<ClientConfig, HttpError> {
        let builder = ClientConfig::builder_with_provider(self.provider.clone()).with_safe_default_protocol_versions();
        let builder = builder.map_err(|_| NO_TLS)?.dangerous().with_custom_certificate_verifier(self.clone());
        let Some(pem) = identity else { return Ok(builder.with_no_client_auth()) };
        let key = PrivateKeyDer::from_pem_slice(pem.as_bytes()).map_err(|_| BAD_IDENTITY)?;
        builder.with_client_auth_cert(certificates(pem).ok_or(BAD_IDENTITY)?, key).map_err(|_| BAD_IDENTITY)
    }
}

/// For a client of one's own, which then trusts what Go's would.
pub fn tls_settings(access: &Access, identity: Option<&str>) -> Result<ClientConfig, HttpError> {
    Trust::new(access)?.settings(identity)
}

fn certificates(pem: &str) -> Option<Vec<CertificateDer<'static>>> {
    let all = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>();
    all.ok().filter(|all| !all.is_empty())
}

/// These flaws are found only after the certificate's dates have passed their check.
fn lacks_only_an_issuer(error: &Error) -> bool {
    match error {
        Error::InvalidCertificate(CertificateError::UnknownIssuer) => true,
        Error::InvalidCertificate(CertificateError::Other(flaw)) => format!("{flaw:?}").contains("CaUsedAsEndEntity"),
        _ => false,
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.is_blind {
            return Ok(ServerCertVerified::assertion());
        }
        let authorities = self.authorities.as_ref().ok_or(CertificateError::UnknownIssuer)?;
        match authorities.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // People configure the server's own certificate, often one that signs itself, and Go accepts that.
            Err(error) if lacks_only_an_issuer(&error) && self.configured.contains(certificate) => {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.is_blind {
            return Ok(HandshakeSignatureValid::assertion());
        }
        verify_tls12_signature(message, certificate, signature, &self.provider.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if self.is_blind {
            return Ok(HandshakeSignatureValid::assertion());
        }
        verify_tls13_signature(message, certificate, signature, &self.provider.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, date_time_ymd};

    use super::*;

    #[test]
    fn a_servers_own_certificate_is_trusted_for_its_name_and_its_lifetime() {
        let certificate = |signs_itself, last_year| {
            let (mut server, key) = (CertificateParams::new(["a.test".into()]).unwrap(), KeyPair::generate().unwrap());
            server.not_after = date_time_ymd(last_year, 1, 1);
            server.distinguished_name.push(DnType::CommonName, "server");
            if signs_itself {
                server.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
                return server.self_signed(&key).unwrap();
            }
            server.signed_by(&key, &Issuer::new(CertificateParams::default(), KeyPair::generate().unwrap())).unwrap()
        };
        for signs_itself in [true, false] {
            let [ours, expired, other] = [4000, 2001, 4000].map(|last_year| certificate(signs_itself, last_year));
            let access = Access { ca_certificates: Some((ours.pem() + &expired.pem()).into()), ..Access::default() };
            let trust = Trust::new(&access).unwrap();
            let cases = [(&ours, "a.test", true), (&ours, "b.test", false), (&expired, "a.test", false)];
            for (shown, name, is_trusted) in cases.into_iter().chain([(&other, "a.test", false)]) {
                let verdict =
                    trust.verify_server_cert(shown.der(), &[], &name.try_into().unwrap(), &[], UnixTime::now());
                assert_eq!(verdict.is_ok(), is_trusted, "{signs_itself} {name}: {verdict:?}");
            }
        }
    }
}
