//! Renders the chart that is built in.

use anyhow::{Context, anyhow};
use headway_gotemplate::{Data, Options, Template};
use headway_model::yaml;
use serde_json::{Value, json};

/// Stands where Helm has its own name, in the label `app.kubernetes.io/managed-by`.
pub const MANAGER: &str = "headway-install";

macro_rules! embed {
    ($path:literal) => {
        ($path, include_str!(concat!("../../../../charts/headway/", $path)))
    };
}

pub const VALUES: &str = embed!("values.yaml").1;
pub const SCHEMA: &str = embed!("values.schema.json").1;
const HELPERS: &str = embed!("templates/_helpers.tpl").1;
/// In the order in which they are applied. The CRDs come from `model`.
const TEMPLATES: [(&str, &str); 4] = [
    embed!("templates/account.yaml"),
    embed!("templates/deployment.yaml"),
    embed!("templates/services.yaml"),
    embed!("templates/monitoring.yaml"),
];
const FILES: [(&str, &str); 2] = [embed!("monitoring/alerts.yaml"), embed!("monitoring/dashboard.json")];

pub fn render(namespace: &str, values: &Value) -> anyhow::Result<Vec<Value>> {
    let data = Data::new(&json!({
        "Values": values,
        "Files": FILES.into_iter().collect::<Value>(),
        "Release": {"Namespace": namespace, "Service": MANAGER},
        "Chart": {"AppVersion": env!("CARGO_PKG_VERSION")},
    }));
    let mut objects = Vec::new();
    for (name, text) in TEMPLATES {
        // Our data has no methods.
        let text = text.replace(".Files.Get ", "get .Files ");
        let template = Template::parse(name, &format!("{text}{HELPERS}"));
        let text = template.and_then(|template| template.render(&data, &Options::default()));
        let text = text.map_err(|error| anyhow!("cannot make the manifests from these values: {error}"))?;
        for document in yaml::documents(&text) {
            objects.push(document.with_context(|| format!("with these values, {name} is not YAML"))?.value);
        }
    }
    Ok(objects)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chart_has_our_version_and_our_crds() {
        let chart: Value = yaml::from_str(embed!("Chart.yaml").1).unwrap();
        assert_eq!([&chart["version"], &chart["appVersion"]], [env!("CARGO_PKG_VERSION"); 2]);
        let crds: Vec<_> = yaml::documents(embed!("files/crds.yaml").1).map(|it| it.unwrap().value).collect();
        let remedy = "run `cargo run -- crds > charts/headway/files/crds.yaml`";
        assert!(crds == headway_model::crds::definitions(), "the chart's CRDs are outdated; {remedy}");
    }
}
