//! The Security Token Service: where it is, and the three things that are asked of it.

use jiff::Timestamp;
use url::Url;

use super::Keys;
use super::profile::Profiles;
use super::sigv4::{Signer, Unsigned};
use crate::environment::read;
use crate::web::{self, Call, FORM, Web, encode_form, xml_text};
use crate::{Environment, Error, Result};

const VERSION: (&str, &str) = ("Version", "2011-06-15");
/// The start of a region's name, and the domains of its partition: for IPv4, and for both stacks.
const PARTITIONS: [(&str, &str, &str); 6] = [
    ("cn-", "amazonaws.com.cn", "api.amazonwebservices.com.cn"),
    ("eusc-", "amazonaws.eu", "api.amazonwebservices.eu"),
    ("us-iso-", "c2s.ic.gov", "api.aws.ic.gov"),
    ("us-isob-", "sc2s.sgov.gov", "api.aws.scloud"),
    ("us-isof-", "csp.hci.ic.gov", "api.aws.hci.ic.gov"),
    ("eu-isoe-", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk"),
];

pub(super) struct Sts {
    url: Url,
    region: String,
    authorities: Option<String>,
}

pub(super) struct Role<'a> {
    pub arn: &'a str,
    pub session: Option<&'a str>,
    pub external_id: Option<&'a str>,
    pub seconds: Option<&'a str>,
}

impl<'a> Role<'a> {
    pub fn named(arn: &'a str) -> Self {
        Self { arn, session: None, external_id: None, seconds: None }
    }

    fn fields(&self, action: &'a str, proof: Option<(&'a str, &'a str)>) -> Vec<(&'a str, &'a str)> {
        // A fixed name keeps the text of a refusal, which quotes it, the same from one try to the next.
        let session = ("RoleSessionName", self.session.unwrap_or("headway"));
        let optional = [self.seconds.map(|seconds| ("DurationSeconds", seconds)), proof].into_iter().flatten();
        [("Action", action), VERSION, ("RoleArn", self.arn), session].into_iter().chain(optional).collect()
    }
}

impl Sts {
    pub fn new(environment: &Environment, profiles: &Profiles) -> Result<Self> {
        let region = super::region(environment).or_else(|| profiles.get(&profiles.chosen, "region"));
        let region = region.filter(|region| *region != "aws-global");
        if region.is_some_and(|region| !region.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')) {
            return Err(Error::new("the AWS region is not the name of one; correct AWS_REGION or the profile"));
        }
        let is_on = |key| profiles.is_on(environment, key);
        let configured = environment.first_of(&["AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"]);
        let url = match configured.or(profiles.sts_endpoint()).filter(|_| !is_on("ignore_configured_endpoint_urls")) {
            Some(url) => web::url(url, "AWS_ENDPOINT_URL_STS or endpoint_url")?,
            None => {
                let host = host(region, is_on("use_fips_endpoint"), is_on("use_dualstack_endpoint"));
                web::url(&format!("https://{host}"), "AWS_REGION")?
            }
        };
        let authorities = profiles.setting(environment, "ca_bundle").map(|path| read(path, "AWS_CA_BUNDLE"));
        Ok(Self { url, region: region.unwrap_or("us-east-1").to_owned(), authorities: authorities.transpose()? })
    }

    pub async fn assume(&self, role: &Role<'_>, keys: &Keys) -> Result<Keys> {
        let fields = role.fields("AssumeRole", role.external_id.map(|id| ("ExternalId", id)));
        let body = encode_form(&fields);
        let request = Unsigned { method: "POST", url: &self.url, headers: &[("content-type", FORM)], body: &body };
        let headers = self.signer(keys).headers(&request);
        let call = headers.iter().fold(Call::form(&self.url, &fields), |call, (name, value)| match *name {
            "authorization" | "x-amz-security-token" => call.secret_header(name, value),
            _ => call.header(name, value),
        });
        self.keys(role, call).await
    }

    pub async fn assume_with_web_identity(&self, role: &Role<'_>, token: &str) -> Result<Keys> {
        let fields = role.fields("AssumeRoleWithWebIdentity", Some(("WebIdentityToken", token)));
        self.keys(role, Call::form(&self.url, &fields)).await
    }

    /// The cluster's name is a signed header, so that no other cluster accepts the URL.
    pub fn proof_of_identity(&self, cluster: &str, keys: &Keys) -> Url {
        let mut url = self.url.clone();
        url.query_pairs_mut().extend_pairs([("Action", "GetCallerIdentity"), VERSION]);
        // STS ignores the lifetime, and old authenticators refuse one over a minute.
        self.signer(keys)
            .url(&Unsigned { method: "GET", url: &url, headers: &[("x-k8s-aws-id", cluster)], body: "" }, 60)
    }

    fn signer<'a>(&'a self, keys: &'a Keys) -> Signer<'a> {
        Signer { keys, region: &self.region, service: "sts", now: Timestamp::now() }
    }

    async fn keys(&self, role: &Role<'_>, call: Call) -> Result<Keys> {
        let action = format!("assume the role {}", role.arn);
        let answer = Web::remote(self.authorities.clone())?.text(call).await;
        let answer = answer.map_err(|failure| failure.explain(&action, "check the role's trust policy"))?;
        issued_keys(&answer).ok_or_else(|| Error(format!("cannot {action}: the answer of STS holds no credentials")))
    }
}

fn issued_keys(answer: &str) -> Option<Keys> {
    let credentials = xml_text(answer, "Credentials")?;
    let field = |name| xml_text(credentials, name);
    let keys = Keys::new(field("AccessKeyId")?, field("SecretAccessKey")?, field("SessionToken"));
    Some(Keys { expires: field("Expiration").and_then(|time| time.parse().ok()), ..keys })
}

/// Without a region, that of the global endpoint.
pub(crate) fn host(region: Option<&str>, is_fips: bool, is_dual_stack: bool) -> String {
    if region.is_none() && !is_fips && !is_dual_stack {
        return "sts.amazonaws.com".to_owned();
    }
    let region = region.unwrap_or("us-east-1");
    let partition = PARTITIONS.into_iter().find(|(start, _, _)| region.starts_with(start));
    let (_, single, dual) = partition.unwrap_or(("", "amazonaws.com", "api.aws"));
    // The ordinary endpoints of GovCloud are its FIPS endpoints.
    let service = if is_fips && (is_dual_stack || !region.starts_with("us-gov-")) { "sts-fips" } else { "sts" };
    format!("{service}.{region}.{}", if is_dual_stack { dual } else { single })
}
