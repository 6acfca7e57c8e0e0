//! The list generator.

use headway_model::application_set::ListGenerator;
use headway_model::yaml;
use serde_json::{Map, Value};

use super::{Outcome, Walk, failed};
use crate::parameters::{Parameters, objects};

impl Walk<'_> {
    pub(super) fn list(&mut self, field: &str, list: &ListGenerator) -> Outcome {
        let written = objects(list.elements.clone().unwrap_or_default());
        let mut elements = written.map_err(|cause| failed(&format!("{field}.elements"), cause))?;
        if !self.templater.is_go() {
            for (index, element) in elements.iter_mut().enumerate() {
                make_plain(element).map_err(|cause| failed(&format!("{field}.elements[{index}]"), cause))?;
            }
        }
        let more = match yaml::from_str(list.elements_yaml.as_deref().unwrap_or_default()) {
            Ok(Value::Null) => Ok(Vec::new()),
            Ok(Value::Array(items)) => objects(items),
            Ok(_) => Err("it is not a YAML list; where a parameter gives it, pass that through `toJson`".to_owned()),
            Err(error) => Err(error.to_string()),
        };
        elements.extend(more.map_err(|cause| failed(&format!("{field}.elementsYaml"), cause))?);

        let mut all = Vec::new();
        for (number, element) in (1..).zip(elements) {
            self.emit(field, &mut all, Parameters::new(format!("element {number}"), element), &None)?;
        }
        Ok(all)
    }
}

/// The plain mode has only strings, and spells those under `values` as `values.key`.
fn make_plain(element: &mut Map<String, Value>) -> Result<(), String> {
    match element.remove("values") {
        Some(Value::Object(values)) => {
            element.extend(values.into_iter().map(|(key, it)| (format!("values.{key}"), it)))
        }
        Some(_) => return Err("`values` is not an object; rename it, or set `goTemplate: true`".to_owned()),
        None => {}
    }
    match element.iter().find(|(_, value)| !value.is_string()) {
        Some((key, _)) => Err(format!("`{key}` is not a string; put it in quotes, or set `goTemplate: true`")),
        None => Ok(()),
    }
}
