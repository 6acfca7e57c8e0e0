//! Keys from the node: the agent of EKS Pod Identity or ECS, and the metadata service of an instance.

use std::net::{Ipv4Addr, Ipv6Addr};

use headway_source::http::Method;
use jiff::Timestamp;
use serde::Deserialize;
use url::{Host, Url};

use super::Keys;
use crate::environment::read;
use crate::web::{self, Call, Failure, Web};
use crate::{Environment, Error, Result};

pub(super) const REMEDY: &str = "give the Pod a role by IRSA or Pod Identity, or give it keys";
const ECS_AGENT: Ipv4Addr = Ipv4Addr::new(169, 254, 170, 2);
const EKS_AGENT: Ipv4Addr = Ipv4Addr::new(169, 254, 170, 23);
const EKS_AGENT_V6: Ipv6Addr = Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x23);

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Issued {
    access_key_id: String,
    secret_access_key: String,
    token: Option<String>,
    expiration: Option<Timestamp>,
}

impl From<Issued> for Keys {
    fn from(issued: Issued) -> Self {
        let keys = Self::new(&issued.access_key_id, &issued.secret_access_key, issued.token.as_deref());
        Self { expires: issued.expiration, ..keys }
    }
}

/// None if the environment names no agent.
pub(super) async fn of_container(environment: &Environment) -> Result<Option<Keys>> {
    const FILE: &str = "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE";
    let Some(url) = agent(environment)? else { return Ok(None) };
    let token = match environment.get(FILE) {
        Some(path) => Some(read(path, FILE)?),
        None => environment.get("AWS_CONTAINER_AUTHORIZATION_TOKEN").map(str::to_owned),
    };
    let call = token.iter().fold(Call::get(&url), |call, token| call.secret_header("authorization", token));
    let issued: Issued = Web::local()?.json(call).await.map_err(|failure| {
        failure.explain("get the container's AWS credentials", "check the agent, and the role that the Pod is given")
    })?;
    Ok(Some(issued.into()))
}

pub(crate) fn agent(environment: &Environment) -> Result<Option<Url>> {
    const RELATIVE: &str = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";
    const FULL: &str = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
    if let Some(path) = environment.get(RELATIVE) {
        return web::url_below(&format!("http://{ECS_AGENT}"), path.trim_start_matches('/'), RELATIVE).map(Some);
    }
    let Some(url) = environment.get(FULL).map(|url| web::url(url, FULL)).transpose()? else { return Ok(None) };
    let is_on_node = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || [ECS_AGENT, EKS_AGENT].contains(&address),
        Some(Host::Ipv6(address)) => address.is_loopback() || address == EKS_AGENT_V6,
        _ => url.host_str() == Some("localhost"),
    };
    if url.scheme() == "http" && !is_on_node {
        return Err(Error(format!("{FULL} would send a token off the node in the clear; use https://")));
    }
    Ok(Some(url))
}

/// A session with the metadata service of an instance.
pub(crate) struct Instance {
    web: Web,
    /// None in version 1 of the protocol.
    token: Option<String>,
}

impl Instance {
    pub async fn open(token_url: Option<&Url>, allows_v1: bool) -> Result<Self> {
        let web = Web::local()?;
        let Some(url) = token_url else { return Ok(Self { web, token: None }) };
        let call = Call::new(Method::PUT, url).header("x-aws-ec2-metadata-token-ttl-seconds", "300");
        let token = match web.text(call.header("content-length", "0")).await {
            Ok(token) => Some(token.trim().to_owned()),
            // Where the hop limit is 1, the answer to this request alone never reaches a Pod.
            Err(failure) if allows_v1 && failure.status.is_none_or(|status| status != 400) => None,
            Err(failure) => return Err(unavailable(failure)),
        };
        Ok(Self { web, token })
    }

    pub async fn text(&self, url: &Url) -> Result<String> {
        self.web.text(self.call(url)).await.map_err(unavailable)
    }

    /// `roles` is the URL that lists the instance's role.
    pub async fn keys(&self, roles: &Url) -> Result<Keys> {
        let names = self.text(roles).await?;
        let name = names.split_whitespace().next();
        let name =
            name.ok_or_else(|| Error(format!("there are no AWS credentials: the node has no role; {REMEDY}")))?;
        let url = web::url_below(roles.as_str(), name, "the node's role")?;
        self.web.json::<Issued>(self.call(&url)).await.map(Keys::from).map_err(unavailable)
    }

    fn call(&self, url: &Url) -> Call {
        self.token.iter().fold(Call::get(url), |call, token| call.secret_header("x-aws-ec2-metadata-token", token))
    }
}

fn unavailable(failure: Failure) -> Error {
    failure.explain("find AWS credentials in the environment or", REMEDY)
}
