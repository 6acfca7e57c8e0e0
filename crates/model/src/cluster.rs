//! A destination cluster, as its Secret describes it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value};

use crate::names::{IN_CLUSTER_NAME, IN_CLUSTER_SERVER, annotation};
use crate::repository::Sensitive;
use crate::{ObjectMeta, parse_go_bool};

/// The command that Argo CD's image has for the clouds' credentials.
pub const CLOUD_AUTH_COMMAND: &str = "argocd-k8s-auth";
const DEFAULT_EXEC_API_VERSION: &str = "client.authentication.k8s.io/v1beta1";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RegisteredCluster {
    /// The name of the Secret. Empty for the local cluster where it has none.
    pub secret: String,
    /// Without a slash at its end.
    pub server: String,
    pub name: String,
    /// Empty where every project may use it.
    pub project: String,
    pub scope: Scope,
    /// The scope is that of Headway's own account, and not the Secret's.
    pub is_confined: bool,
    pub labels: BTreeMap<String, String>,
    /// Without kubectl's copy of the Secret, which holds the credentials.
    pub annotations: BTreeMap<String, String>,
    pub config: Arc<ClientConfig>,
    /// Why `config` could not be read. It never quotes a value.
    pub fault: Option<String>,
}

/// The part of a cluster that Headway may look at and change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// Empty for the whole cluster.
    pub namespaces: BTreeSet<String>,
    /// Whether objects without a namespace are included beside those of `namespaces`.
    pub cluster_resources: bool,
}

impl Scope {
    pub fn is_limited(&self) -> bool {
        !self.namespaces.is_empty()
    }

    /// An empty `namespace` stands for the objects that have none.
    pub fn includes(&self, namespace: &str) -> bool {
        !self.is_limited()
            || if namespace.is_empty() { self.cluster_resources } else { self.namespaces.contains(namespace) }
    }
}

/// How to reach a cluster. Empty text means not set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ClientConfig {
    pub username: String,
    pub password: Sensitive,
    pub bearer_token: Sensitive,
    /// Takes the place of the three above. `awsAuthConfig` is read as one of these.
    pub exec: Option<ExecProvider>,
    pub tls: TlsConfig,
    /// May hold a password.
    pub proxy_url: Sensitive,
    pub disable_compression: bool,
}

/// The certificates and the key are PEM.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TlsConfig {
    pub insecure: bool,
    pub server_name: String,
    pub authorities: String,
    pub certificate: String,
    pub key: Sensitive,
}

/// A program that prints an `ExecCredential`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExecProvider {
    pub command: String,
    pub args: Vec<Sensitive>,
    pub env: BTreeMap<String, Sensitive>,
    pub api_version: String,
    pub install_hint: String,
    pub provide_cluster_info: bool,
    /// JSON that is passed on with the cluster's info.
    pub config: Sensitive,
}

impl RegisteredCluster {
    /// The cluster that Headway is connected to, where no Secret describes it.
    pub fn local() -> Self {
        Self { server: IN_CLUSTER_SERVER.to_owned(), name: IN_CLUSTER_NAME.to_owned(), ..Self::default() }
    }

    pub fn from_secret(metadata: &ObjectMeta, data: &BTreeMap<String, String>) -> Self {
        let text = |key: &str| data.get(key).map_or("", |value| value.trim());
        let namespaces = text("namespaces").split(',').map(str::trim).filter(|name| !name.is_empty());
        let mut annotations = metadata.annotations.clone().unwrap_or_default();
        annotations.remove(annotation::LAST_APPLIED);
        let config = ClientConfig::parse(text("config"));
        Self {
            secret: metadata.name.clone().unwrap_or_default(),
            server: text("server").trim_end_matches('/').to_owned(),
            name: text("name").to_owned(),
            project: text("project").to_owned(),
            scope: Scope {
                namespaces: namespaces.map(str::to_owned).collect(),
                cluster_resources: text("clusterResources") == "true",
            },
            is_confined: false,
            labels: metadata.labels.clone().unwrap_or_default(),
            annotations,
            fault: config.as_ref().err().cloned(),
            config: Arc::new(config.unwrap_or_default()),
        }
    }

