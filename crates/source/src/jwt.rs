//! Signs the JSON Web Tokens that services take in exchange for an access token.

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use serde_json::{Map, Value};

/// Signs with RS256. `header` holds the fields beside `alg` and `typ`. None if `pem` has no RSA key that is usable
/// without a passphrase.
pub fn sign(pem: &str, header: &[(&str, &str)], claims: &Value) -> Option<String> {
    let key = rsa_key(pem)?;
    let fields = [("alg", "RS256"), ("typ", "JWT")].into_iter().chain(header.iter().copied());
    let header: Map<_, _> = fields.map(|(name, value)| (name.to_owned(), Value::from(value))).collect();
    let signed = [&header.into(), claims].map(|part: &Value| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let mut signature = vec![0; key.public_modulus_len()];
    key.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), signed.as_bytes(), &mut signature).ok()?;
    Some(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)))
}

/// The content of the first block whose label ends in `label`.
pub fn pem_block(pem: &str, label: &str) -> Option<Vec<u8>> {
    let (_, rest) = pem.split_once(&format!("{label}-----"))?;
    STANDARD.decode(rest.split_once("-----")?.0.split_whitespace().collect::<String>()).ok()
}

/// Reads PKCS#1 and PKCS#8.
fn rsa_key(pem: &str) -> Option<RsaKeyPair> {
    let der = pem_block(pem, "PRIVATE KEY")?;
    RsaKeyPair::from_der(&der).or_else(|_| RsaKeyPair::from_pkcs8(&der)).ok()
}
