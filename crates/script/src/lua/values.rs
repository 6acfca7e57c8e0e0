//! JSON as Lua values, and back.

use mlua::{Error, Lua, Result, Table, Value as LuaValue};
use serde_json::{Map, Value};

/// Leaves room for the envelope within what the parent's JSON parser takes.
const MAX_DEPTH: usize = 120;

pub(super) struct Converter<'a> {
    lua: &'a Lua,
    /// The tables that were made from `{}`. Any other empty table becomes `[]`.
    empty_maps: Table,
}

impl<'a> Converter<'a> {
    pub fn new(lua: &'a Lua) -> Result<Self> {
        Ok(Self { lua, empty_maps: lua.create_table()? })
    }

    /// A null is left out, of a list too.
    pub fn to_lua(&self, value: &Value) -> Result<LuaValue> {
        Ok(match value {
            Value::Null => LuaValue::Nil,
            Value::Bool(value) => LuaValue::Boolean(*value),
            Value::Number(number) => LuaValue::Number(number.as_f64().unwrap_or_default()),
            Value::String(text) => LuaValue::String(self.lua.create_string(text)?),
            Value::Array(items) => {
                let table = self.lua.create_table_with_capacity(items.len(), 0)?;
                items.iter().filter(|item| !item.is_null()).try_for_each(|item| table.raw_push(self.to_lua(item)?))?;
                LuaValue::Table(table)
            }
            Value::Object(fields) => {
                let table = self.lua.create_table_with_capacity(0, fields.len())?;
                fields.iter().try_for_each(|(name, field)| table.raw_set(name.as_str(), self.to_lua(field)?))?;
                if fields.values().all(Value::is_null) {
                    self.empty_maps.raw_set(&table, true)?;
                }
                LuaValue::Table(table)
            }
        })
    }

    pub fn to_json(&self, value: &LuaValue, depth: usize) -> Result<Value> {
        match value {
            LuaValue::Nil => Ok(Value::Null),
            LuaValue::Boolean(value) => Ok((*value).into()),
            LuaValue::Integer(number) => Ok((*number).into()),
            LuaValue::Number(number) if number.is_finite() => Ok((*number).into()),
            LuaValue::Number(_) => Err(unfit("a number that is not finite")),
            LuaValue::String(text) => Ok(text.to_string_lossy().into()),
            LuaValue::Table(_) if depth >= MAX_DEPTH => Err(unfit("a table that holds itself, or nests too deeply")),
            LuaValue::Table(table) => self.table_to_json(table, depth + 1),
            other => Err(unfit(&format!("a {}", other.type_name()))),
        }
    }

    fn table_to_json(&self, table: &Table, depth: usize) -> Result<Value> {
        let (mut fields, mut items) = (Map::new(), Vec::new());
        table.for_each(|key: LuaValue, value: LuaValue| {
            match key {
                LuaValue::String(name) => _ = fields.insert(name.to_string_lossy(), self.to_json(&value, depth)?),
                LuaValue::Integer(index) => items.push((index, self.to_json(&value, depth)?)),
                _ => return Err(unfit("a key that is neither a name nor an index")),
            }
            Ok(())
        })?;
        items.sort_by_key(|(index, _)| *index);
        match (fields.is_empty(), items.is_empty()) {
            (false, false) => Err(unfit("a table with both names and indexes")),
            (false, true) => Ok(fields.into()),
            (true, true) if self.empty_maps.raw_get(table)? => Ok(fields.into()),
            _ if items.iter().zip(1..).any(|((index, _), place)| *index != place) => Err(unfit("a list with a gap")),
            _ => Ok(items.into_iter().map(|(_, item)| item).collect()),
        }
    }
}

fn unfit(what: &str) -> Error {
    Error::runtime(format!("its result holds {what}"))
}
