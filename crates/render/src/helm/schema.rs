//! Helm downloads the schemas that a `values.schema.json` refers to. They are pinned instead, and embedded in it
//! under their URLs, where helm looks first.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use url::Url;

use super::{Postponed, Problem, read};
use crate::fault::Fault;
use crate::job::{Item, Job, Layout, Need};
use crate::paths::{self, show};

const MAX_SCHEMA_BYTES: u64 = 16 << 20;
const MAX_EMBEDDED_BYTES: usize = 32 << 20;

/// What helm calls the schema, and resolves relative references against.
const OWN_URL: &str = "file:///values.schema.json";

/// For the chart at `dest` and its unpacked subcharts.
pub(crate) fn embed_schemas(
    job: &Job<'_>,
    layout: &mut Layout,
    postponed: &mut Postponed,
    dest: &[u8],
) -> Result<(), Fault> {
    let mut rewritten = Vec::new();
    for (path, item) in layout.items().filter(|(path, _)| paths::is_within(path, dest)) {
        let Item::File { files, id, .. } = item else { continue };
        let names: Vec<&[u8]> = path[dest.len()..].split(|&byte| byte == b'/').skip(1).collect();
        let Some((&b"values.schema.json", folders)) = names.split_last() else { continue };
        if folders.chunks(2).all(|pair| matches!(pair, [b"charts", _]))
            && let Ok(schema) = serde_json::from_slice(&files.read(*id, MAX_SCHEMA_BYTES)?)
        {
            let name = show(&path[dest.len() + 1..]);
            rewritten.extend(embed(job, postponed, schema, &name)?.map(|schema| (path.to_vec(), schema)));
        }
    }
    rewritten.into_iter().try_for_each(|(path, schema)| layout.write(&path, schema.to_string()))
}

/// None if it refers to nothing remote.
fn embed(job: &Job<'_>, postponed: &mut Postponed, mut schema: Value, name: &str) -> Result<Option<Value>, Fault> {
    let Ok(own_url) = Url::parse(OWN_URL) else { return Ok(None) };
    let mut references = References::default();
    references.known.insert(own_url.clone());
    references.collect(&mut schema, &own_url);
    let (mut embedded, mut bytes) = (Map::new(), 0);
    while let Some(url) = references.wanted.pop_first() {
        let is_built_into_helm = url.scheme() == "urn" || url.host_str() == Some("json-schema.org");
        if is_built_into_helm || !references.known.insert(url.clone()) {
            continue;
        }
        let problem = |cause| Problem::Schema { file: name.to_owned(), target: url.path().to_owned(), cause };
        if !matches!(url.scheme(), "http" | "https") {
            return Err(problem("is a file outside the chart").into());
        }
        let pinned = match job.pin(Need::File { url: url.to_string() }) {
            // Helm may never follow this reference, and says so if it does. No schema changes what is rendered.
            Err(Fault::Pin { .. }) => None,
            answer => postponed.unless_unpinned(answer)?,
        };
        let Some(pinned) = pinned else { continue };
        let content = read(&*pinned.files, b"content", MAX_SCHEMA_BYTES)?.unwrap_or_default();
        bytes += content.len();
        if bytes > MAX_EMBEDDED_BYTES {
            return Err(problem("makes it too large").into());
        }
        let remote = serde_json::from_slice(&content).map_err(|_| problem("is not a JSON object"))?;
        embedded.insert(format!("remote-{}", embedded.len() + 1), references.adopt(remote, &url));
    }
    let Some(fields) = schema.as_object_mut().filter(|_| !embedded.is_empty()) else { return Ok(None) };
    if let Value::Object(definitions) = fields.entry("definitions").or_insert(json!({})) {
        definitions.extend(embedded);
    }
    Ok(Some(schema))
}

/// Documents, by their URLs without fragments.
#[derive(Default)]
struct References {
    known: BTreeSet<Url>,
    wanted: BTreeSet<Url>,
}

impl References {
    /// Names a document after the URL that it came from, whatever it calls itself.
    fn adopt(&mut self, mut fields: Map<String, Value>, url: &Url) -> Value {
        let base = fields.remove("$id").and_then(|id| url.join(id.as_str()?).ok()).unwrap_or_else(|| url.clone());
        // Up to draft 7, an id beside a reference does not count.
        if !fields.contains_key("allOf")
            && let Some(target) = fields.remove("$ref")
        {
            fields.insert("allOf".to_owned(), json!([{"$ref": target}]));
        }
        let mut schema = Value::Object(fields);
        self.collect(&mut schema, &base);
        // Draft 4 has no dollar sign.
        (schema["$id"], schema["id"]) = (url.as_str().into(), url.as_str().into());
        schema
    }

    /// Also makes each reference to another document absolute, and each to the same document relative.
    fn collect(&mut self, schema: &mut Value, base: &Url) {
        let fields = match schema {
            Value::Array(items) => return items.iter_mut().for_each(|item| self.collect(item, base)),
            Value::Object(fields) => fields,
            _ => return,
        };
        let id = ["$id", "id"].into_iter().find_map(|key| base.join(fields.get(key)?.as_str()?).ok()).map(document);
        self.known.extend(id.clone());
        let base = id.as_ref().unwrap_or(base);
        for (key, field) in fields {
            match (key.as_str(), field) {
                ("$ref", Value::String(text)) if !text.starts_with('#') => {
                    let Ok(target) = base.join(text) else { continue };
                    if document(target.clone()) == document(base.clone()) {
                        *text = format!("#{}", target.fragment().unwrap_or_default());
                    } else {
                        *text = target.to_string();
                        self.wanted.insert(document(target));
                    }
                }
                ("const" | "default" | "enum" | "examples", _) => {}
                // The keys of these are names, not keywords.
                ("properties" | "definitions" | "$defs", Value::Object(named)) => {
                    named.values_mut().for_each(|schema| self.collect(schema, base));
                }
                (_, field) => self.collect(field, base),
            }
        }
    }
}

fn document(mut url: Url) -> Url {
    url.set_fragment(None);
    url
}
