//! The parameter `fields`, which keeps or drops parts of a reply.
//!
//! Parts are left out as the reply is written, so what is not wanted is never visited.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::ser::{Serialize, SerializeMap, SerializeSeq, SerializeStruct, Serializer};

use crate::api::{Code, Result};

const MAX_DEPTH: usize = 16;
const MAX_PATHS: usize = 256;

#[derive(Default)]
struct Paths {
    ends_here: bool,
    below: BTreeMap<String, Paths>,
}

#[derive(Clone)]
pub(crate) struct Selection {
    paths: Arc<Paths>,
    drops: bool,
}

impl Selection {
    /// `text` is such as `items.metadata.name,items.spec`, or begins with `-` to name what is dropped. Lists are
    /// entered. Only the paths that begin with `root` count.
    pub fn below(root: &str, text: &str) -> Result<Self> {
        let (drops, text) = text.strip_prefix('-').map_or((text.is_empty(), text), |rest| (true, rest));
        if text.split(',').count() > MAX_PATHS {
            return Err(Code::InvalidArgument.error(format!("`fields` may name at most {MAX_PATHS} fields")));
        }
        let mut all = Paths::default();
        for path in text.split(',') {
            let names = path.trim().splitn(MAX_DEPTH, '.');
            names.fold(&mut all, |paths, name| paths.below.entry(name.to_owned()).or_default()).ends_here = true;
        }
        Ok(Self { paths: Arc::new(all.below.remove(root).unwrap_or_default()), drops })
    }

    pub fn trim<T>(&self, value: T) -> Trimmed<T> {
        Trimmed { value, selection: self.clone() }
    }
}

pub(crate) struct Trimmed<T> {
    value: T,
    selection: Selection,
}

type Written<T, E> = std::result::Result<T, E>;

impl<T: Serialize> Serialize for Trimmed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Written<S::Ok, S::Error> {
        let Selection { paths, drops } = &self.selection;
        match Fate::of(Some(paths), *drops) {
            Some(fate) => Part { value: &self.value, fate }.serialize(serializer),
            None => serializer.serialize_none(),
        }
    }
}

/// Of a value that is not left out.
#[derive(Clone, Copy)]
enum Fate<'a> {
    Whole,
    Sifted(Sieve<'a>),
}

#[derive(Clone, Copy)]
struct Sieve<'a> {
    paths: &'a Paths,
    drops: bool,
}

impl<'a> Fate<'a> {
    fn of(paths: Option<&'a Paths>, drops: bool) -> Option<Self> {
        match paths {
            Some(paths) if paths.ends_here => (!drops).then_some(Self::Whole),
            Some(paths) if !paths.below.is_empty() => Some(Self::Sifted(Sieve { paths, drops })),
            _ => drops.then_some(Self::Whole),
        }
    }
}

impl<'a> Sieve<'a> {
    fn field(self, name: &str) -> Option<Fate<'a>> {
        Fate::of(self.paths.below.get(name), self.drops)
    }
}

struct Part<'a, T: ?Sized> {
    value: &'a T,
    fate: Fate<'a>,
}

impl<T: Serialize + ?Sized> Serialize for Part<'_, T> {
    fn serialize<S: Serializer>(&self, inner: S) -> Written<S::Ok, S::Error> {
        match self.fate {
            Fate::Whole => self.value.serialize(inner),
            Fate::Sifted(sieve) => self.value.serialize(Sifting { inner, sieve, next: None }),
        }
    }
}

/// Wraps a serializer, or one of its lists, maps or structs.
struct Sifting<'a, S> {
    inner: S,
    sieve: Sieve<'a>,
    /// The fate of the value whose key has just been seen.
    next: Option<Fate<'a>>,
}

macro_rules! pass_on {
    ($($method:ident($($argument:ident: $type:ty),*) -> $output:ident;)*) => {$(
        fn $method(self, $($argument: $type),*) -> Written<S::$output, S::Error> {
            self.inner.$method($($argument),*)
        }
    )*};
}

impl<'a, S: Serializer> Serializer for Sifting<'a, S> {
    type Ok = S::Ok;
    type Error = S::Error;
    type SerializeSeq = Sifting<'a, S::SerializeSeq>;
    type SerializeMap = Sifting<'a, S::SerializeMap>;
    type SerializeStruct = Sifting<'a, S::SerializeStruct>;
    type SerializeTuple = S::SerializeTuple;
    type SerializeTupleStruct = S::SerializeTupleStruct;
    type SerializeTupleVariant = S::SerializeTupleVariant;
    type SerializeStructVariant = S::SerializeStructVariant;