    pub fn is_local(&self) -> bool {
        self.server == IN_CLUSTER_SERVER
    }

    /// Whether its Applications are to be left alone.
    pub fn is_frozen(&self) -> bool {
        self.annotations.get(annotation::SKIP_RECONCILE).and_then(|value| parse_go_bool(value)) == Some(true)
    }
}

impl ClientConfig {
    pub fn has_login(&self) -> bool {
        !(self.bearer_token.is_empty() && self.username.is_empty() && self.password.is_empty())
    }

    fn parse(json: &str) -> Result<Self, String> {
        if json.is_empty() {
            return Ok(Self::default());
        }
        let root: Value = serde_json::from_str(json).map_err(|error| {
            format!("`config` is not valid JSON at line {}, column {}", error.line(), error.column())
        })?;
        let config = Fields::of("config".to_owned(), Some(&root).filter(|root| !root.is_null()))?;
        let tls = config.object("tlsClientConfig")?;
        let (aws, exec) = (config.object("awsAuthConfig")?, config.object("execProviderConfig")?);
        Ok(Self {
            username: config.text("username")?,
            password: Sensitive::new(config.text("password")?),
            bearer_token: Sensitive::new(config.text("bearerToken")?.trim()),
            exec: match (aws.map, exec.map) {
                (Some(_), _) => Some(ExecProvider::for_aws(&aws)?),
                (None, Some(_)) => Some(ExecProvider::parse(&exec)?),
                (None, None) => None,
            },
            tls: TlsConfig {
                insecure: tls.flag("insecure")?,
                server_name: tls.text("serverName")?,
                authorities: tls.pem("caData")?,
                certificate: tls.pem("certData")?,
                key: Sensitive::new(tls.pem("keyData")?),
            },
            proxy_url: Sensitive::new(config.text("proxyUrl")?.trim()),
            disable_compression: config.flag("disableCompression")?,
        })
    }
}

impl ExecProvider {
    fn for_aws(fields: &Fields<'_>) -> Result<Self, String> {
        let mut args = vec![Sensitive::new("aws")];
        for (flag, key) in [("--cluster-name", "clusterName"), ("--role-arn", "roleARN"), ("--profile", "profile")] {
            let value = fields.text(key)?;
            if !value.is_empty() {
                args.extend([Sensitive::new(flag), Sensitive::new(value)]);
            }
        }
        let (command, api_version) = (CLOUD_AUTH_COMMAND.to_owned(), DEFAULT_EXEC_API_VERSION.to_owned());
        Ok(Self { command, args, api_version, ..Self::default() })
    }

    fn parse(fields: &Fields<'_>) -> Result<Self, String> {
        let secret = |value: &Value| value.as_str().or(value.is_null().then_some("")).map(Sensitive::new);
        let api_version = Some(fields.text("apiVersion")?).filter(|version| !version.is_empty());
        let command = fields.text("command")?;
        if command.is_empty() {
            return Err(format!("`{}` has no `command`", fields.path));
        }
        Ok(Self {
            command,
            args: fields.read("args", "a list of strings", |args| args.as_array()?.iter().map(secret).collect())?,
            env: fields.read("env", "an object of strings", |env| {
                env.as_object()?.iter().map(|(name, value)| Some((name.clone(), secret(value)?))).collect()
            })?,
            api_version: api_version.unwrap_or_else(|| DEFAULT_EXEC_API_VERSION.to_owned()),
            install_hint: fields.text("installHint")?,
            provide_cluster_info: fields.flag("provideClusterInfo")?,
            config: Sensitive::new(fields.get("config").map(Value::to_string).unwrap_or_default()),
        })
    }
}

/// A JSON object read as Go reads it: keys in any case, and null for a value that is not set.
struct Fields<'a> {
    path: String,
    map: Option<&'a Map<String, Value>>,
}

impl<'a> Fields<'a> {
    fn of(path: String, value: Option<&'a Value>) -> Result<Self, String> {
        let map = value.map(|value| value.as_object().ok_or_else(|| format!("`{path}` is not an object")));
        Ok(Self { map: map.transpose()?, path })
    }

