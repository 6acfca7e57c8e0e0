//! Where an Application's manifests come from, and how they are rendered.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

lossless_structs! {
    /// A repository, a revision and the way to turn it into manifests.
    pub struct Source {
        /// A Git repository, a chart repository or an OCI registry.
        #[serde(rename = "repoURL")]
        pub repo_url: String,
        /// A folder of the repository.
        pub path: Option<String>,
        /// A branch, tag, commit or version range. The default is HEAD.
        pub target_revision: Option<String>,
        /// Only tags with this prefix count for a version range.
        pub tag_prefix: Option<String>,
        /// A chart of a chart repository.
        pub chart: Option<String>,
        /// The name by which other sources read this one's files, as `$name/path`.
        pub r#ref: Option<String>,
        /// A name to show.
        pub name: Option<String>,
        pub directory: Option<Box<DirectoryOptions>>,
        pub helm: Option<Box<HelmOptions>>,
        pub kustomize: Option<Box<KustomizeOptions>>,
        pub plugin: Option<Box<PluginOptions>>,
    }

    /// Which files of a folder of plain manifests are read.
    pub struct DirectoryOptions {
        /// Also read subfolders.
        pub recurse: Option<bool>,
        /// Read only the files that match this glob.
        pub include: Option<String>,
        /// Skip the files that match this glob.
        pub exclude: Option<String>,
        pub jsonnet: Option<JsonnetOptions>,
    }

    pub struct JsonnetOptions {
        pub ext_vars: Option<Vec<JsonnetVariable>>,
        /// Top-level arguments.
        pub tlas: Option<Vec<JsonnetVariable>>,
        /// More folders to import from, relative to the root of the repository.
        pub libs: Option<Vec<String>>,
    }

    pub struct JsonnetVariable {
        pub name: String,
        pub value: String,
        /// The value is Jsonnet code, not a string.
        pub code: Option<bool>,
    }

    /// The arguments of `helm template`.
    pub struct HelmOptions {
        pub release_name: Option<String>,
        pub namespace: Option<String>,
        pub value_files: Option<Vec<String>>,
        pub ignore_missing_value_files: Option<bool>,
        /// Values as YAML text.
        pub values: Option<String>,
        /// Values as an object. It replaces `values`.
        pub values_object: Option<serde_json::Map<String, serde_json::Value>>,
        pub parameters: Option<Vec<HelmParameter>>,
        pub file_parameters: Option<Vec<HelmFileParameter>>,
        pub kube_version: Option<String>,
        pub api_versions: Option<Vec<String>>,
        pub pass_credentials: Option<bool>,
        pub skip_crds: Option<bool>,
        pub skip_tests: Option<bool>,
        pub skip_schema_validation: Option<bool>,
        pub version: Option<String>,
    }

    pub struct HelmParameter {
        pub name: Option<String>,
        pub value: Option<String>,
        pub force_string: Option<bool>,
    }

    pub struct HelmFileParameter {
        pub name: Option<String>,
        pub path: Option<String>,
    }

    /// Edits made to the kustomization before it is built.
    pub struct KustomizeOptions {
        pub name_prefix: Option<String>,
        pub name_suffix: Option<String>,
        pub namespace: Option<String>,
        pub images: Option<Vec<String>>,
        pub replicas: Option<Vec<KustomizeReplicas>>,
        pub patches: Option<Vec<KustomizePatch>>,
        pub components: Option<Vec<String>>,
        pub ignore_missing_components: Option<bool>,
        pub common_labels: Option<BTreeMap<String, String>>,
        pub force_common_labels: Option<bool>,
        pub label_without_selector: Option<bool>,
        pub label_include_templates: Option<bool>,
        pub common_annotations: Option<BTreeMap<String, String>>,
        pub force_common_annotations: Option<bool>,
        pub common_annotations_envsubst: Option<bool>,
        pub kube_version: Option<String>,
        pub api_versions: Option<Vec<String>>,
        pub version: Option<String>,
    }

    pub struct KustomizeReplicas {
        pub name: String,
        /// A number, or a string that holds one.
        pub count: Option<IntOrString>,
    }

    pub struct KustomizePatch {
        pub path: Option<String>,
        pub patch: Option<String>,
        pub target: Option<KustomizeTarget>,
        pub options: Option<BTreeMap<String, bool>>,
    }

    pub struct KustomizeTarget {
        pub group: Option<String>,
        pub version: Option<String>,
        pub kind: Option<String>,
        pub name: Option<String>,
        pub namespace: Option<String>,
        pub label_selector: Option<String>,
        pub annotation_selector: Option<String>,
    }

    /// A config management plugin and what is passed to it.
    pub struct PluginOptions {
        pub name: Option<String>,
        pub env: Option<Vec<NameValue>>,
        pub parameters: Option<Vec<PluginParameter>>,
    }

    pub struct PluginParameter {
        pub name: Option<String>,
        pub string: Option<String>,
        pub array: Option<Vec<String>>,
        pub map: Option<BTreeMap<String, String>>,
    }

    pub struct NameValue {
        pub name: String,
        pub value: String,
    }
}

lossless_enums! {
    /// The tool that renders a source.
    pub enum SourceType {
        Directory,
        Helm,
        Kustomize,
        Plugin,
    }
}

impl Source {
    pub fn path(&self) -> &str {
        self.path.as_deref().unwrap_or_default()
    }

    /// Whether it is neither a chart in a repository nor an OCI artifact.
    pub fn is_git(&self) -> bool {
        self.chart.as_deref().unwrap_or_default().is_empty() && !self.repo_url.trim_start().starts_with("oci://")
    }

    pub fn target_revision(&self) -> &str {
        self.target_revision.as_deref().unwrap_or_default()
    }
}