    pass_on! {
        serialize_bool(value: bool) -> Ok;
        serialize_i8(value: i8) -> Ok;
        serialize_i16(value: i16) -> Ok;
        serialize_i32(value: i32) -> Ok;
        serialize_i64(value: i64) -> Ok;
        serialize_u8(value: u8) -> Ok;
        serialize_u16(value: u16) -> Ok;
        serialize_u32(value: u32) -> Ok;
        serialize_u64(value: u64) -> Ok;
        serialize_f32(value: f32) -> Ok;
        serialize_f64(value: f64) -> Ok;
        serialize_char(value: char) -> Ok;
        serialize_str(value: &str) -> Ok;
        serialize_bytes(value: &[u8]) -> Ok;
        serialize_none() -> Ok;
        serialize_unit() -> Ok;
        serialize_unit_struct(name: &'static str) -> Ok;
        serialize_unit_variant(name: &'static str, index: u32, variant: &'static str) -> Ok;
        serialize_tuple(length: usize) -> SerializeTuple;
        serialize_tuple_struct(name: &'static str, length: usize) -> SerializeTupleStruct;
        serialize_tuple_variant(name: &'static str, index: u32, variant: &'static str, length: usize)
            -> SerializeTupleVariant;
        serialize_struct_variant(name: &'static str, index: u32, variant: &'static str, length: usize)
            -> SerializeStructVariant;
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written<S::Ok, S::Error> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Written<S::Ok, S::Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        index: u32,
        variant: &'static str,
        value: &T,
    ) -> Written<S::Ok, S::Error> {
        self.inner.serialize_newtype_variant(name, index, variant, value)
    }

    fn serialize_seq(self, length: Option<usize>) -> Written<Self::SerializeSeq, S::Error> {
        Ok(Sifting { inner: self.inner.serialize_seq(length)?, sieve: self.sieve, next: None })
    }

    fn serialize_map(self, _: Option<usize>) -> Written<Self::SerializeMap, S::Error> {
        Ok(Sifting { inner: self.inner.serialize_map(None)?, sieve: self.sieve, next: None })
    }

    fn serialize_struct(self, name: &'static str, length: usize) -> Written<Self::SerializeStruct, S::Error> {
        Ok(Sifting { inner: self.inner.serialize_struct(name, length)?, sieve: self.sieve, next: None })
    }
}

impl<S: SerializeSeq> SerializeSeq for Sifting<'_, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Written<(), S::Error> {
        self.inner.serialize_element(&Part { value, fate: Fate::Sifted(self.sieve) })
    }

    fn end(self) -> Written<S::Ok, S::Error> {
        self.inner.end()
    }
}

impl<S: SerializeMap> SerializeMap for Sifting<'_, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written<(), S::Error> {
        let name = serde_json::to_value(key).unwrap_or_default();
        self.next = self.sieve.field(name.as_str().unwrap_or_default());
        if self.next.is_some() { self.inner.serialize_key(key) } else { Ok(()) }
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written<(), S::Error> {
        self.next.take().map_or(Ok(()), |fate| self.inner.serialize_value(&Part { value, fate }))
    }

    fn end(self) -> Written<S::Ok, S::Error> {
        self.inner.end()
    }
}

impl<S: SerializeStruct> SerializeStruct for Sifting<'_, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Written<(), S::Error> {
        self.sieve.field(name).map_or(Ok(()), |fate| self.inner.serialize_field(name, &Part { value, fate }))
    }

    fn end(self) -> Written<S::Ok, S::Error> {
        self.inner.end()
    }
}

#[cfg(test)]
mod tests {
    use headway_model::application::Application;
    use serde_json::{Value, json};

    use super::*;

    fn whole() -> Value {
        let status = json!({"resources": [{"kind": "Pod", "name": "a"}], "novel": {"a": 1, "b": 2}});
        let spec = json!({"project": "shop", "destination": {"name": "edge"}});
        json!({"metadata": {"name": "web", "labels": {"a": "b"}}, "spec": spec, "status": status})
    }

    fn trimmed(fields: &str) -> Value {
        let items: [Application; 1] = [serde_json::from_value(whole()).unwrap()];
        let text = serde_json::to_string(&Selection::below("items", fields).unwrap().trim(items.to_vec())).unwrap();
        serde_json::from_str::<Value>(&text).unwrap()[0].take()
    }

    #[test]
    fn paths_are_kept_or_dropped() {
        assert_eq!(trimmed(""), whole());
        assert_eq!(trimmed("metadata.resourceVersion,items,items.spec"), whole());
        assert_eq!(
            trimmed("items.metadata.name,items.status.resources.kind,items.status.novel.b,items.operation.sync"),
            json!({"metadata": {"name": "web"}, "status": {"resources": [{"kind": "Pod"}], "novel": {"b": 2}}})
        );
        assert_eq!(
            trimmed("-items.status,items.metadata.labels,items.spec.destination.name"),
            json!({"metadata": {"name": "web"}, "spec": {"project": "shop", "destination": {}}})
        );
    }
}
