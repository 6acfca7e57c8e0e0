//! Go's values, with as much of their types as a template can observe.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use jiff::Zoned;

use crate::budget::{Budget, SLOT_BYTES};
use crate::error::Outcome;
use crate::functions::Version;
use crate::given::Callable;

/// Go's strings need not be UTF-8: `trunc` cuts at any byte, and `b64dec` gives any bytes.
pub type Bytes = Arc<[u8]>;

#[derive(Clone, Default)]
pub enum Value {
    /// No value at all, such as that of a missing key. Its fields are missing too.
    #[default]
    Missing,
    /// A null in a list or map. To ask for a field of it is an error.
    Nil,
    Bool(bool),
    Int(i64, IntType),
    Float(f64),
    Text(Bytes),
    List(Rc<List>),
    Map(Rc<Map>),
    Time(Rc<Zoned>),
    Version(Rc<Version>),
    Function(Rc<Callable>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IntType {
    Int,
    Int64,
    Uint8,
    Uint64,
    Month,
    Weekday,
    Duration,
}

/// The type of what a list or map holds.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Element {
    #[default]
    Any,
    Text,
    Int,
    List,
}

#[derive(Default)]
pub struct List {
    pub items: Vec<Value>,
    pub element: Cell<Element>,
    /// Go's nil slice is empty, but `null` in JSON.
    pub is_nil: bool,
}

#[derive(Default)]
pub struct Map {
    pub entries: RefCell<BTreeMap<Bytes, Value>>,
    pub element: Cell<Element>,
    pub is_nil: bool,
    pub was_changed: Cell<bool>,
}

impl Map {
    pub fn get(&self, key: &[u8]) -> Option<Value> {
        self.entries.borrow().get(key).cloned()
    }

    pub fn len(&self) -> usize {
        self.entries.borrow().len()
    }

    /// The entries in order of key, which stay as they are if the map changes.
    pub fn snapshot(&self, budget: &Budget) -> Outcome<Vec<(Bytes, Value)>> {
        let entries = self.entries.borrow();
        entries.iter().map(|(key, value)| budget.scan(key.len()).map(|()| (key.clone(), value.clone()))).collect()
    }

    /// What stands for a missing key where Go asks for the zero value.
    pub fn zero(&self) -> Value {
        if self.element.get() == Element::Text { "".into() } else { Value::Nil }
    }
}

impl Value {
    pub fn int(int: i64) -> Self {
        Self::Int(int, IntType::Int)
    }

    pub fn int64(int: i64) -> Self {
        Self::Int(int, IntType::Int64)
    }

    pub fn list(element: Element, items: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        let items = items.into_iter().map(Into::into).collect();
        Self::List(Rc::new(List { items, element: element.into(), is_nil: false }))
    }

    pub fn nil_list(element: Element) -> Self {
        Self::List(Rc::new(List { items: Vec::new(), element: element.into(), is_nil: true }))
    }

    pub fn map(element: Element, entries: impl IntoIterator<Item = (Bytes, Self)>) -> Self {
        let entries = RefCell::new(entries.into_iter().collect());
        Self::Map(Rc::new(Map { entries, element: element.into(), is_nil: false, was_changed: false.into() }))
    }

    pub fn nil_map() -> Self {
        let mut map = Map::default();
        map.is_nil = true;
        Self::Map(Rc::new(map))
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Missing | Self::Nil)
    }

    pub fn is_nil(&self) -> bool {
        match self {
            Self::List(list) => list.is_nil,
            Self::Map(map) => map.is_nil,
            other => other.is_absent(),
        }
    }

