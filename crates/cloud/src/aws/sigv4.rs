//! AWS Signature Version 4, in headers or in the URL.

use std::collections::BTreeMap;

use aws_lc_rs::hmac;
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha2::{Digest as _, Sha256};
use url::{Position, Url};

use super::Keys;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// By their names in lower case.
pub(crate) type Headers = BTreeMap<&'static str, String>;

pub(crate) struct Signer<'a> {
    pub keys: &'a Keys,
    pub region: &'a str,
    pub service: &'a str,
    pub now: Timestamp,
}

pub(crate) struct Unsigned<'a> {
    pub method: &'a str,
    pub url: &'a Url,
    pub headers: &'a [(&'static str, &'a str)],
    pub body: &'a str,
}

impl Unsigned<'_> {
    fn headers_with_host(&self) -> Headers {
        let host = ("host", &self.url[Position::BeforeHost..Position::AfterPort]);
        self.headers.iter().copied().chain([host]).map(|(name, value)| (name, value.to_owned())).collect()
    }
}

impl Signer<'_> {
    /// All the headers to send, with `authorization`.
    pub fn headers(&self, request: &Unsigned<'_>) -> Headers {
        let mut headers = request.headers_with_host();
        headers.insert("x-amz-date", self.time());
        headers.extend(self.session_token().map(|token| ("x-amz-security-token", token)));
        let signature = self.signature(request, &canonical_query(request.url, Vec::new()), &headers);
        let (credential, names) = (self.credential(), names(&headers));
        let authorization =
            format!("{ALGORITHM} Credential={credential}, SignedHeaders={names}, Signature={signature}");
        headers.insert("authorization", authorization);
        headers
    }

    /// A URL that anyone can send, with the request's headers.
    pub fn url(&self, request: &Unsigned<'_>, valid_seconds: u32) -> Url {
        let headers = request.headers_with_host();
        let mut more = vec![
            ("X-Amz-Algorithm", ALGORITHM.to_owned()),
            ("X-Amz-Credential", self.credential()),
            ("X-Amz-Date", self.time()),
            ("X-Amz-Expires", valid_seconds.to_string()),
            ("X-Amz-SignedHeaders", names(&headers)),
        ];
        more.extend(self.session_token().map(|token| ("X-Amz-Security-Token", token)));
        let query = canonical_query(request.url, more);
        let mut url = request.url.clone();
        url.set_query(Some(&format!("{query}&X-Amz-Signature={}", self.signature(request, &query, &headers))));
        url
    }

    fn signature(&self, request: &Unsigned<'_>, query: &str, headers: &Headers) -> String {
        let path = request.url.path().split('/').map(encode).collect::<Vec<_>>().join("/");
        let line = |(name, value): (&&str, &String)| {
            format!("{name}:{}\n", value.split_whitespace().collect::<Vec<_>>().join(" "))
        };
        let lines: String = headers.iter().map(line).collect();
        let (method, names, body) = (request.method, names(headers), Sha256::digest(request.body));
        let canonical = Sha256::digest(format!("{method}\n{path}\n{query}\n{lines}\n{names}\n{body:x}"));
        let scope = self.scope();
        let text = format!("{ALGORITHM}\n{}\n{scope}\n{canonical:x}", self.time());
        let first_key = format!("AWS4{}", self.keys.secret.expose()).into_bytes();
        let signature = scope.split('/').chain([text.as_str()]).fold(first_key, |key, part| {
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), part.as_bytes()).as_ref().to_vec()
        });
        signature.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    fn time(&self) -> String {
        self.now.strftime("%Y%m%dT%H%M%SZ").to_string()
    }

    fn scope(&self) -> String {
        format!("{}/{}/{}/aws4_request", self.now.strftime("%Y%m%d"), self.region, self.service)
    }

    fn credential(&self) -> String {
        format!("{}/{}", self.keys.id, self.scope())
    }

    fn session_token(&self) -> Option<String> {
        self.keys.session_token.as_ref().map(|token| token.expose().to_owned())
    }
}

pub(crate) fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn names(headers: &Headers) -> String {
    headers.keys().copied().collect::<Vec<_>>().join(";")
}

