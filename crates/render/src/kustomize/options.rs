//! `kustomize.buildOptions`.

use headway_model::parse_go_bool;

use super::Problem;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct BuildOptions {
    /// For every build.
    pub arguments: Vec<String>,
    /// Only for a build that inflates a chart.
    pub helm_arguments: Vec<String>,
    pub enables_helm: bool,
    pub names_another_helm: bool,
    /// A kustomization may read files outside its own folder.
    pub is_unrestricted: bool,
}

enum Use {
    Always,
    WithCharts,
    /// It concerns only external plugins, and a kustomization that has one is refused in so many words.
    Never,
}

impl BuildOptions {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let mut options = Self::default();
        let mut words = text.split_whitespace();
        while let Some(word) = words.next() {
            let (flag, attached) = word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
            // Kustomize 3 wrote some of them with underscores.
            let name = flag.replace('_', "-");
            let (usage, takes_value) = describe(&name).ok_or_else(|| Problem::BuildOption(flag.to_owned()))?;
            let value = match attached {
                None if takes_value => Some(words.next().ok_or_else(|| Problem::BuildOptionValue(flag.to_owned()))?),
                attached => attached,
            };
            match name.as_str() {
                "--enable-helm" => options.enables_helm = value.is_none_or(|value| parse_go_bool(value) != Some(false)),
                "--load-restrictor" => options.is_unrestricted = matches!(value, Some("LoadRestrictionsNone" | "none")),
                "--helm-command" => options.names_another_helm = value != Some("helm"),
                _ => {}
            }
            let argument = value.map_or_else(|| flag.to_owned(), |value| format!("{flag}={value}"));
            match usage {
                Use::Always => options.arguments.push(argument),
                Use::WithCharts => options.helm_arguments.push(argument),
                Use::Never => {}
            }
        }
        Ok(options)
    }
}

/// When a flag is passed on, and whether it takes a value.
fn describe(flag: &str) -> Option<(Use, bool)> {
    Some(match flag {
        "--load-restrictor" | "--reorder" => (Use::Always, true),
        "--enable-managedby-label" | "--enable-kyaml" | "--allow-id-changes" | "--stack-trace" => (Use::Always, false),
        "--helm-kube-version" | "--helm-api-versions" | "--helm-command" => (Use::WithCharts, true),
        "--enable-helm" | "--helm-debug" => (Use::WithCharts, false),
        "--network-name" | "--mount" | "--env" | "-e" => (Use::Never, true),
        "--enable-alpha-plugins" | "--enable-exec" | "--enable-star" | "--network" | "--as-current-user" => {
            (Use::Never, false)
        }
        _ => return None,
    })
}
