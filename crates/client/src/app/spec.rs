//! The flags that set parts of an Application's spec.

use anyhow::{Context, Result, bail, ensure};
use clap::{Arg, ArgAction, ArgMatches};
use headway_model::{parse_duration, parse_go_bool, yaml};
use serde_json::{Value, json};

use super::WhichSource;
use crate::fields::Fields;
use crate::input::{self, pair};
use Shape::*;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Text,
    Number,
    Time,
    Switch,
    /// Replaces the list.
    List,
    /// `KEY=VALUE`, into a map.
    Map,
    /// `NAME=VALUE`, into a list by name: under this key, and with this field set to true unless it is empty.
    Named(&'static str, &'static str),
    Image,
    ValuesFile,
    Policy,
    SyncOption,
    RetryLimit,
    Unsupported,
}

/// Name, path, shape and help. A path that begins with `source.` is in the chosen source. They apply in this order.
#[rustfmt::skip]
const FLAGS: &[(&str, &str, Shape, &str)] = &[
    ("repo", "source.repoURL", Text, "The repository's URL"),
    ("path", "source.path", Text, "The folder in the repository"),
    ("revision", "source.targetRevision", Text, "The branch, tag, commit or chart version to follow"),
    ("tag-prefix", "source.tagPrefix", Text, "Match a version range only against tags that begin with this"),
    ("ref", "source.ref", Text, "The name by which other sources refer to this one"),
    ("project", "project", Text, "The project"),
    ("dest-server", "destination.server", Text, "The cluster's URL"),
    ("dest-name", "destination.name", Text, "The cluster's name"),
    ("dest-namespace", "destination.namespace", Text, "The namespace to deploy to"),
    ("sync-policy", "syncPolicy.automated", Policy, "`automated`, or `manual`"),
    ("auto-prune", "syncPolicy.automated.prune", Switch, "Let an automated sync delete resources"),
    ("self-heal", "syncPolicy.automated.selfHeal", Switch, "Undo changes that are made in the cluster"),
    ("allow-empty", "syncPolicy.automated.allowEmpty", Switch, "Let an automated sync delete every resource"),
    ("sync-option", "syncPolicy.syncOptions", SyncOption, "Add an option such as CreateNamespace=true; a leading `!` removes it"),
    ("sync-retry-limit", "syncPolicy.retry", RetryLimit, "How often to retry a failed sync"),
    ("sync-retry-backoff-duration", "syncPolicy.retry.backoff.duration", Time, "The first wait before a retry"),
    ("sync-retry-backoff-max-duration", "syncPolicy.retry.backoff.maxDuration", Time, "The longest wait before a retry"),
    ("sync-retry-backoff-factor", "syncPolicy.retry.backoff.factor", Number, "By how much each wait grows"),
    ("sync-retry-refresh", "syncPolicy.retry.refresh", Switch, "Retry with the newest revision"),
    ("revision-history-limit", "revisionHistoryLimit", Number, "How many syncs the history keeps"),
    ("helm-chart", "source.chart", Text, "The chart, in a Helm repository"),
    ("release-name", "source.helm.releaseName", Text, "Helm's release name"),
    ("values", "source.helm.valueFiles", List, "A values file in the repository"),
    ("values-literal-file", "source.helm.valuesObject", ValuesFile, "A local file or URL whose values go into the spec"),
    ("ignore-missing-value-files", "source.helm.ignoreMissingValueFiles", Switch, "Skip values files that do not exist"),
    ("helm-set", "source.helm.parameters", Named("value", ""), "A Helm value"),
    ("helm-set-string", "source.helm.parameters", Named("value", "forceString"), "A Helm value that stays a string"),
    ("parameter", "source.helm.parameters", Named("value", ""), "The same as --helm-set"),
    ("helm-set-file", "source.helm.fileParameters", Named("path", ""), "A Helm value from a file in the repository"),
    ("helm-version", "source.helm.version", Text, "The version of Helm"),
    ("helm-namespace", "source.helm.namespace", Text, "The namespace that Helm renders for"),
    ("helm-kube-version", "source.helm.kubeVersion", Text, "The Kubernetes version that Helm renders for"),
    ("helm-api-versions", "source.helm.apiVersions", List, "An API that Helm takes to exist"),
    ("helm-pass-credentials", "source.helm.passCredentials", Switch, "Send the repository's credentials to other hosts"),
    ("helm-skip-crds", "source.helm.skipCrds", Switch, "Leave out the chart's CRDs"),
    ("helm-skip-tests", "source.helm.skipTests", Switch, "Leave out the chart's tests"),
    ("helm-skip-schema-validation", "source.helm.skipSchemaValidation", Switch, "Do not check the values against the schema"),
    ("nameprefix", "source.kustomize.namePrefix", Text, "Kustomize's prefix for names"),
    ("namesuffix", "source.kustomize.nameSuffix", Text, "Kustomize's suffix for names"),
    ("kustomize-image", "source.kustomize.images", Image, "An image, as NAME:TAG or NAME=OTHER:TAG"),
    ("kustomize-replica", "source.kustomize.replicas", Named("count", ""), "The replicas of a workload"),
    ("kustomize-namespace", "source.kustomize.namespace", Text, "Kustomize's namespace"),
    ("kustomize-version", "source.kustomize.version", Text, "The version of Kustomize"),
    ("kustomize-kube-version", "source.kustomize.kubeVersion", Text, "The Kubernetes version that Kustomize renders for"),
    ("kustomize-api-versions", "source.kustomize.apiVersions", List, "An API that Kustomize takes to exist"),
    ("kustomize-common-label", "source.kustomize.commonLabels", Map, "A label for every resource"),
    ("kustomize-common-annotation", "source.kustomize.commonAnnotations", Map, "An annotation for every resource"),
    ("kustomize-force-common-label", "source.kustomize.forceCommonLabels", Switch, "Overwrite the kustomization's labels"),
    ("kustomize-force-common-annotation", "source.kustomize.forceCommonAnnotations", Switch, "Overwrite its annotations"),
    ("kustomize-label-without-selector", "source.kustomize.labelWithoutSelector", Switch, "Keep common labels out of selectors"),
    ("kustomize-label-include-templates", "source.kustomize.labelIncludeTemplates", Switch, "Still put them in templates"),
    ("ignore-missing-components", "source.kustomize.ignoreMissingComponents", Switch, "Skip components that do not exist"),
    ("directory-recurse", "source.directory.recurse", Switch, "Also read the folders below"),
    ("directory-include", "source.directory.include", Text, "Read only the files that match this glob"),
    ("directory-exclude", "source.directory.exclude", Text, "Skip the files that match this glob"),
    ("jsonnet-tla-str", "source.directory.jsonnet.tlas", Named("value", ""), "A top-level argument, as a string"),
    ("jsonnet-tla-code", "source.directory.jsonnet.tlas", Named("value", "code"), "A top-level argument, as code"),
    ("jsonnet-ext-var-str", "source.directory.jsonnet.extVars", Named("value", ""), "An external variable, as a string"),
    ("jsonnet-ext-var-code", "source.directory.jsonnet.extVars", Named("value", "code"), "An external variable, as code"),
    ("jsonnet-libs", "source.directory.jsonnet.libs", List, "A folder of libraries, from the repository's root"),
    ("config-management-plugin", "source.plugin.name", Text, "The plugin that renders the source"),
    ("plugin-env", "source.plugin.env", Named("value", ""), "A variable for the plugin"),
    ("env", "", Unsupported, ""),
    ("dry-source-repo", "", Unsupported, ""),
    ("dry-source-path", "", Unsupported, ""),
    ("dry-source-revision", "", Unsupported, ""),
    ("sync-source-branch", "", Unsupported, ""),
    ("sync-source-path", "", Unsupported, ""),
    ("hydrate-to-branch", "", Unsupported, ""),
];

