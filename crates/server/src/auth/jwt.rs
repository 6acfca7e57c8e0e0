//! JSON Web Tokens. Ours are signed with a shared key, and an identity provider's with a public one.

use aws_lc_rs::signature::{self, RsaPublicKeyComponents, UnparsedPublicKey};
use aws_lc_rs::{digest, hmac};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::Deserialize;
use serde_json::Value;

use crate::api::{Code, Result};

/// As much as a browser's cookies hold.
const MAX_BYTES: usize = 80 << 10;

/// A token that has been read, and not yet verified.
pub(crate) struct Jwt<'a> {
    pub header: Header,
    pub claims: Value,
    signed: &'a str,
    signature: Vec<u8>,
}

#[derive(Deserialize)]
pub(crate) struct Header {
    alg: String,
    pub kid: Option<String>,
    crit: Option<Value>,
}

/// One of a provider's public keys.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Jwk {
    pub kid: Option<String>,
    kty: String,
    r#use: Option<String>,
    crv: String,
    n: String,
    e: String,
    x: String,
    y: String,
}

pub(crate) fn encode(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

fn decode(text: &str) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).ok()
}

pub(crate) fn sha256(bytes: impl AsRef<[u8]>) -> digest::Digest {
    digest::digest(&digest::SHA256, bytes.as_ref())
}

pub(crate) fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| Code::Internal.error("the system gives no random numbers"))?;
    Ok(bytes)
}

pub(crate) fn uuid() -> Result<String> {
    let bits = u128::from_be_bytes(random()?) & !(0xf << 76 | 0x3 << 62) | 0x4 << 76 | 0x2 << 62;
    let mut text = format!("{bits:032x}");
    [20, 16, 12, 8].into_iter().for_each(|at| text.insert(at, '-'));
    Ok(text)
}

pub(crate) fn sign(claims: &Value, key: &[u8]) -> String {
    let signed = format!("{}.{}", encode(r#"{"alg":"HS256","typ":"JWT"}"#), encode(claims.to_string()));
    let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), signed.as_bytes());
    format!("{signed}.{}", encode(signature))
}

impl<'a> Jwt<'a> {
    pub fn read(token: &'a str) -> Option<Self> {
        let (signed, signature) = token.rsplit_once('.').filter(|_| token.len() <= MAX_BYTES)?;
        let (header, claims) = signed.split_once('.')?;
        let header: Header = serde_json::from_slice(&decode(header)?).ok()?;
        let claims: Value = serde_json::from_slice(&decode(claims)?).ok()?;
        let is_understood = header.crit.is_none() && claims.is_object();
        is_understood.then_some(Self { header, claims, signed, signature: decode(signature)? })
    }

    pub fn text(&self, claim: &str) -> &str {
        self.claims[claim].as_str().unwrap_or_default()
    }

    /// A time that is no number is long past.
    pub fn time(&self, claim: &str) -> Option<i64> {
        self.claims.get(claim).map(|time| time.as_f64().unwrap_or_default() as i64)
    }

    /// The same for every spelling of the signature.
    pub fn fingerprint(&self) -> String {
        encode(sha256(self.signed)).chars().take(22).collect()
    }

    pub fn is_signed_with(&self, key: &[u8]) -> bool {
        let algorithm = match self.header.alg.as_str() {
            "HS256" => hmac::HMAC_SHA256,
            "HS384" => hmac::HMAC_SHA384,
            "HS512" => hmac::HMAC_SHA512,
            _ => return false,
        };
        !key.is_empty()
            && hmac::verify(&hmac::Key::new(algorithm, key), self.signed.as_bytes(), &self.signature).is_ok()
    }

    pub fn is_signed_by(&self, key: &Jwk) -> bool {
        let (message, signed) = (self.signed.as_bytes(), self.signature.as_slice());
        let rsa = |parameters| {
            let number = |text| Some(decode(text)?.into_iter().skip_while(|byte| *byte == 0).collect::<Vec<u8>>());
            RsaPublicKeyComponents { n: number(&key.n)?, e: number(&key.e)? }.verify(parameters, message, signed).ok()
        };
        let curve = |algorithm: &'static signature::EcdsaVerificationAlgorithm| {
            let point = [vec![4], decode(&key.x)?, decode(&key.y)?].concat();
            UnparsedPublicKey::new(algorithm, point).verify(message, signed).ok()
        };
        let verified = match (self.header.alg.as_str(), key.kty.as_str(), key.crv.as_str()) {
            _ if key.r#use.as_ref().is_some_and(|purpose| purpose != "sig") => None,
            ("RS256", "RSA", _) => rsa(&signature::RSA_PKCS1_2048_8192_SHA256),
            ("RS384", "RSA", _) => rsa(&signature::RSA_PKCS1_2048_8192_SHA384),
            ("RS512", "RSA", _) => rsa(&signature::RSA_PKCS1_2048_8192_SHA512),
            ("PS256", "RSA", _) => rsa(&signature::RSA_PSS_2048_8192_SHA256),
            ("PS384", "RSA", _) => rsa(&signature::RSA_PSS_2048_8192_SHA384),
            ("PS512", "RSA", _) => rsa(&signature::RSA_PSS_2048_8192_SHA512),
            ("ES256", "EC", "P-256") => curve(&signature::ECDSA_P256_SHA256_FIXED),
            ("ES384", "EC", "P-384") => curve(&signature::ECDSA_P384_SHA384_FIXED),
            ("ES512", "EC", "P-521") => curve(&signature::ECDSA_P521_SHA512_FIXED),
            ("EdDSA", "OKP", "Ed25519") => {
                decode(&key.x).and_then(|x| UnparsedPublicKey::new(&signature::ED25519, x).verify(message, signed).ok())
            }
            _ => None,
        };
        verified.is_some()
    }
}

#[cfg(test)]
mod tests {
    use aws_lc_rs::rand::SystemRandom;
    use aws_lc_rs::signature::{EcdsaKeyPair, KeyPair};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_token_holds_only_with_its_key_and_its_claims() {
        let token = sign(&json!({"sub": "ci"}), b"key");
        assert!(Jwt::read(&token).unwrap().is_signed_with(b"key"));
        assert!(!Jwt::read(&token).unwrap().is_signed_with(b"other"));
        let altered = token.replace(&encode(r#"{"sub":"ci"}"#), &encode(r#"{"sub":"admin"}"#));
        let unsigned = format!("{}.{}.", encode(r#"{"alg":"none"}"#), encode("{}"));
        for token in [altered, unsigned] {
            assert!(!Jwt::read(&token).unwrap().is_signed_with(b"key"));
        }
        assert!(!Jwt::read(&sign(&json!({}), b"")).unwrap().is_signed_with(b""));
    }

    #[test]
    fn a_public_key_verifies_only_its_own_algorithm() {
        let pair = EcdsaKeyPair::generate(&signature::ECDSA_P256_SHA256_FIXED_SIGNING).unwrap();
        let (x, y) = pair.public_key().as_ref()[1..].split_at(32);
        let key = Jwk { kty: "EC".into(), crv: "P-256".into(), x: encode(x), y: encode(y), ..Jwk::default() };
        for (algorithm, holds) in [("ES256", true), ("ES384", false), ("HS256", false), ("none", false)] {
            let signed = format!("{}.{}", encode(json!({"alg": algorithm}).to_string()), encode("{}"));
            let token = format!("{signed}.{}", encode(pair.sign(&SystemRandom::new(), signed.as_bytes()).unwrap()));
            assert_eq!(Jwt::read(&token).unwrap().is_signed_by(&key), holds, "{algorithm}");
        }
    }
}
