//! The certificates that are trusted for each host.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::{Certificate, is_host_name};
use crate::api::Result;
use crate::api::records::{Data, invalid};

const INVALID: &str = "invalid";
/// 48 bytes make a line of 64 letters.
const BYTES_IN_A_LINE: usize = 48;

fn parse(text: &str) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(text.as_bytes()).map_while(std::result::Result::ok).collect()
}

fn pem(der: &CertificateDer<'_>) -> String {
    let lines: Vec<_> = der.chunks(BYTES_IN_A_LINE).map(|line| STANDARD.encode(line)).collect();
    format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"))
}

/// The contents of the DER values that follow one another in `bytes`.
fn values(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let ([_tag, first], rest) = bytes.split_first_chunk()?;
        let (length, rest) = match first.checked_sub(0x80) {
            None => (usize::from(*first), rest),
            Some(digits) => {
                let (digits, rest) = rest.split_at_checked(digits.into())?;
                (
                    digits.iter().try_fold(0_usize, |sum, digit| sum.checked_mul(256)?.checked_add((*digit).into()))?,
                    rest,
                )
            }
        };
        let (content, rest) = rest.split_at_checked(length)?;
        bytes = rest;
        Some(content)
    })
}

/// The key's algorithm, and the subject.
fn describe(der: &CertificateDer<'_>) -> Option<(&'static str, String)> {
    let mut store = RootCertStore::empty();
    store.add(der.clone()).ok()?;
    let anchor = store.roots.first()?;
    let algorithm = match values(values(&anchor.subject_public_key_info).next()?).next()? {
        [0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 1, _] => "rsa",
        [0x2a, 0x86, 0x48, 0xce, 0x3d, 2, 1] => "ecdsa",
        [0x2b, 0x65, 0x70] => "ed25519",
        _ => "unknown",
    };
    let attribute = |pair| {
        let mut parts = values(pair);
        let name = match parts.next()? {
            [0x55, 4, 3] => "CN",
            [0x55, 4, 6] => "C",
            [0x55, 4, 7] => "L",
            [0x55, 4, 8] => "ST",
            [0x55, 4, 10] => "O",
            [0x55, 4, 11] => "OU",
            _ => return None,
        };
        Some(format!("{name}={}", String::from_utf8_lossy(parts.next()?)))
    };
    let mut subject: Vec<_> = values(&anchor.subject).flat_map(values).filter_map(attribute).collect();
    subject.reverse();
    Some((algorithm, subject.join(",")))
}

fn read(host: &str, text: &str) -> Vec<Certificate> {
    let certificate = |der| {
        let (algorithm, subject) = describe(der).unwrap_or((INVALID, "this is no X.509 certificate".to_owned()));
        Certificate {
            server_name: host.to_owned(),
            cert_type: "https".to_owned(),
            cert_sub_type: algorithm.to_owned(),
            cert_data: Some(STANDARD.encode(pem(der))),
            cert_info: subject,
        }
    };
    parse(text).iter().map(certificate).collect()
}

pub(super) fn list(data: &Data) -> Vec<Certificate> {
    data.iter().flat_map(|(host, text)| read(host, text)).collect()
}

pub(super) fn remove(data: &mut Data, is_chosen: impl Fn(&str) -> bool) -> Vec<Certificate> {
    list(&data.extract_if(.., |host, _| is_chosen(host)).collect())
}

/// Returns what is new. Only certificates are kept, and not a private key that comes with them.
pub(super) fn add(data: &mut Data, given: &Certificate, upsert: bool) -> Result<Vec<Certificate>> {
    let (host, text) = (&given.server_name, given.text()?);
    if !is_host_name(host) {
        return invalid(format!("invalid hostname in request: {host:?}; write a name without a port"));
    }
    let new = read(host, &text);
    if new.is_empty() || new.iter().any(|it| it.cert_sub_type == INVALID) {
        return invalid(format!("no valid PEM data received for {host}; send X.509 certificates"));
    }
    match data.get(host) {
        Some(old) if read(host, old) == new => return Ok(Vec::new()),
        Some(_) if !upsert => {
            return invalid(format!(
                "TLS certificate for server '{host}' already exists, and upsert was not specified"
            ));
        }
        _ => data.insert(host.clone(), parse(&text).iter().map(pem).collect()),
    };
    Ok(new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_certificate_is_described_and_its_private_key_is_dropped() {
        let made = rcgen::generate_simple_self_signed(["git.example".to_owned()]).unwrap();
        let cert_data = Some(STANDARD.encode(made.signing_key.serialize_pem() + &made.cert.pem()));
        let given = Certificate { server_name: "git.example".to_owned(), cert_data, ..Certificate::default() };
        let mut data = Data::new();
        let added = add(&mut data, &given, false).unwrap();
        assert_eq!([&added[0].cert_sub_type, &added[0].cert_info], ["ecdsa", "CN=rcgen self signed cert"]);
        assert_eq!(data["git.example"], made.cert.pem());
        assert_eq!(add(&mut data, &given, false), Ok(Vec::new()));

        let der = made.cert.der();
        assert!((0..der.len()).all(|length| describe(&der[..length].into()).is_none()));
    }
}