/// Those of [`FLAGS`] that were given, with their values.
#[derive(Default)]
pub struct SpecFlags(Vec<(&'static str, &'static str, Shape, Vec<String>)>);

impl clap::Args for SpecFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(FLAGS.iter().map(|&(name, _, shape, help)| {
            let arg = Arg::new(name).long(name).short((name == "parameter").then_some('p'));
            let arg = arg.help(help).help_heading("Spec").action(ArgAction::Set).value_name("VALUE");
            match shape {
                Switch => arg.num_args(0..=1).require_equals(true).default_missing_value("true").value_name("BOOL"),
                Map | Named(..) => arg.action(ArgAction::Append).value_name("NAME=VALUE"),
                List | Image | SyncOption => arg.action(ArgAction::Append),
                _ => arg.allow_negative_numbers(true).hide(shape == Unsupported),
            }
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for SpecFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |&(name, path, shape, _): &(&'static str, &'static str, Shape, &str)| {
            Some((name, path, shape, matches.get_many::<String>(name)?.cloned().collect()))
        };
        Ok(Self(FLAGS.iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

impl SpecFlags {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|(name, ..)| *name == flag)
    }

    pub async fn apply(&self, spec: &mut Value, which: &WhichSource, source_name: Option<&str>) -> Result<()> {
        for (name, path, shape, values) in &self.0 {
            let (object, path) = match path.strip_prefix("source.") {
                Some(path) => (which.of(spec, source_name)?, path),
                None => (&mut *spec, *path),
            };
            if matches!(shape, List | Map) {
                object.unset(path);
            }
            for value in values {
                shape.write(object, path, value).await.with_context(|| format!("cannot use --{name}"))?;
            }
        }
        // A destination may not have both.
        match (self.has("dest-server"), self.has("dest-name")) {
            (true, false) if !spec.text("destination.server").is_empty() => spec.unset("destination.name"),
            (false, true) if !spec.text("destination.name").is_empty() => spec.unset("destination.server"),
            _ => {}
        }
        Ok(())
    }
}

pub fn image_name(image: &str) -> &str {
    let name = image.split(['=', '@']).next().unwrap_or(image);
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name)
}

impl Shape {
    async fn write(self, object: &mut Value, path: &str, value: &str) -> Result<()> {
        let number = |text: &str| text.parse::<i64>().ok().with_context(|| format!("{text} is not a whole number"));
        match self {
            Text if value.is_empty() => object.unset(path),
            Text => object.set(path, value),
            Number => object.set(path, number(value)?),
            Time => object.set(path, parse_duration(value).map(|_| value).context("write a duration such as 30s")?),
            Switch => {
                let is_on = parse_go_bool(value).context("write true or false")?;
                // These settings must not be what turns automated sync on.
                if path.starts_with("syncPolicy.automated.") && !object.has("syncPolicy.automated") {
                    if is_on {
                        note!(
                            "warning: `{path}` has no effect until automated sync is on; add --sync-policy automated"
                        );
                        object.set("syncPolicy.automated.enabled", false);
                        object.set(path, true);
                    }
                } else if is_on {
                    object.set(path, true);
                } else {
                    object.unset(path);
                }
            }
            List => object.put(path, value, |_| false),
            Map => {
                let (key, value) = pair(value)?;
                object.at_mut(path)[key] = value.into();
            }
            Named(key, mark) => {
                let (name, value) = pair(value)?;
                let mut item =
                    json!({"name": name, key: if key == "count" { json!(number(&value)?) } else { json!(value) }});
                item.set_some(mark, (!mark.is_empty()).then_some(true));
                object.put(path, item, |known| known.text("name") == name);
            }
            Image => object.put(path, value, |known| image_name(known.text("")) == image_name(value)),
            ValuesFile => {
                let values: Value = yaml::from_str(&yaml::decode(&input::file_or_url(value).await?)?)?;
                ensure!(values.is_object(), "{value} is not a map of values");
                object.set(path, values);
                object.unset("helm.values");
            }
            Policy => match value {
                "manual" | "none" => object.unset(path),
                // As with `argocd`, pruning is on afterwards only if the same command asks for it.
                "automated" | "automatic" | "auto" => object.set(path, json!({})),
                _ => bail!("write automated or manual"),
            },
            SyncOption => match value.strip_prefix('!') {
                Some(option) => drop(object.exclude(path, |known| known == option)),
                None => object.put(path, value, |known| known.text("").split('=').next() == value.split('=').next()),
            },
            RetryLimit => match number(value)? {
                0 => object.unset(path),
                limit => object.at_mut(path).set("limit", limit),
            },
            Unsupported => bail!("Headway has no source hydrator and no environments; use --repo and --path"),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use clap::{Args, FromArgMatches};

    use super::*;

    async fn applied(mut spec: Value, line: &str) -> Result<Value> {
        let command = SpecFlags::augment_args(clap::Command::new("set").no_binary_name(true));
        let flags = SpecFlags::from_arg_matches(&command.get_matches_from(line.split(' ')))?;
        flags.apply(&mut spec, &WhichSource { source_position: None }, None).await.and(Ok(spec))
    }

    #[tokio::test]
    async fn a_flag_replaces_the_entry_of_its_name() {
        let spec = json!({"source": {
            "helm": {"parameters": [{"name": "a", "value": "1"}, {"name": "b", "value": "1"}]},
            "kustomize": {"images": ["host:5000/web:1", "host:5000/db:1"]},
        }});
        let spec = applied(spec, "--helm-set-string a=x=y --kustomize-image host:5000/web@sha256:1").await.unwrap();
        let parameters = json!([{"name": "a", "value": "x=y", "forceString": true}, {"name": "b", "value": "1"}]);
        assert_eq!(*spec.at("source.helm.parameters"), parameters);
        assert_eq!(spec.texts("source.kustomize.images"), ["host:5000/web@sha256:1", "host:5000/db:1"]);
    }

    #[tokio::test]
    async fn only_the_policy_turns_automated_sync_on() {
        let prepared = applied(json!({}), "--auto-prune").await.unwrap();
        assert_eq!(*prepared.at("syncPolicy.automated"), json!({"enabled": false, "prune": true}));
        assert_eq!(*applied(prepared, "--sync-policy auto").await.unwrap().at("syncPolicy.automated"), json!({}));
        assert_eq!(applied(json!({}), "--auto-prune=false").await.unwrap(), json!({}));
        let spec = applied(json!({}), "--auto-prune --sync-policy auto").await.unwrap();
        assert_eq!(spec, json!({"syncPolicy": {"automated": {"prune": true}}}));
    }

    #[tokio::test]
    async fn of_several_sources_none_is_guessed() {
        let spec = json!({"sources": [{}, {}]});
        assert!(applied(spec.clone(), "--revision v2").await.is_err());
        assert_eq!(applied(spec, "--project team").await.unwrap()["project"], "team");
    }
}
