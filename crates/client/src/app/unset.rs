//! The flags that remove settings from a source.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::spec::image_name;
use super::{OneApp, WhichSource};
use crate::fields::Fields;

#[derive(clap::Args)]
pub struct Unset {
    #[command(flatten)]
    pub app: OneApp,
    #[command(flatten)]
    pub source: WhichSource,
    /// Which of several sources, by name
    #[arg(long, conflicts_with = "source_position")]
    pub source_name: Option<String>,
    /// The Helm parameter of this name
    #[arg(long, short)]
    parameter: Vec<String>,
    /// This values file
    #[arg(long)]
    values: Vec<String>,
    /// The values in the spec
    #[arg(long)]
    values_literal: bool,
    /// Skipping values files that do not exist
    #[arg(long)]
    ignore_missing_value_files: bool,
    /// Sending credentials to other hosts
    #[arg(long)]
    pass_credentials: bool,
    /// Kustomize's prefix for names
    #[arg(long)]
    nameprefix: bool,
    /// Kustomize's suffix for names
    #[arg(long)]
    namesuffix: bool,
    /// The version of Kustomize
    #[arg(long)]
    kustomize_version: bool,
    /// Kustomize's namespace
    #[arg(long)]
    kustomize_namespace: bool,
    /// The image of this name
    #[arg(long)]
    kustomize_image: Vec<String>,
    /// The replicas of this workload
    #[arg(long)]
    kustomize_replica: Vec<String>,
    /// Skipping components that do not exist
    #[arg(long)]
    ignore_missing_components: bool,
    /// The plugin's variable of this name
    #[arg(long)]
    plugin_env: Vec<String>,
    /// The name by which other sources refer to this one
    #[arg(long = "ref")]
    reference: bool,
}

impl Unset {
    pub fn apply(&self, source: &mut Value) -> Result<()> {
        let fields = [
            (self.values_literal, "helm.values"),
            (self.values_literal, "helm.valuesObject"),
            (self.ignore_missing_value_files, "helm.ignoreMissingValueFiles"),
            (self.pass_credentials, "helm.passCredentials"),
            (self.nameprefix, "kustomize.namePrefix"),
            (self.namesuffix, "kustomize.nameSuffix"),
            (self.kustomize_version, "kustomize.version"),
            (self.kustomize_namespace, "kustomize.namespace"),
            (self.ignore_missing_components, "kustomize.ignoreMissingComponents"),
            (self.reference, "ref"),
        ];
        let lists = [
            (&self.parameter, "helm.parameters", "name"),
            (&self.values, "helm.valueFiles", ""),
            (&self.kustomize_replica, "kustomize.replicas", "name"),
            (&self.plugin_env, "plugin.env", "name"),
        ];
        let names_any = fields.iter().any(|it| it.0) || lists.iter().any(|it| !it.0.is_empty());
        ensure!(names_any || !self.kustomize_image.is_empty(), "say what to remove; --help lists the flags");
        fields.iter().filter(|(is_named, _)| *is_named).for_each(|(_, path)| source.unset(path));
        for (names, path, key) in lists {
            let is_named = |name: &String, known: &str| name == known || name.split('=').next() == Some(known);
            source.exclude(path, |item| names.iter().any(|name| is_named(name, item.text(key))));
        }
        let is_named = |item: &Value| self.kustomize_image.iter().any(|it| image_name(it) == image_name(item.text("")));
        source.exclude("kustomize.images", is_named);
        Ok(())
    }
}
