//! How a project is printed.

use serde_json::Value;

use crate::fields::Fields;

pub const HEADER: &str = "NAME,DESCRIPTION,DESTINATIONS,SOURCES,CLUSTER-RESOURCE-WHITELIST,\
    NAMESPACE-RESOURCE-BLACKLIST,SIGNATURE-KEYS,ORPHANED-RESOURCES,DESTINATION-SERVICE-ACCOUNTS";

/// For each item of a list, these fields.
fn entries(object: &Value, path: &str, keys: &[&str], separator: &str) -> Vec<String> {
    let part = |item: &Value, key: &str| match item.text(key) {
        "" if key == "server" => item.text("name").to_owned(),
        text => text.to_owned(),
    };
    let entry = |item| keys.iter().map(|key| part(item, key)).collect::<Vec<_>>().join(separator);
    object.list(path).iter().map(entry).collect()
}

fn orphans(spec: &Value) -> String {
    let warn = spec.flag("orphanedResources.warn");
    match spec.list("orphanedResources.ignore").len() {
        _ if !spec.has("orphanedResources") => "disabled".to_owned(),
        0 => format!("enabled (warn={warn})"),
        count => format!("enabled (warn={warn}, ignored {count})"),
    }
}

pub fn row(project: &Value) -> Vec<String> {
    let spec = &project["spec"];
    let brief = |path, keys: &[&str], separator, plural| match &entries(spec, path, keys, separator)[..] {
        [] => "<none>".to_owned(),
        [only] => only.clone(),
        all => format!("{} {plural}", all.len()),
    };
    row![
        project.text("metadata.name"),
        spec.text("description"),
        brief("destinations", &["server", "namespace"], ",", "destinations"),
        brief("sourceRepos", &[""], "", "repos"),
        brief("clusterResourceWhitelist", &["group", "kind"], "/", "resources"),
        brief("namespaceResourceBlacklist", &["group", "kind"], "/", "resources"),
        brief("signatureKeys", &["keyID"], "", "key(s)"),
        orphans(spec),
        brief(
            "destinationServiceAccounts",
            &["server", "namespace", "defaultServiceAccount"],
            ",",
            "destinationServiceAccounts"
        ),
    ]
}

pub fn describe(detailed: &Value) {
    let spec = detailed.at("project.spec");
    for (label, lines) in [
        ("Name:", row![detailed.text("project.metadata.name")]),
        ("Description:", row![spec.text("description")]),
        ("Destinations:", entries(spec, "destinations", &["server", "namespace"], ",")),
        ("Repositories:", entries(spec, "sourceRepos", &[""], "")),
        ("Source Namespaces:", entries(spec, "sourceNamespaces", &[""], "")),
        ("Scoped Repositories:", entries(detailed, "repositories", &["repo"], "")),
        ("Allowed Cluster Resources:", entries(spec, "clusterResourceWhitelist", &["group", "kind"], "/")),
        ("Scoped Clusters:", entries(detailed, "clusters", &["server"], "")),
        ("Denied Namespaced Resources:", entries(spec, "namespaceResourceBlacklist", &["group", "kind"], "/")),
        ("Signature keys:", entries(spec, "signatureKeys", &["keyID"], "")),
        ("Orphaned Resources:", row![orphans(spec)]),
    ] {
        say!("{label:<29}{}", if lines.is_empty() { "<none>".to_owned() } else { lines.join(&format!("\n{:29}", "")) });
    }
}
