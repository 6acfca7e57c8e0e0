//! The generators that combine others: matrix and merge.

use std::collections::HashMap;

use headway_model::application_set::{MatrixGenerator, MergeGenerator, NestedGenerator};
use serde_json::{Map, Value, json};

use super::{Kind, Outcome, Setback, Walk, failed, gather, select};
use crate::parameters::{Parameters, go_text};

/// As in Argo CD, whose CRD has no room for more.
const MAX_DEPTH: usize = 2;

impl Walk<'_> {
    pub(super) fn matrix(&mut self, field: &str, matrix: &MatrixGenerator) -> Outcome {
        let children = matrix.generators.as_deref().unwrap_or_default();
        let [first, second] = children else {
            let count = children.len();
            return Err(failed(field, format!("a matrix takes two generators, not {count}; nest one to combine more")));
        };
        let (place, mut all) = (format!("{field}.generators[1]"), Vec::new());
        // Most second generators use no parameter of the first, and need to run only once.
        let mut latest: Option<(NestedGenerator, Vec<Parameters>)> = None;
        let rows = self.child(&format!("{field}.generators[0]"), first)?;
        gather(rows.iter().map(|row| {
            let for_row = |setback| match setback {
                Setback::Failed(cause) => Setback::Failed(format!("{cause} (with {})", row.origin)),
                pending => pending,
            };
            let filled = self.fill_in(&place, second, row).map_err(for_row)?;
            let columns = match latest.take() {
                Some((known, columns)) if known == filled => columns,
                _ => self.child(&place, &filled).map_err(for_row)?,
            };
            for column in &columns {
                let pair = pair(row, column, self.templater.is_go()).map_err(|cause| failed(field, cause))?;
                self.emit(field, &mut all, pair, &None)?;
            }
            latest = Some((filled, columns));
            Ok(())
        }))?;
        Ok(all)
    }

    pub(super) fn merge(&mut self, field: &str, merge: &MergeGenerator) -> Outcome {
        let (children, keys) = (merge.generators.as_deref().unwrap_or_default(), merge.merge_keys.as_deref());
        if children.len() < 2 {
            return Err(failed(field, "a merge takes two or more generators; add one, or use the only one by itself"));
        }
        let keys = keys.filter(|keys| !keys.is_empty());
        let keys = keys.ok_or_else(|| failed(field, "`mergeKeys` is empty; name the parameters to match by"))?;
        let place = |index| format!("{field}.generators[{index}]");
        let results = gather(children.iter().enumerate().map(|(index, child)| self.child(&place(index), child)))?;

        let mut results = results.into_iter().enumerate();
        let mut rows = results.next().map(|(_, rows)| rows).unwrap_or_default();
        let positions = index_by(keys, &rows).map_err(|cause| failed(&place(0), cause))?;
        for (index, overrides) in results {
            for (key, position) in index_by(keys, &overrides).map_err(|cause| failed(&place(index), cause))? {
                let row = positions.get(&key).and_then(|position| rows.get_mut(*position));
                match row.zip(overrides.get(position)) {
                    Some((row, other)) if self.templater.is_go() => row.override_with(other),
                    Some((row, other)) => row.values.extend(other.values.clone()),
                    None => {}
                }
            }
        }
        Ok(rows)
    }

    fn child(&mut self, place: &str, child: &NestedGenerator) -> Outcome {
        if self.depth >= MAX_DEPTH {
            return Err(failed(place, "matrix and merge generators nest only once; flatten them, or split the set"));
        }
        let entry = child.to_generator().map_err(|invalid| failed(place, invalid))?;
        let kinds = Kind::all_in(place, &entry)?;
        let [(field, kind, template)] = kinds.as_slice() else {
            return Err(failed(place, "it names several generators; give each an entry of its own"));
        };
        if template.is_some_and(|template| !is_blank(&json!(template))) {
            self.warnings.insert(format!("{field}.template: only that of a top-level generator counts; move it there"));
        }
        self.depth += 1;
        let all = self.run(field, *kind);
        self.depth -= 1;
        select(place, entry.selector.as_ref(), all?)
    }

    /// The second generator of a matrix, with the parameters of the first filled in.
    fn fill_in(&mut self, place: &str, child: &NestedGenerator, row: &Parameters) -> Outcome<NestedGenerator> {
        let Value::Object(mut entry) = json!(child) else { return Ok(child.clone()) };
        if row.values.is_empty() {
            return Ok(child.clone());
        }
        let scope = self.templater.with(row, self.now);
        for (kind, generator) in entry.iter_mut().filter(|(kind, _)| *kind != "selector") {
            for (name, value) in generator.as_object_mut().into_iter().flatten() {
                let field = format!("{place}.{kind}.{name}");
                match (name.as_str(), &mut *value) {
                    ("template", _) => {}
                    // These may be meant for the generator's own parameters, which come later.
                    ("values", Value::Object(values)) => {
                        for (key, text) in values {
                            let filled = scope.fill_if_possible(&format!("{field}.{key}"), &go_text(text));
                            *text = filled.map_err(Setback::Failed)?.into();
                        }
                    }
                    _ => *value = scope.fill_all(&field, value, &mut self.budget).map_err(Setback::Failed)?,
                }
            }
        }
        serde_json::from_value(entry.into()).map_err(|error| failed(place, error))
    }
}

/// Where both have a parameter, the first wins. The plain mode has them agree instead.
fn pair(first: &Parameters, second: &Parameters, go_template: bool) -> Result<Parameters, String> {
    let origin = format!("{} with {}", first.origin, second.origin);
    if go_template {
        let mut pair = Parameters { origin, ..second.clone() };
        pair.override_with(first);
        return Ok(pair);
    }
    let mut values = Map::new();
    for (key, value) in first.values.iter().chain(&second.values) {
        let text = Value::from(go_text(value));
        if values.insert(key.clone(), text.clone()).is_some_and(|other| other != text) {
            return Err(format!(
                "both generators give `{key}`, with different values for {origin}; \
                 rename one, or set `pathParamPrefix` on a Git generator"
            ));
        }
    }
    Ok(Parameters::new(origin, values))
}

/// The position of each row, by the values of its merge keys.
fn index_by(keys: &[String], rows: &[Parameters]) -> Result<HashMap<String, usize>, String> {
    let mut positions = HashMap::new();
    for (position, row) in rows.iter().enumerate() {
        let key: Map<_, _> = keys.iter().map(|key| (key.clone(), json!(row.values.get(key)))).collect();
        let key = Value::from(key).to_string();
        if let Some(other) = positions.insert(key.clone(), position).and_then(|other| rows.get(other)) {
            let is_a_path = keys.iter().any(|key| key.contains('.') && !row.values.contains_key(key));
            let remedy =
                if is_a_path { "a merge key is the name of a parameter, not a path" } else { "add a merge key" };
            return Err(format!("{} and {} have the duplicate key {key:.300}; {remedy}", other.origin, row.origin));
        }
    }
    Ok(positions)
}

/// Argo CD stores a template of empty fields with every generator.
fn is_blank(value: &Value) -> bool {
    value.as_object().map_or(*value == "", |object| object.values().all(is_blank))
}
