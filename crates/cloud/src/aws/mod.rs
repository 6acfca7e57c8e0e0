//! A token for EKS: the URL of a signed `GetCallerIdentity` request, which the cluster sends to learn who we are.

mod chain;
pub(crate) mod metadata;
mod profile;
pub(crate) mod sigv4;
pub(crate) mod sts;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use headway_model::repository::Sensitive;
use jiff::{SignedDuration, Timestamp};

use self::chain::Chain;
use self::profile::Profiles;
use self::sts::{Role, Sts};
use crate::{Environment, Error, Result, Token, oauth};

/// STS accepts a signature for fifteen minutes.
const LIFE: SignedDuration = SignedDuration::from_mins(14);

/// Empty text means not set.
#[derive(Clone, Debug, Default)]
pub struct EksCluster {
    pub name: String,
    pub role_arn: String,
    /// The name of a profile, or the path of a file with a `[default]` one.
    pub profile: String,
}

pub(crate) struct Keys {
    pub id: String,
    pub secret: Sensitive,
    pub session_token: Option<Sensitive>,
    pub expires: Option<Timestamp>,
}

impl Keys {
    fn new(id: &str, secret: &str, session_token: Option<&str>) -> Self {
        let session_token = session_token.filter(|token| !token.is_empty()).map(Sensitive::new);
        Self { id: id.to_owned(), secret: Sensitive::new(secret), session_token, expires: None }
    }

    pub fn of_environment(environment: &Environment) -> Option<Self> {
        let id = environment.first_of(&["AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"])?;
        let secret = environment.first_of(&["AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"])?;
        Some(Self::new(id, secret, environment.get("AWS_SESSION_TOKEN")))
    }
}

pub(crate) fn region(environment: &Environment) -> Option<&str> {
    environment.first_of(&["AWS_REGION", "AWS_DEFAULT_REGION"])
}

pub(crate) async fn token(cluster: &EksCluster, environment: &Environment) -> Result<Token> {
    if cluster.name.is_empty() {
        return Err(Error::new("the EKS cluster has no name; set --cluster-name, or clusterName in awsAuthConfig"));
    }
    let profiles = Profiles::load(environment, &cluster.profile)?;
    let sts = Sts::new(environment, &profiles)?;
    let chain = Chain { environment, profiles: &profiles, sts: &sts };
    // A profile that the cluster names comes before the identity of the Pod.
    let mut keys = if cluster.profile.is_empty() { chain.of_pod().await? } else { chain.of_profile().await? };
    if !cluster.role_arn.is_empty() {
        keys = sts.assume(&Role::named(&cluster.role_arn), &keys).await?;
    }
    let url = sts.proof_of_identity(&cluster.name, &keys);
    let expires = oauth::after(LIFE).min(keys.expires.unwrap_or(Timestamp::MAX));
    Ok(Token { text: Sensitive::new(format!("k8s-aws-v1.{}", URL_SAFE_NO_PAD.encode(url.as_str()))), expires })
}
