//! Where a replica answers, as its Lease tells the others.
//!
//! It is signed with `server.secretkey`. Otherwise whoever may write Leases could have callers' tokens sent anywhere.

use std::net::SocketAddr;

use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use headway_model::Digest;
use tokio::sync::watch;

use crate::api::Api;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Address {
    /// With the root path.
    pub url: String,
    pub certificate: Digest,
}

impl Address {
    fn text(&self) -> String {
        format!("{} {}", self.url, self.certificate)
    }

    fn signed(&self, key: &[u8]) -> String {
        let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), self.text().as_bytes());
        format!("{} {}", self.text(), URL_SAFE_NO_PAD.encode(signature))
    }

    pub fn read(signed: &str, key: &[u8]) -> Option<Self> {
        let (text, signature) = signed.rsplit_once(' ')?;
        let (key, signature) = (hmac::Key::new(hmac::HMAC_SHA256, key), URL_SAFE_NO_PAD.decode(signature).ok()?);
        hmac::verify(&key, text.as_bytes(), &signature).ok()?;
        let (url, certificate) = text.rsplit_once(' ')?;
        Some(Self { url: url.to_owned(), certificate: Digest::parse(certificate)? })
    }
}

/// Keeps the Lease's word current until it is dropped. `certificate` is the digest of the one that is served.
pub(crate) async fn advertise(api: &Api, own: Option<SocketAddr>, mut certificate: watch::Receiver<Digest>) {
    let Some(own) = own else { return };
    api.auth.started().await;
    let (mut secret, mut parameters) = (api.auth.secret.contents.subscribe(), api.controller.parameter_changes());
    loop {
        let url = format!("{}://{own}{}", if api.serves_tls() { "https" } else { "http" }, api.root_path());
        let address = Address { url, certificate: *certificate.borrow_and_update() };
        api.controller.advertise(api.auth.signing_key().ok().map(|key| address.signed(&key)));
        tokio::select! {
            Ok(()) = certificate.changed() => {}
            Ok(()) = secret.changed() => {}
            Ok(()) = parameters.changed() => {}
            else => return,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_address_that_a_replica_has_signed_is_read() {
        let address = Address { url: "https://127.0.0.1:8080/argo".to_owned(), certificate: Digest::of("ours") };
        let signed = address.signed(b"key");
        assert_eq!(Address::read(&signed, b"key"), Some(address));
        assert_eq!(Address::read(&signed, b"another key"), None);
        assert_eq!(Address::read(&signed.replace("8080", "8081"), b"key"), None);
    }
}
