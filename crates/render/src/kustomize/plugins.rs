//! The configs of generators, transformers and validators, which name files of their own.

use headway_model::yaml;
use serde_json::Value;

use super::Problem;
use super::fields::{self, IN_CONFIG};
use super::place::Place;
use super::walk::{Site, Walk};
use crate::fault::Fault;

impl Walk<'_> {
    /// Plain manifests name no files, and are not read. `dest` is where the file is laid out.
    pub fn resource_file(&mut self, file: &Place, dest: Vec<u8>, site: Site<'_>) -> Result<(), Fault> {
        let Some(folder) = site.configures else { return Ok(()) };
        let content = file.read()?.unwrap_or_default();
        let text = yaml::decode(&content).map_err(|error| Problem::Unreadable { file: file.show(), error })?;
        if let Some(text) = self.configs(&text, folder, &file.show(), site.rewritten_by)? {
            self.rewritten.insert(dest, text);
        }
        Ok(())
    }

    /// Returns the text with paths in place of its URLs, if it has any. The plugins run in `folder`.
    pub fn configs(
        &mut self,
        text: &str,
        folder: &Place,
        file: &str,
        rewritten_by: Option<(&str, &'static str)>,
    ) -> Result<Option<String>, Fault> {
        let site = Site { file, folder, configures: None, rewritten_by };
        let mut configs = parse(text).map_err(|error| Problem::Unreadable { file: file.to_owned(), error })?;
        let mut replaced = Vec::new();
        for config in &mut configs {
            let kind = fields::text(config, "kind");
            if config["apiVersion"] != "builtin" {
                return Err(Problem::ExternalPlugin { file: file.to_owned(), kind }.into());
            } else if kind == "HelmChartInflationGenerator" {
                self.chart_of_config(config, site)?;
            }
            replaced.extend(self.follow_fields(config, IN_CONFIG, site)?);
        }
        if replaced.is_empty() {
            return Ok(None);
        }
        // Kustomize reads these files by YAML 1.2, so writing them anew would turn a `yes` into `true`.
        replaced.sort_by_key(|(old, _)| std::cmp::Reverse(old.len()));
        let text = replaced.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
        match parse(&text) {
            Ok(reread) if reread == configs => Ok(Some(text)),
            _ => Err(Problem::TangledUrl(file.to_owned()).into()),
        }
    }
}

/// With lists flattened.
fn parse(text: &str) -> Result<Vec<Value>, yaml::Error> {
    fn flatten(mut value: Value, configs: &mut Vec<Value>) {
        let is_list = value["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
        match value.get_mut("items").filter(|_| is_list).map(Value::take).unwrap_or(value) {
            Value::Array(items) => items.into_iter().for_each(|item| flatten(item, configs)),
            Value::Object(fields) if !fields.is_empty() => configs.push(fields.into()),
            _ => {}
        }
    }
    let mut configs = Vec::new();
    for document in yaml::documents(text) {
        flatten(document?.value, &mut configs);
    }
    Ok(configs)
}
