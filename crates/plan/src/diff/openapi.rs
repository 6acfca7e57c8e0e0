//! Reads an OpenAPI v3 document into a table of types.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::go_types;
use super::schema::{Field, Rules, Strategy, Type, TypeId};

const STRATEGIC_MERGE_PATCH: &str = "application/strategic-merge-patch+json";
const REFERENCE_PREFIX: &str = "#/components/schemas/";

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(default)]
    paths: HashMap<String, PathItem>,
    #[serde(default, borrow)]
    components: Components<'a>,
}

#[derive(Default, Deserialize)]
struct Components<'a> {
    /// Unparsed, because those of custom resources are large, can nest deeply and are not needed.
    #[serde(default, borrow)]
    schemas: HashMap<String, &'a RawValue>,
}

#[derive(Deserialize)]
struct PathItem {
    patch: Option<Operation>,
}

#[derive(Deserialize)]
struct Operation {
    #[serde(rename = "x-kubernetes-group-version-kind")]
    kind: Option<Kind>,
    #[serde(default, rename = "requestBody")]
    body: Body,
}

#[derive(Default, Deserialize)]
struct Body {
    #[serde(default)]
    content: HashMap<String, IgnoredAny>,
}

#[derive(Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
struct Kind {
    group: String,
    version: String,
    kind: String,
}

#[derive(Deserialize)]
struct DefinedKinds {
    #[serde(default, rename = "x-kubernetes-group-version-kind")]
    kinds: Vec<Kind>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Definition {
    #[serde(rename = "$ref")]
    reference: Option<String>,
    all_of: Vec<Definition>,
    r#type: String,
    format: String,
    default: Option<Value>,
    properties: HashMap<String, Definition>,
    additional_properties: Option<MapValues>,
    items: Option<Box<Definition>>,
    #[serde(rename = "x-kubernetes-patch-strategy")]
    patch_strategy: String,
    #[serde(rename = "x-kubernetes-patch-merge-key")]
    merge_key: Option<String>,
    #[serde(rename = "x-kubernetes-list-map-keys")]
    list_keys: Vec<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum MapValues {
    Typed(Box<Definition>),
    Untyped(IgnoredAny),
}

/// The types that the kinds with strategic merge patches use, and the type of each such kind.
pub(super) fn read(document: &[u8]) -> Result<(Vec<Type>, HashMap<String, TypeId>), serde_json::Error> {
    let Document { paths, components: Components { schemas } } = serde_json::from_slice(document)?;
    let strategic: HashSet<Kind> = paths
        .into_iter()
        .filter(|(path, _)| path.ends_with("/{name}"))
        .filter_map(|(_, item)| item.patch)
        .filter(|patch| patch.body.content.contains_key(STRATEGIC_MERGE_PATCH))
        .filter_map(|patch| patch.kind)
        .collect();

    let mut table = Table { types: Type::SCALARS.to_vec(), named: HashMap::new(), undefined: Vec::new() };
    let mut roots = HashMap::new();
    for (name, definition) in &schemas {
        let DefinedKinds { kinds } = serde_json::from_str(definition.get())?;
        for kind in kinds.into_iter().filter(|kind| strategic.contains(kind)) {
            roots.insert(kind.kind, table.named(name));
        }
    }
    // A work list, not recursion: references can form cycles and long chains.
    while let Some((name, id)) = table.undefined.pop() {
        if let Some(definition) = schemas.get(&name) {
            let defined = table.type_of(&name, &serde_json::from_str(definition.get())?);
            table.types[id] = defined;
        }
    }
    Ok((table.types, roots))
}

struct Table {
    types: Vec<Type>,
    named: HashMap<String, TypeId>,
    undefined: Vec<(String, TypeId)>,
}

impl Table {
    fn named(&mut self, name: &str) -> TypeId {
        match name {
            "io.k8s.apimachinery.pkg.api.resource.Quantity" => return Type::QUANTITY,
            "io.k8s.apimachinery.pkg.apis.meta.v1.Duration" => return Type::TIME,
            _ => {}
        }
        if let Some(&id) = self.named.get(name) {
            return id;
        }
        let id = self.add(Type::Any);
        self.named.insert(name.to_owned(), id);
        self.undefined.push((name.to_owned(), id));
        id
    }

    fn add(&mut self, new: Type) -> TypeId {
        self.types.push(new);
        self.types.len() - 1
    }

    fn id_of(&mut self, definition: &Definition) -> TypeId {
        // A reference that has siblings, such as a default, is wrapped in `allOf`.
        let target = if let [only] = definition.all_of.as_slice() { only } else { definition };
        if let Some(reference) = &target.reference {
            return self.named(reference.trim_start_matches(REFERENCE_PREFIX));
        }
        match self.type_of("", target) {
            Type::Any => Type::ANY,
            Type::Text => Type::TEXT,
            Type::Plain => Type::PLAIN,
            Type::Bytes => Type::BYTES,
            Type::Time => Type::TIME,
            compound => self.add(compound),
        }
    }

    fn type_of(&mut self, name: &str, definition: &Definition) -> Type {
        if !definition.properties.is_empty() {
            let fields = definition.properties.iter().map(|(field, property)| {
                Field::new(field, self.id_of(property)).with_rules(rules(name, field, property))
            });
            return Type::with_fields(fields.collect());
        }
        if let Some(MapValues::Typed(values)) = &definition.additional_properties {
            return Type::Map(self.id_of(values));
        }
        match (definition.r#type.as_str(), definition.format.as_str()) {
            ("array", _) => Type::List(definition.items.as_ref().map_or(Type::ANY, |items| self.id_of(items))),
            ("string", "byte") => Type::Bytes,
            ("string", "date-time") => Type::Time,
            ("string", _) => Type::Text,
            ("boolean" | "integer" | "number", _) => Type::Plain,
            _ => Type::Any,
        }
    }
}

fn rules(owner: &str, field: &str, property: &Definition) -> Rules {
    let has_strategy = |wanted| property.patch_strategy.split([',', '|']).any(|strategy| strategy == wanted);
    let strategy = match &property.merge_key {
        _ if has_strategy("replace") => Strategy::Replace,
        _ if !has_strategy("merge") || property.r#type != "array" => Strategy::Default,
        None => Strategy::Set,
        Some(key) => Strategy::Keyed {
            key: key.as_str().into(),
            qualifiers: property
                .list_keys
                .iter()
                .filter(|name| *name != key)
                .map(|name| name.as_str().into())
                .collect(),
        },
    };
    Rules {
        strategy,
        retains_keys: has_strategy("retainKeys"),
        default: go_types::default(owner, field).or_else(|| property.default.clone()),
        is_rewritten: go_types::is_rewritten(owner, field),
    }
}
