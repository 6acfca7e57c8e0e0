//! Where AWS keys come from, in the order of the AWS SDK for Go.

use super::Keys;
use super::metadata::{self, Instance};
use super::profile::Profiles;
use super::sts::{Role, Sts};
use crate::environment::read;
use crate::{Environment, Error, Result, web};

const MAX_ROLES: usize = 8;
/// Each needs a person or another program.
const UNSUPPORTED: [&str; 5] = ["credential_process", "sso_session", "sso_start_url", "login_session", "mfa_serial"];

pub(super) struct Chain<'a> {
    pub environment: &'a Environment,
    pub profiles: &'a Profiles,
    pub sts: &'a Sts,
}

impl<'a> Chain<'a> {
    pub async fn of_pod(&self) -> Result<Keys> {
        const FILE: &str = "AWS_WEB_IDENTITY_TOKEN_FILE";
        if let Some(keys) = Keys::of_environment(self.environment) {
            return Ok(keys);
        }
        let Some(path) = self.environment.get(FILE) else { return self.of_profile().await };
        let arn = self.environment.get("AWS_ROLE_ARN");
        let arn = arn.ok_or_else(|| Error(format!("{FILE} is set without AWS_ROLE_ARN; set both")))?;
        let role = Role { session: self.environment.get("AWS_ROLE_SESSION_NAME"), ..Role::named(arn) };
        self.sts.assume_with_web_identity(&role, &read(path, FILE)?).await
    }

    pub async fn of_profile(&self) -> Result<Keys> {
        let (first, mut roles) = self.follow_sources()?;
        let get = |key| self.profiles.get(first, key);
        let mut keys = match (self.own_keys(first), get("credential_source"), get("web_identity_token_file")) {
            (Some(keys), _, _) => keys,
            (_, Some(source), _) => self.of_source(first, source).await?,
            (_, _, Some(path)) => {
                let role = self.role(first).and(roles.pop());
                let role = role.ok_or_else(|| flaw(first, "has web_identity_token_file but no role_arn; add it"))?;
                self.sts.assume_with_web_identity(&role, &read(path, "web_identity_token_file")?).await?
            }
            _ => match metadata::of_container(self.environment).await? {
                Some(keys) => keys,
                None => self.of_instance().await?,
            },
        };
        for role in roles.iter().rev() {
            keys = self.sts.assume(role, &keys).await?;
        }
        Ok(keys)
    }

    /// The profile that gives the first keys, and the roles to assume with them, the last one first.
    fn follow_sources(&self) -> Result<(&'a str, Vec<Role<'a>>)> {
        let (mut profile, mut roles) = (self.profiles.chosen.as_str(), Vec::new());
        for step in 0..MAX_ROLES {
            let has_keys = self.own_keys(profile).is_some();
            if step > 0 && has_keys {
                return Ok((profile, roles));
            }
            let has = |key| self.profiles.get(profile, key).is_some();
            if has("aws_access_key_id") != has("aws_secret_access_key") {
                return Err(flaw(
                    profile,
                    "has only one of aws_access_key_id and aws_secret_access_key; add the other",
                ));
            }
            let is_in_use =
                |key: &&str| self.profiles.get(profile, key).is_some() && (!has_keys || *key == "mfa_serial");
            if let Some(key) = UNSUPPORTED.into_iter().find(is_in_use) {
                return Err(flaw(profile, &format!("uses {key}, which is not supported; give it keys or a role")));
            }
            let role = self.role(profile);
            let source = self.profiles.get(profile, "source_profile").filter(|_| role.is_some());
            roles.extend(role);
            let Some(source) = source else { return Ok((profile, roles)) };
            self.profiles.require(source)?;
            profile = source;
        }
        Err(flaw(&self.profiles.chosen, "leads to no keys: its source_profile goes in a circle; break it"))
    }

    fn own_keys(&self, profile: &str) -> Option<Keys> {
        let get = |key| self.profiles.get(profile, key);
        Some(Keys::new(get("aws_access_key_id")?, get("aws_secret_access_key")?, get("aws_session_token")))
    }

    fn role(&self, profile: &str) -> Option<Role<'a>> {
        let get = |key| self.profiles.get(profile, key);
        Some(Role {
            arn: get("role_arn")?,
            session: get("role_session_name"),
            external_id: get("external_id"),
            seconds: get("duration_seconds"),
        })
    }

    async fn of_source(&self, profile: &str, source: &str) -> Result<Keys> {
        let keys = match source {
            "Environment" => Keys::of_environment(self.environment),
            "EcsContainer" => metadata::of_container(self.environment).await?,
            "Ec2InstanceMetadata" => Some(self.of_instance().await?),
            _ => {
                let choices = "Environment, EcsContainer or Ec2InstanceMetadata";
                return Err(flaw(profile, &format!("has an unknown credential_source; use {choices}")));
            }
        };
        keys.ok_or_else(|| flaw(profile, &format!("takes its keys from {source}, whose variables are unset; set them")))
    }

    async fn of_instance(&self) -> Result<Keys> {
        if self.environment.is_true("AWS_EC2_METADATA_DISABLED") {
            return Err(Error(format!("there are no AWS credentials; {}", metadata::REMEDY)));
        }
        let setting = |key| self.profiles.setting(self.environment, key);
        let is_v6 = setting("ec2_metadata_service_endpoint_mode").is_some_and(|mode| mode.eq_ignore_ascii_case("ipv6"));
        let usual = if is_v6 { "http://[fd00:ec2::254]" } else { "http://169.254.169.254" };
        let root = setting("ec2_metadata_service_endpoint").unwrap_or(usual);
        let url = |path| web::url_below(root, path, "AWS_EC2_METADATA_SERVICE_ENDPOINT");
        let allows_v1 = !self.profiles.is_on(self.environment, "ec2_metadata_v1_disabled");
        let instance = Instance::open(Some(&url("latest/api/token")?), allows_v1).await?;
        instance.keys(&url("latest/meta-data/iam/security-credentials/")?).await
    }
}

fn flaw(profile: &str, words: &str) -> Error {
    Error(format!("the AWS profile {profile:?} {words}"))
}
