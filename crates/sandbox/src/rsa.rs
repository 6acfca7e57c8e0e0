//! An RSA key for a client to sign with, and the check of what it has signed.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::Value;

use crate::{Error, Result};

pub struct RsaKey {
    /// As PEM, in its two forms.
    pub pkcs1: String,
    pub pkcs8: String,
    public: Vec<u8>,
}

impl RsaKey {
    pub fn generate() -> Result<Self> {
        /// The PKCS#1 form is all that follows the header of the PKCS#8 form.
        const PKCS8_HEADER_BYTES: usize = 26;
        let failed = |cause| Error::api("make an RSA key", cause);
        let key = KeyPair::generate(KeySize::Rsa2048).map_err(failed)?;
        let pkcs8 = key.as_der().map_err(failed)?.as_ref().to_vec();
        Ok(Self {
            pkcs1: pem("RSA PRIVATE KEY", &pkcs8[PKCS8_HEADER_BYTES..]),
            pkcs8: pem("PRIVATE KEY", &pkcs8),
            public: key.public_key().as_ref().to_vec(),
        })
    }

    /// The header and the claims of a JWT, if this key has signed it with RS256.
    pub fn open(&self, jwt: &str) -> Option<(Value, Value)> {
        let decode = |part: &str| BASE64_URL_SAFE_NO_PAD.decode(part).ok();
        let read = |part: &str| serde_json::from_slice::<Value>(&decode(part)?).ok();
        let (signed, signature) = jwt.rsplit_once('.')?;
        let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, &self.public);
        key.verify(signed.as_bytes(), &decode(signature)?).ok()?;
        let (header, claims) = signed.split_once('.')?;
        Some((read(header).filter(|header| header["alg"] == "RS256")?, read(claims)?))
    }
}

fn pem(label: &str, der: &[u8]) -> String {
    let lines: Vec<String> = der.chunks(48).map(|line| BASE64_STANDARD.encode(line)).collect();
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"))
}