fn canonical_query(url: &Url, more: Vec<(&str, String)>) -> String {
    let own = url.query_pairs().map(|(name, value)| (encode(&name), encode(&value)));
    let mut pairs: Vec<_> = own.chain(more.iter().map(|(name, value)| (encode(name), encode(value)))).collect();
    pairs.sort();
    pairs.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("&")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cases and signatures are those of AWS's signing test suite, as published in awslabs/aws-c-auth.
    #[test]
    fn signatures_equal_those_of_the_aws_test_suite() {
        const UNRESERVED: &str = "-._~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
        let check = |method, query: &str, headers: &[(&'static str, &str)], token, expected: [&str; 2]| {
            let keys = Keys::new("AKIDEXAMPLE", "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY", token);
            let now = "2015-08-30T12:36:00Z".parse().unwrap();
            let signer = Signer { keys: &keys, region: "us-east-1", service: "service", now };
            let url = format!("https://example.amazonaws.com/{query}").parse().unwrap();
            let request = Unsigned { method, url: &url, headers, body: "" };
            let signed = [signer.headers(&request)["authorization"].clone(), signer.url(&request, 3600).to_string()];
            assert_eq!(signed.each_ref().map(|text| text.rsplit("Signature=").next().unwrap()), expected, "{url}");
        };
        // get-vanilla
        let expected = [
            "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31",
            "e93c787ed7f371d5c6b165c1b38ede9550f4dce4144713e844b25b7192d3865d",
        ];
        check("GET", "", &[], None, expected);
        // get-vanilla-query-order-key-case
        let expected = [
            "b97d918cfa904a5beff61c982a1b6f458b799221646efd99d3219ec94cdf2500",
            "86012e2c9ad4d77369f5d81c11f75158aae4f895a085212cc6d3f923d300bed5",
        ];
        check("GET", "?Param2=value2&Param1=value1", &[], None, expected);
        // get-vanilla-query-order-encoded
        let expected = [
            "371d3713e185cc334048618a97f809c9ffe339c62934c032af5a0e595648fcac",
            "c5f1848ceec943ac2ca68ee720460c23aaae30a2300586597ada94c4a65e4787",
        ];
        check("GET", "?Param-3=Value3&Param=Value2&%E1%88%B4=Value1", &[], None, expected);
        // get-vanilla-query-unreserved
        let expected = [
            "9c3e54bfcdf0b19771a7f523ee5669cdf59bc7cc0884027167c21bb143a40197",
            "8e76a88a7433637b12778d5592799b29ad21ecd6cf6325051c21d86f0acda2bf",
        ];
        check("GET", &format!("?{UNRESERVED}={UNRESERVED}"), &[], None, expected);
        // get-vanilla-utf8-query
        let expected = [
            "2cdec8eed098649ff3a119c94853b13c643bcf08f8b0a1d91e12c9027818dd04",
            "0bdd809b1519ac4f0c1dc3540e2cc46bd0c7f778eda408b2ebf3b913d21ff600",
        ];
        check("GET", "?ሴ=bar", &[], None, expected);
        // get-vanilla-with-session-token
        let expected = [
            "07ec1639c89043aa0e3e2de82b96708f198cceab042d4a97044c66dd9f74e7f8",
            "7ff2b50b376cb4d151970630573d6291dc128cc5c2a12ffb237f73cc53f67b6c",
        ];
        check("GET", "", &[], Some("6e86291e8372ff2a2260956d9b8aae1d763fbf315fa00fa31553b73ebf194267"), expected);
        // get-header-value-trim
        let expected = [
            "acc3ed3afb60bb290fc8d2dd0098b9911fcaa05412b367055dee359757a9c736",
            "e7bb0fd515e125e1aec2ecc4c0c17484fb06f6846b927c35e46005dd3df3acd4",
        ];
        check("GET", "", &[("my-header1", " value1"), ("my-header2", " \"a   b   c\"")], None, expected);
        // post-vanilla-query
        let expected = [
            "28038455d6de14eafc1f9222cf5aa6f1a96197d7deb8263271d420d138af7f11",
            "a9ef26247f293bffe40eeff86a0480ba8c14d31503b2e0c3399e3a16bf1a3682",
        ];
        check("POST", "?Param1=value1", &[], None, expected);
        // post-header-key-sort
        let expected = [
            "c5410059b04c1ee005303aed430f6e6645f61f4dc9e1461ec8f8916fdf18852c",
            "c09d07e0d55871f10f2a6d350d994acf6825a3cae70673d7def55616e6119dd7",
        ];
        check("POST", "", &[("my-header1", "value1")], None, expected);
    }

    /// The suite's case `post-x-www-form-urlencoded`.
    #[test]
    fn the_body_is_signed() {
        let keys = Keys::new("AKIDEXAMPLE", "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY", None);
        let now = "2015-08-30T12:36:00Z".parse().unwrap();
        let (url, body) = ("https://example.amazonaws.com/".parse().unwrap(), "Param1=value1");
        let hash = format!("{:x}", Sha256::digest(body));
        let headers = [("content-type", crate::web::FORM), ("content-length", "13"), ("x-amz-content-sha256", &hash)];
        let signed = Signer { keys: &keys, region: "us-east-1", service: "service", now }.headers(&Unsigned {
            method: "POST",
            url: &url,
            headers: &headers,
            body,
        });
        assert_eq!(
            signed["authorization"],
            "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20150830/us-east-1/service/aws4_request, \
             SignedHeaders=content-length;content-type;host;x-amz-content-sha256;x-amz-date, \
             Signature=d3875051da38690788ef43de4db0d8f280229d82040bfac253562e56c3f20e0b"
        );
    }
}
