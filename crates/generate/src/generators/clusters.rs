//! The generators that give clusters: by the labels of their Secrets, or by another resource's decision.

use std::collections::BTreeMap;

use headway_gotemplate::normalize;
use headway_model::application_set::{ClusterDecisionGenerator, ClusterGenerator};
use headway_model::cluster::RegisteredCluster;
use serde_json::{Map, Value, json};

use super::{Outcome, Walk, failed};
use crate::inputs::Service;
use crate::parameters::Parameters;

impl Walk<'_> {
    pub(super) fn clusters(&mut self, field: &str, generator: &ClusterGenerator) -> Outcome {
        let selector = generator.selector.clone().unwrap_or_default();
        selector.check().map_err(|invalid| failed(&format!("{field}.selector"), invalid))?;
        let selected = self.given.clusters.iter().filter(|cluster| selector.matches(&cluster.labels));
        let by_name: BTreeMap<_, _> = selected.map(|cluster| (&cluster.name, cluster)).collect();

        let mut all = Vec::new();
        for cluster in by_name.into_values() {
            let parameters = with_metadata(identity(cluster), cluster, self.templater.is_go());
            self.emit(field, &mut all, parameters, &generator.values)?;
        }
        if let Some(local) = self.implicit_cluster().filter(|_| selector.is_empty()) {
            self.emit(field, &mut all, identity(&local), &generator.values)?;
        }
        if generator.flat_list != Some(true) {
            return Ok(all);
        }
        let mut flat = Parameters::new("all clusters", Map::new());
        flat.set("clusters", all.into_iter().map(|cluster| cluster.values).collect::<Value>());
        flat.string_maps = vec![
            &["clusters", "*", "metadata", "labels"],
            &["clusters", "*", "metadata", "annotations"],
            &["clusters", "*", "values"],
        ];
        Ok(vec![flat])
    }

    pub(super) fn decisions(&mut self, field: &str, generator: &ClusterDecisionGenerator) -> Outcome {
        let (local, mut all) = (self.implicit_cluster(), Vec::new());
        for decision in self.ask(field, Service::Decisions, generator)?.iter() {
            let name = decision.get("cluster").and_then(Value::as_str).unwrap_or_default();
            let Some(cluster) = self.given.clusters.iter().chain(&local).find(|cluster| cluster.name == name) else {
                self.warnings.insert(format!("{field}: the cluster {name:?} is not registered; add a Secret for it"));
                continue;
            };
            let mut parameters = Parameters::new(format!("the cluster {name}"), Map::new());
            parameters.set("name", name);
            parameters.set("server", cluster.server.as_str());
            parameters.values.extend(decision.get("fields").and_then(Value::as_object).cloned().unwrap_or_default());
            // This is the one generator whose `values` are no templates.
            let values = generator.values.iter().flatten().map(|(key, value)| (key.clone(), value.as_str().into()));
            parameters.set_values(values.collect(), self.templater.is_go());
            self.emit(field, &mut all, parameters, &None)?;
        }
        Ok(all)
    }

    /// The cluster that Headway runs in, unless a Secret describes it.
    fn implicit_cluster(&self) -> Option<RegisteredCluster> {
        (!self.given.clusters.iter().any(RegisteredCluster::is_local)).then(RegisteredCluster::local)
    }
}

fn identity(cluster: &RegisteredCluster) -> Parameters {
    let mut parameters = Parameters::new(format!("the cluster {}", cluster.name), Map::new());
    parameters.set("name", cluster.name.as_str());
    parameters.set("nameNormalized", normalize(&cluster.name));
    parameters.set("server", cluster.server.as_str());
    parameters.set("project", cluster.project.as_str());
    parameters
}

fn with_metadata(mut parameters: Parameters, cluster: &RegisteredCluster, go_template: bool) -> Parameters {
    if go_template {
        parameters.set("metadata", json!({"labels": cluster.labels, "annotations": cluster.annotations}));
        parameters.string_maps = vec![&["metadata", "labels"], &["metadata", "annotations"]];
    } else {
        for (group, entries) in [("labels", &cluster.labels), ("annotations", &cluster.annotations)] {
            entries.iter().for_each(|(key, value)| parameters.set(format!("metadata.{group}.{key}"), value.as_str()));
        }
    }
    parameters
}
