//! The generators that need no Git hosting provider, and those that combine others.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{LabelSelector, PullRequestGenerator, ScmProviderGenerator, TemplateOverride};

lossless_structs! {
    /// One source of parameters.
    pub struct Generator {
        pub list: Option<Box<ListGenerator>>,
        pub clusters: Option<Box<ClusterGenerator>>,
        pub git: Option<Box<GitGenerator>>,
        pub scm_provider: Option<Box<ScmProviderGenerator>>,
        pub pull_request: Option<Box<PullRequestGenerator>>,
        pub cluster_decision_resource: Option<Box<ClusterDecisionGenerator>>,
        pub plugin: Option<Box<PluginGenerator>>,
        pub matrix: Option<Box<MatrixGenerator>>,
        pub merge: Option<Box<MergeGenerator>>,
        /// Keeps only the sets of parameters that match.
        pub selector: Option<LabelSelector>,
    }

    /// A generator inside a matrix or a merge.
    pub struct NestedGenerator {
        pub list: Option<Box<ListGenerator>>,
        pub clusters: Option<Box<ClusterGenerator>>,
        pub git: Option<Box<GitGenerator>>,
        pub scm_provider: Option<Box<ScmProviderGenerator>>,
        pub pull_request: Option<Box<PullRequestGenerator>>,
        pub cluster_decision_resource: Option<Box<ClusterDecisionGenerator>>,
        pub plugin: Option<Box<PluginGenerator>>,
        /// A matrix generator. The API server does not check it.
        pub matrix: Option<Value>,
        /// A merge generator. The API server does not check it.
        pub merge: Option<Value>,
        /// Keeps only the sets of parameters that match.
        pub selector: Option<LabelSelector>,
    }

    /// Gives each element as it is written.
    pub struct ListGenerator {
        pub elements: Option<Vec<Value>>,
        /// More elements, as a YAML list.
        pub elements_yaml: Option<String>,
        pub template: Option<TemplateOverride>,
    }

    /// Gives each registered cluster.
    pub struct ClusterGenerator {
        /// Matches the labels of the clusters' Secrets.
        pub selector: Option<LabelSelector>,
        /// Give one set of parameters, with all the clusters in a list.
        pub flat_list: Option<bool>,
        /// More parameters, under `values`.
        pub values: Option<BTreeMap<String, String>>,
        pub template: Option<TemplateOverride>,
    }

    /// Gives the folders of a Git repository, or the content of its files.
    pub struct GitGenerator {
        #[serde(rename = "repoURL")]
        pub repo_url: String,
        /// A branch, tag or commit.
        pub revision: String,
        pub directories: Option<Vec<PathPattern>>,
        /// JSON or YAML files, each with an object or a list of objects.
        pub files: Option<Vec<PathPattern>>,
        /// Puts the `path` parameters under this name.
        pub path_param_prefix: Option<String>,
        /// How often to look again.
        pub requeue_after_seconds: Option<i64>,
        /// More parameters, under `values`.
        pub values: Option<BTreeMap<String, String>>,
        pub template: Option<TemplateOverride>,
    }

    pub struct PathPattern {
        /// A glob.
        pub path: String,
        /// Leave out what matches.
        pub exclude: Option<bool>,
    }

    /// Gives the clusters that the status of another resource lists.
    pub struct ClusterDecisionGenerator {
        /// The ConfigMap that names the kind of the resource, and the keys of its status.
        pub config_map_ref: String,
        /// The resource, unless `labelSelector` finds it.
        pub name: Option<String>,
        pub label_selector: Option<LabelSelector>,
        /// How often to look again.
        pub requeue_after_seconds: Option<i64>,
        /// More parameters, under `values`.
        pub values: Option<BTreeMap<String, String>>,
        pub template: Option<TemplateOverride>,
    }

    /// Gives what an HTTP service answers.
    pub struct PluginGenerator {
        pub config_map_ref: PluginConfigMap,
        pub input: Option<PluginInput>,
        /// How often to ask again.
        pub requeue_after_seconds: Option<i64>,
        /// More parameters, under `values`.
        pub values: Option<BTreeMap<String, String>>,
        pub template: Option<TemplateOverride>,
    }

    /// The ConfigMap with the address and the token of the service.
    pub struct PluginConfigMap {
        pub name: String,
    }

    /// What is sent to the service.
    pub struct PluginInput {
        pub parameters: Option<BTreeMap<String, Value>>,
    }

    /// Gives every combination of the parameters of two generators.
    #[schemars(extend("required" = ["generators"]))]
    pub struct MatrixGenerator {
        /// The second may use the parameters of the first.
        pub generators: Option<Vec<NestedGenerator>>,
        pub template: Option<TemplateOverride>,
    }

    /// Gives the parameters of the first generator, overridden by those of the others that match.
    #[schemars(extend("required" = ["generators", "mergeKeys"]))]
    pub struct MergeGenerator {
        pub generators: Option<Vec<NestedGenerator>>,
        /// The parameters that must be equal for two sets to match.
        pub merge_keys: Option<Vec<String>>,
        pub template: Option<TemplateOverride>,
    }
}

/// The `matrix` or `merge` of a nested generator does not have the shape of one.
#[derive(Debug, thiserror::Error)]
#[error("the nested {field} generator is malformed: {cause}; write it like a top-level one")]
pub struct InvalidNestedGenerator {
    field: &'static str,
    cause: serde_json::Error,
}

impl NestedGenerator {
    /// Reads the parts that the API server stores unchecked, so that one function can walk every level.
    pub fn to_generator(&self) -> Result<Generator, InvalidNestedGenerator> {
        let Self {
            list,
            clusters,
            git,
            scm_provider,
            pull_request,
            cluster_decision_resource,
            plugin,
            matrix,
            merge,
            selector,
            unknown,
        } = self.clone();
        let (matrix, merge) = (typed("matrix", matrix)?, typed("merge", merge)?);
        Ok(Generator {
            list,
            clusters,
            git,
            scm_provider,
            pull_request,
            cluster_decision_resource,
            plugin,
            matrix,
            merge,
            selector,
            unknown,
        })
    }
}

fn typed<T: DeserializeOwned>(field: &'static str, value: Option<Value>) -> Result<Option<T>, InvalidNestedGenerator> {
    value.map(T::deserialize).transpose().map_err(|cause| InvalidNestedGenerator { field, cause })
}
