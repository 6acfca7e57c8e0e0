//! What merging needs to know about a kind.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, LazyLock};

use serde_json::Value;

use super::openapi;

/// The kinds of one group and version.
pub struct SchemaSet {
    types: Arc<[Type]>,
    strategic_kinds: HashMap<String, TypeId>,
}

impl SchemaSet {
    /// Reads the server's `/openapi/v3/apis/GROUP/VERSION` document.
    pub fn from_openapi_v3(document: &[u8]) -> Result<SchemaSet, serde_json::Error> {
        let (types, strategic_kinds) = openapi::read(document)?;
        Ok(Self { types: types.into(), strategic_kinds })
    }

    /// Schemaless if the kind is unknown or takes no strategic merge patches.
    pub fn schema(&self, kind: &str) -> Schema {
        match self.strategic_kinds.get(kind) {
            Some(&root) => Schema { types: Arc::clone(&self.types), root, strategic: true },
            None => Schema::schemaless(),
        }
    }
}

impl fmt::Debug for SchemaSet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.strategic_kinds.keys()).finish()
    }
}

/// How one kind is merged. Cheap to clone.
#[derive(Clone)]
pub struct Schema {
    types: Arc<[Type]>,
    root: TypeId,
    strategic: bool,
}

impl Schema {
    /// JSON merge, as for custom resources.
    pub fn schemaless() -> Self {
        static SCHEMALESS: LazyLock<Schema> = LazyLock::new(|| {
            // Even a custom resource has typed metadata.
            let mut types = Type::SCALARS.to_vec();
            let mut add = |new| {
                types.push(new);
                types.len() - 1
            };
            let (map, list) = (add(Type::Map(Type::TEXT)), add(Type::List(Type::ANY)));
            let fields = [("annotations", map), ("finalizers", list), ("labels", map), ("ownerReferences", list)];
            let metadata = add(Type::with_fields(fields.map(|(name, id)| Field::new(name, id)).into()));
            let root = add(Type::with_fields(vec![Field::new("metadata", metadata)]));
            Schema { types: types.into(), root, strategic: false }
        });
        SCHEMALESS.clone()
    }

    /// Whether patches are strategic merge patches, as opposed to JSON merge patches.
    pub fn is_strategic(&self) -> bool {
        self.strategic
    }

    pub(super) fn root(&self) -> Place<'_> {
        Place { schema: self, type_id: self.root, rules: None }
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Schema").field("strategic", &self.strategic).finish_non_exhaustive()
    }
}

/// Types refer to each other by position, which lets them be recursive.
pub(super) type TypeId = usize;

#[derive(Clone)]
pub(super) enum Type {
    /// Nothing is known.
    Any,
    Text,
    /// A number or a boolean.
    Plain,
    /// Base64.
    Bytes,
    Quantity,
    /// An instant or a duration, which the server spells its own way.
    Time,
    List(TypeId),
    Map(TypeId),
    /// Sorted by name.
    Struct(Box<[Field]>),
}

impl Type {
    /// Every table of types starts with these.
    pub const SCALARS: [Type; 6] = [Type::Any, Type::Text, Type::Plain, Type::Bytes, Type::Quantity, Type::Time];
    pub const ANY: TypeId = 0;
    pub const TEXT: TypeId = 1;
    pub const PLAIN: TypeId = 2;
    pub const BYTES: TypeId = 3;
    pub const QUANTITY: TypeId = 4;
    pub const TIME: TypeId = 5;

    pub fn with_fields(mut fields: Vec<Field>) -> Self {
        fields.sort_by(|left, right| left.name.cmp(&right.name));
        Self::Struct(fields.into())
    }
}

#[derive(Clone)]
pub(super) struct Field {
    name: Box<str>,
    type_id: TypeId,
    /// Most fields have none.
    rules: Option<Box<Rules>>,
}

impl Field {
    pub fn new(name: &str, type_id: TypeId) -> Self {
        Self { name: name.into(), type_id, rules: None }
    }

    pub fn with_rules(self, rules: Rules) -> Self {
        Self { rules: (rules != NO_RULES).then(|| Box::new(rules)), ..self }
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Rules {
    pub strategy: Strategy,
    /// Only the declared fields of the value, or of each of its items, survive.
    pub retains_keys: bool,
    /// What the server takes the field to be when it is absent.
    pub default: Option<Value>,
    /// The server may ignore or rearrange what is written here.
    pub is_rewritten: bool,
}

static NO_RULES: Rules = Rules { strategy: Strategy::Default, retains_keys: false, default: None, is_rewritten: false };

#[derive(Clone, PartialEq)]
pub(super) enum Strategy {
    /// Mappings are merged and lists replaced.
    Default,
    Replace,
    /// A list of scalars that is merged.
    Set,
    /// A list of mappings that is merged. The server matches items by `key` alone, although it may take the
    /// `qualifiers` too to tell them apart.
    Keyed {
        key: Box<str>,
        qualifiers: Box<[Box<str>]>,
    },
}

/// A position within a kind.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    schema: &'a Schema,
    type_id: TypeId,
    rules: Option<&'a Rules>,
}

impl<'a> Place<'a> {
    pub fn is_strategic(self) -> bool {
        self.schema.strategic
    }

    pub fn value_type(self) -> &'a Type {
        self.schema.types.get(self.type_id).unwrap_or(&Type::Any)
    }

    pub fn rules(self) -> &'a Rules {
        self.rules.unwrap_or(&NO_RULES)
    }

    pub fn field(self, name: &str) -> Self {
        let (type_id, rules) = match self.value_type() {
            Type::Map(values) => (*values, None),
            Type::Struct(fields) => match fields.binary_search_by(|field| (*field.name).cmp(name)) {
                Ok(index) => (fields[index].type_id, fields[index].rules.as_deref()),
                Err(_) => (Type::ANY, None),
            },
            _ => (Type::ANY, None),
        };
        Self { type_id, rules, ..self }
    }

    pub fn item(self) -> Self {
        static RETAINS_KEYS: Rules =
            Rules { strategy: Strategy::Default, retains_keys: true, default: None, is_rewritten: false };
        let type_id = if let Type::List(items) = self.value_type() { *items } else { Type::ANY };
        Self { type_id, rules: self.rules().retains_keys.then_some(&RETAINS_KEYS), ..self }
    }

    pub fn is_merged_list(self) -> bool {
        matches!(self.rules().strategy, Strategy::Set | Strategy::Keyed { .. })
    }
}
