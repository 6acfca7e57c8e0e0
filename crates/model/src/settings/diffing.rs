//! How objects are compared, as `argocd-cm` configures it.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Glob, GroupKind};

#[derive(Clone, Debug, Default)]
pub struct DiffSettings {
    /// By `group/Kind` as written.
    customizations: BTreeMap<String, (KindPattern, DiffCustomization)>,
    pub ignore_aggregated_roles: bool,
    status_compared: StatusCompared,
    /// The annotations of Secrets whose values are as secret as their data.
    pub sensitive_annotations: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct DiffCustomization {
    pub ignored: IgnoredFields,
    pub known_types: Vec<KnownTypeField>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct IgnoredFields {
    pub json_pointers: Option<Vec<String>>,
    pub jq_path_expressions: Option<Vec<String>>,
    pub managed_fields_managers: Option<Vec<String>>,
}

/// A field of a custom resource that has one of Kubernetes' own types.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct KnownTypeField {
    /// Names with dots between them. Lists on the way are entered.
    pub field: String,
    /// Such as `core/v1/PodSpec`.
    pub r#type: String,
}

/// Globs for a group and a kind.
#[derive(Clone, Debug)]
pub struct KindPattern(Glob, Glob);

impl KindPattern {
    pub fn new(group: &str, kind: &str) -> Result<Self, String> {
        let glob = |pattern| Glob::new(pattern).map_err(|error| error.to_string());
        Ok(Self(glob(group)?, glob(kind)?))
    }

    pub fn matches(&self, kind: &GroupKind) -> bool {
        self.0.matches(&kind.group) && self.1.matches(&kind.kind)
    }
}

#[derive(Clone, Copy, Debug, Default)]
enum StatusCompared {
    #[default]
    Never,
    ExceptOfCrds,
    Always,
}

impl DiffSettings {
    /// By `group/Kind`, or by `Kind` for the core group.
    pub fn customizations(&self) -> impl Iterator<Item = (&str, &DiffCustomization)> {
        self.customizations.iter().map(|(name, (_, customization))| (name.trim_start_matches('/'), customization))
    }

    pub fn customizations_of<'a>(&'a self, kind: &GroupKind) -> impl Iterator<Item = &'a DiffCustomization> {
        let all = self.customizations.values();
        all.filter(move |(pattern, _)| pattern.matches(kind)).map(|(_, customization)| customization)
    }

    /// Whether `ignoreResourceStatusField` asks for the `status` of this kind to be compared.
    pub fn compares_status(&self, kind: &GroupKind) -> bool {
        match self.status_compared {
            StatusCompared::Never => false,
            StatusCompared::ExceptOfCrds => !kind.is_crd(),
            StatusCompared::Always => true,
        }
    }

    /// None for a key that is not one of these settings. Keys come in order, so that one for a single kind replaces
    /// what `resource.customizations` says of it.
    pub(super) fn set(&mut self, key: &str, text: &str) -> Option<Result<(), String>> {
        let for_a_kind = key.strip_prefix("resource.customizations.").and_then(|rest| rest.split_once('.'));
        Some(match (key, for_a_kind) {
            ("resource.customizations", _) => self.set_all(text),
            ("resource.compareoptions", _) => self.set_options(text),
            ("resource.sensitive.mask.annotations", _) => {
                self.sensitive_annotations = text.split(',').map(|name| name.trim().to_owned()).collect();
                Ok(())
            }
            // These keep Argo CD from working on changes that do not matter. Here such a change costs no write.
            ("resource.ignoreResourceUpdatesEnabled", _) | (_, Some(("ignoreResourceUpdates", _))) => Ok(()),
            (_, Some(("ignoreDifferences", subject))) => {
                read(text).and_then(|ignored| self.of_key(subject).map(|it| it.ignored = ignored))
            }
            (_, Some(("knownTypeFields", subject))) => {
                read(text).and_then(|fields| self.of_key(subject).map(|it| it.known_types = fields))
            }
            _ => return None,
        })
    }

    fn set_all(&mut self, text: &str) -> Result<(), String> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Written {
            ignore_differences: Value,
            known_type_fields: Value,
        }
        for (subject, written) in read::<BTreeMap<String, Option<Written>>>(text)? {
            let Written { ignore_differences, known_type_fields } = written.unwrap_or_default();
            let named = |cause| format!("{subject}: {cause}");
            let customization = DiffCustomization {
                ignored: read_nested(ignore_differences).map_err(named)?,
                known_types: read_nested(known_type_fields).map_err(named)?,
            };
            let (group, kind) = subject.split_once('/').unwrap_or(("", &subject));
            *self.of(group, kind)? = customization;
        }
        Ok(())
    }

    fn set_options(&mut self, text: &str) -> Result<(), String> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Written {
            ignore_aggregated_roles: Option<bool>,
            ignore_resource_status_field: Value,
        }
        let written: Written = read(text)?;
        self.ignore_aggregated_roles = written.ignore_aggregated_roles == Some(true);
        self.status_compared = match written.ignore_resource_status_field {
            // YAML reads a bare `off` as false.
            value if value == "none" || value == "off" || value == "false" || value == false => StatusCompared::Always,
            value if value == "crd" => StatusCompared::ExceptOfCrds,
            _ => StatusCompared::Never,
        };
        Ok(())
    }

    /// `subject` is the end of a key: `all`, `Kind` or `group_Kind`.
    fn of_key(&mut self, subject: &str) -> Result<&mut DiffCustomization, String> {
        let (group, kind) =
            if subject == "all" { ("*", "*") } else { subject.split_once('_').unwrap_or(("", subject)) };
        self.of(group, kind)
    }

    fn of(&mut self, group: &str, kind: &str) -> Result<&mut DiffCustomization, String> {
        let new = (KindPattern::new(group, kind)?, DiffCustomization::default());
        Ok(&mut self.customizations.entry(format!("{group}/{kind}")).or_insert(new).1)
    }
}

fn read<T: DeserializeOwned + Default>(text: &str) -> Result<T, String> {
    crate::yaml::from_str::<Option<T>>(text).map(Option::unwrap_or_default).map_err(|error| error.to_string())
}

/// A part of `resource.customizations`, which may be YAML in a string.
fn read_nested<T: DeserializeOwned + Default>(value: Value) -> Result<T, String> {
    match value {
        Value::Null => Ok(T::default()),
        Value::String(text) => read(&text),
        other => serde_json::from_value(other).map_err(|error| error.to_string()),
    }
}
