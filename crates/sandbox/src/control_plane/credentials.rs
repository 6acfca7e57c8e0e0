//! The keys and certificates of one control plane.

use std::path::Path;

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};

use crate::Result;
use crate::scratch::write_file;

pub(crate) const CA: &str = "ca.crt";
/// Serves etcd and the API server, and proves the latter to the former.
pub(crate) const CERTIFICATE: &str = "server.crt";
pub(crate) const CERTIFICATE_USER: &str = "Headway sandbox";
pub(crate) const KEY: &str = "server.key";
pub(super) const ACCOUNTS_KEY: &str = "accounts.key";
pub(super) const ACCOUNTS_PUBLIC_KEY: &str = "accounts.pub";
pub(super) const TOKENS: &str = "tokens.csv";

#[derive(Debug)]
pub(crate) struct Credentials {
    pub ca_pem: String,
    pub ca_der: Vec<u8>,
    pub admin_token: String,
}

impl Credentials {
    pub fn write_to(folder: &Path) -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "Headway sandbox CA");
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let mut server = CertificateParams::new(["127.0.0.1".to_owned(), "localhost".to_owned()])?;
        server.distinguished_name.push(DnType::CommonName, CERTIFICATE_USER);
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
        server.use_authority_key_identifier_extension = true;
        let (server_key, accounts_key) = (KeyPair::generate()?, KeyPair::generate()?);

        let admin_token = unguessable_token()?;
        for (name, content) in [
            (CA, authority.pem()),
            (CERTIFICATE, server.signed_by(&server_key, &authority)?.pem()),
            (KEY, server_key.serialize_pem()),
            (ACCOUNTS_KEY, accounts_key.serialize_pem()),
            (ACCOUNTS_PUBLIC_KEY, accounts_key.public_key_pem()),
            (TOKENS, format!("{admin_token},admin,admin,system:masters\n")),
        ] {
            write_file(&folder.join(name), content)?;
        }
        Ok(Self { ca_pem: authority.pem(), ca_der: authority.der().to_vec(), admin_token })
    }
}

/// A key that is thrown away is a source of secure randomness that needs no further dependency.
fn unguessable_token() -> Result<String> {
    Ok(KeyPair::generate()?.public_key_raw().iter().rev().take(24).map(|byte| format!("{byte:02x}")).collect())
}
