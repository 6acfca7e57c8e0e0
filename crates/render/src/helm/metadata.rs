//! What `Chart.yaml`, `requirements.yaml` and their lock files say about dependencies.

use std::io::Read;

use headway_model::{Digest, yaml};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

pub(super) const MAX_METADATA_BYTES: u64 = 1 << 20;

/// How far into an archive its `Chart.yaml` is looked for. Helm loads no larger chart.
const MAX_UNPACKED_BYTES: u64 = 100 << 20;

/// Any of the four files. Each fills the fields that it has.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    #[serde(deserialize_with = "text")]
    pub api_version: String,
    #[serde(deserialize_with = "text")]
    pub name: String,
    #[serde(deserialize_with = "text")]
    pub version: String,
    pub dependencies: Option<Vec<Dependency>>,
    #[serde(deserialize_with = "text")]
    pub digest: String,
}

/// It serialises as helm's own type does, since a lock file holds the digest of that JSON.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Dependency {
    #[serde(deserialize_with = "text")]
    pub name: String,
    #[serde(deserialize_with = "text", skip_serializing_if = "String::is_empty")]
    pub version: String,
    #[serde(deserialize_with = "text")]
    pub repository: String,
    #[serde(deserialize_with = "text", skip_serializing_if = "String::is_empty")]
    condition: String,
    #[serde(skip_serializing_if = "is_empty")]
    tags: Option<Vec<Text>>,
    #[serde(skip_serializing_if = "is_off")]
    enabled: Option<bool>,
    #[serde(rename = "import-values", skip_serializing_if = "is_empty")]
    import_values: Option<Vec<Value>>,
    #[serde(deserialize_with = "text", skip_serializing_if = "String::is_empty")]
    alias: String,
}

#[derive(Clone, Deserialize, Serialize)]
struct Text(#[serde(deserialize_with = "text")] String);

/// Helm takes `version: 1.2` for a string, and drops what cannot be printed.
fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = match Value::deserialize(deserializer)? {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    };
    Ok(text.replace(char::is_whitespace, " ").replace(char::is_control, ""))
}

fn is_empty<T>(list: &Option<Vec<T>>) -> bool {
    list.as_ref().is_none_or(Vec::is_empty)
}

fn is_off(flag: &Option<bool>) -> bool {
    *flag != Some(true)
}

impl Metadata {
    pub fn parse(content: &[u8]) -> Result<Self, yaml::Error> {
        yaml::from_str(&yaml::decode(content)?)
    }

    /// Of a packaged chart. None if it is not one, which helm will say.
    pub fn of_archive(archive: &[u8]) -> Option<Self> {
        let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(archive).take(MAX_UNPACKED_BYTES));
        let is_metadata = |path: &[u8]| path.splitn(2, |&byte| byte == b'/').nth(1) == Some(b"Chart.yaml");
        let entry = archive.entries().ok()?.map_while(Result::ok).find(|entry| is_metadata(&entry.path_bytes()))?;
        let mut content = Vec::new();
        entry.take(MAX_METADATA_BYTES).read_to_end(&mut content).ok()?;
        Self::parse(&content).ok()
    }

    pub fn dependencies(&self) -> &[Dependency] {
        self.dependencies.as_deref().unwrap_or_default()
    }

    /// Whether `lock` was made for this chart's dependencies. `resolved` has them with URLs in place of `@name`.
    pub fn is_locked_by(&self, lock: &Self, resolved: &[Dependency]) -> bool {
        let may_be_from_helm_2 = matches!(self.api_version.as_str(), "" | "v1");
        let helm_2 = std::collections::BTreeMap::from([("dependencies", self.dependencies())]);
        digest(&(resolved, &lock.dependencies)) == lock.digest || (may_be_from_helm_2 && digest(&helm_2) == lock.digest)
    }
}

fn digest(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default();
    // Go escapes these, and ranges are full of them.
    let json = json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    format!("sha256:{}", Digest::of(json))
}