    fn get(&self, key: &str) -> Option<&'a Value> {
        let map = self.map?;
        let in_any_case = || map.iter().find_map(|(name, value)| name.eq_ignore_ascii_case(key).then_some(value));
        map.get(key).or_else(in_any_case).filter(|value| !value.is_null())
    }

    fn object(&self, key: &str) -> Result<Self, String> {
        Self::of(format!("{}.{key}", self.path), self.get(key))
    }

    fn read<T: Default>(&self, key: &str, expected: &str, read: impl Fn(&Value) -> Option<T>) -> Result<T, String> {
        let value = self.get(key).map_or(Some(T::default()), read);
        value.ok_or_else(|| format!("`{}.{key}` is not {expected}", self.path))
    }

    fn text(&self, key: &str) -> Result<String, String> {
        self.read(key, "a string", |value| value.as_str().map(str::to_owned))
    }

    fn flag(&self, key: &str) -> Result<bool, String> {
        self.read(key, "true or false", Value::as_bool)
    }

    fn pem(&self, key: &str) -> Result<String, String> {
        self.read(key, "PEM in base64", |value| {
            String::from_utf8(STANDARD.decode(value.as_str()?.replace(['\r', '\n'], "")).ok()?).ok()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cluster(data: &[(&str, &str)]) -> RegisteredCluster {
        let annotations = [(annotation::LAST_APPLIED.to_owned(), "swordfish".to_owned())].into();
        let metadata = ObjectMeta { annotations: Some(annotations), ..ObjectMeta::default() };
        RegisteredCluster::from_secret(
            &metadata,
            &data.iter().map(|(key, text)| (key.to_string(), text.to_string())).collect(),
        )
    }

    #[test]
    fn keys_are_read_in_any_case_and_aws_becomes_a_command() {
        let config = r#"{"awsAuthConfig": {"clusterName": "prod", "roleArn": "arn:1", "profile": null},
            "TLSClientConfig": {"CAData": "UE\nVN"}, "execProviderConfig": {"command": "other"}, "unknown": 1}"#;
        let read = cluster(&[("server", "https://prod.example/\n"), ("config", config)]);
        let exec = read.config.exec.as_ref().unwrap();
        let args: Vec<_> = exec.args.iter().map(Sensitive::expose).collect();
        assert_eq!((read.server.as_str(), read.config.tls.authorities.as_str()), ("https://prod.example", "PEM"));
        assert_eq!(exec.command, CLOUD_AUTH_COMMAND);
        assert_eq!(args, ["aws", "--cluster-name", "prod", "--role-arn", "arn:1"]);
    }

    #[test]
    fn a_fault_names_the_field_and_nothing_prints_a_credential() {
        let cases = [
            (r#"{"bearerToken": swordfish}"#, Some("`config` is not valid JSON at line 1, column 17")),
            (r#""swordfish""#, Some("`config` is not an object")),
            (
                r#"{"tlsClientConfig": {"keyData": "swordfish!"}}"#,
                Some("`config.tlsClientConfig.keyData` is not PEM in base64"),
            ),
            (
                r#"{"execProviderConfig": {"args": ["swordfish"]}}"#,
                Some("`config.execProviderConfig` has no `command`"),
            ),
            (r#"{"execProviderConfig": {"command": "x", "args": ["swordfish"], "env": {"A": "swordfish"}}}"#, None),
            (r#"{"password": "swordfish", "bearerToken": "swordfish", "proxyUrl": "http://a:swordfish@b"}"#, None),
        ];
        for (config, fault) in cases {
            let read = cluster(&[("config", config)]);
            assert_eq!(read.fault.as_deref(), fault);
            assert!(!format!("{read:?}").contains("swordfish"), "{config}");
        }
    }

    #[test]
    fn cluster_resources_matter_only_beside_namespaces() {
        let includes = |data| ["", "a", "c"].map(|namespace| cluster(data).scope.includes(namespace));
        assert_eq!(includes(&[("namespaces", " , "), ("clusterResources", "false")]), [true; 3]);
        assert_eq!(includes(&[("namespaces", "a, b")]), [false, true, false]);
        assert_eq!(includes(&[("namespaces", "a"), ("clusterResources", "true")]), [true, true, false]);
    }
}