    /// What `if` asks. Sprig's `empty` is its opposite.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Missing | Self::Nil => false,
            Self::Bool(flag) => *flag,
            Self::Int(int, _) => *int != 0,
            Self::Float(float) => *float != 0.0,
            Self::Text(text) => !text.is_empty(),
            Self::List(list) => !list.items.is_empty(),
            Self::Map(map) => map.len() > 0,
            Self::Time(_) | Self::Version(_) | Self::Function(_) => true,
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Missing | Self::Nil => "<nil>",
            Self::Int(_, IntType::Month) => "time.Month",
            Self::Int(_, IntType::Weekday) => "time.Weekday",
            Self::Int(_, IntType::Duration) => "time.Duration",
            Self::List(list) => match list.element.get() {
                Element::Any => "[]interface {}",
                Element::Text => "[]string",
                Element::Int => "[]int",
                Element::List => "[][]interface {}",
            },
            Self::Map(map) if map.element.get() == Element::Text => "map[string]string",
            Self::Map(_) => "map[string]interface {}",
            Self::Time(_) => "time.Time",
            Self::Version(_) => "*semver.Version",
            other => other.kind_name(),
        }
    }

    pub fn kind_name(&self) -> &'static str {
        match self {
            Self::Missing | Self::Nil => "invalid",
            Self::Bool(_) => "bool",
            Self::Int(_, IntType::Int | IntType::Month | IntType::Weekday) => "int",
            Self::Int(_, IntType::Int64 | IntType::Duration) => "int64",
            Self::Int(_, IntType::Uint8) => "uint8",
            Self::Int(_, IntType::Uint64) => "uint64",
            Self::Float(_) => "float64",
            Self::Text(_) => "string",
            Self::List(_) => "slice",
            Self::Map(_) => "map",
            Self::Time(_) => "struct",
            Self::Version(_) => "ptr",
            Self::Function(_) => "func",
        }
    }

    /// Go's `reflect.DeepEqual`, to which the `int` 1 and the `float64` 1 differ.
    pub fn deep_equal(&self, other: &Self, budget: &Budget, depth: usize) -> Outcome<bool> {
        let depth = budget.descend(depth)?;
        if self.type_name() != other.type_name() || self.is_nil() != other.is_nil() {
            return Ok(false);
        }
        Ok(match (self, other) {
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Int(left, _), Self::Int(right, _)) => left == right,
            (Self::Float(left), Self::Float(right)) => left == right,
            (Self::Text(left), Self::Text(right)) => budget.scan(left.len()).map(|()| left == right)?,
            (Self::Time(left), Self::Time(right)) => left == right,
            (Self::Version(left), Self::Version(right)) => left == right,
            (Self::List(left), Self::List(right)) => {
                for (left, right) in left.items.iter().zip(&right.items) {
                    if !left.deep_equal(right, budget, depth)? {
                        return Ok(false);
                    }
                }
                left.items.len() == right.items.len()
            }
            (Self::Map(left), Self::Map(right)) if Rc::ptr_eq(left, right) => true,
            (Self::Map(left), Self::Map(right)) => {
                for (key, left) in left.snapshot(budget)? {
                    match right.get(&key) {
                        Some(right) if left.deep_equal(&right, budget, depth)? => {}
                        _ => return Ok(false),
                    }
                }
                left.len() == right.len()
            }
            _ => self.is_absent(),
        })
    }

    /// The bytes that only this value keeps alive, which is what a function has just made.
    pub fn unshared_bytes(&self) -> usize {
        let of_text = |text: &Bytes| if Arc::strong_count(text) == 1 { text.len() } else { 0 };
        match self {
            Self::Text(text) => of_text(text),
            Self::List(list) if Rc::strong_count(list) == 1 => {
                SLOT_BYTES + list.items.iter().map(|item| SLOT_BYTES + item.unshared_bytes()).sum::<usize>()
            }
            Self::Map(map) if Rc::strong_count(map) == 1 => {
                let of_entry = |(key, value): (&Bytes, &Self)| SLOT_BYTES + of_text(key) + value.unshared_bytes();
                // The smallest tree has room for about ten entries.
                10 * SLOT_BYTES + map.entries.borrow().iter().map(of_entry).sum::<usize>()
            }
            Self::Version(version) if Rc::strong_count(version) == 1 => SLOT_BYTES + 3 * version.original.len(),
            _ => 0,
        }
    }
}

/// A loop can nest values to any depth, so they are freed without recursion.
fn release(mut pending: Vec<Value>) {
    while let Some(value) = pending.pop() {
        match value {
            Value::List(list) => pending.extend(Rc::into_inner(list).into_iter().flat_map(|mut it| it.take_items())),
            Value::Map(map) => {
                pending.extend(Rc::into_inner(map).into_iter().flat_map(|it| it.entries.take().into_values()))
            }
            _ => {}
        }
    }
}

impl List {
    fn take_items(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.items)
    }
}

impl Drop for List {
    fn drop(&mut self) {
        release(self.take_items());
    }
}

impl Drop for Map {
    fn drop(&mut self) {
        release(self.entries.take().into_values().collect());
    }
}

impl From<&Value> for Value {
    fn from(value: &Value) -> Self {
        value.clone()
    }
}

impl From<&[u8]> for Value {
    fn from(bytes: &[u8]) -> Self {
        Self::Text(bytes.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        text.as_bytes().into()
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<f64> for Value {
    fn from(float: f64) -> Self {
        Self::Float(float)
    }
}

impl From<Zoned> for Value {
    fn from(time: Zoned) -> Self {
        Self::Time(time.into())
    }
}
