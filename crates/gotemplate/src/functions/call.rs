//! What the body of a function has to work with.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::regexes::Compiled;
use crate::budget::{Budget, SLOT_BYTES};
use crate::error::Outcome;
use crate::value::{Bytes, List, Map, Value};
use crate::{Data, Options, unicode};

/// The state of one rendering.
pub struct Context<'a> {
    pub data: &'a Data,
    pub options: &'a Options,
    pub budget: Budget,
    pub(super) random: RefCell<fastrand::Rng>,
    pub(super) regexes: RefCell<Compiled>,
    has_changed_a_map: Cell<bool>,
}

impl<'a> Context<'a> {
    pub fn new(template_name: &str, data: &'a Data, options: &'a Options) -> Self {
        // So that two fields of one Application do not get the same random text.
        let mix = |seed: u64, byte: u8| (seed ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        Self {
            data,
            options,
            budget: Budget::new(options.limits, data.retained_bytes.get()),
            random: fastrand::Rng::with_seed(template_name.bytes().fold(options.seed, mix)).into(),
            regexes: RefCell::default(),
            has_changed_a_map: false.into(),
        }
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        if self.has_changed_a_map.get() {
            self.data.retained_bytes.set(self.budget.allocated());
        }
    }
}

/// The arguments have the types in the function's table, so the accessors for those types cannot fail.
pub struct Call<'a> {
    pub arguments: &'a [Value],
    pub context: &'a Context<'a>,
    pub budget: &'a Budget,
}

impl<'a> Call<'a> {
    pub fn get(&self, place: usize) -> Value {
        self.arguments.get(place).cloned().unwrap_or(Value::Nil)
    }

    pub fn from(&self, place: usize) -> &'a [Value] {
        self.arguments.get(place..).unwrap_or_default()
    }

    pub fn bytes(&self, place: usize) -> &'a [u8] {
        if let Some(Value::Text(text)) = self.arguments.get(place) { text } else { b"" }
    }

    pub fn text(&self, place: usize) -> Cow<'a, str> {
        unicode::decode(self.bytes(place))
    }

    pub fn int(&self, place: usize) -> i64 {
        if let Some(Value::Int(int, _)) = self.arguments.get(place) { *int } else { 0 }
    }

    /// An `int` that must not be negative.
    pub fn count(&self, place: usize) -> Outcome<usize> {
        usize::try_from(self.int(place)).map_err(|_| fault!("the count is negative"))
    }

    pub fn map(&self, place: usize) -> Rc<Map> {
        if let Some(Value::Map(map)) = self.arguments.get(place) { map.clone() } else { Rc::default() }
    }

    /// Sprig declares its lists as `any`, so this one can fail.
    pub fn list(&self, place: usize) -> Outcome<&'a List> {
        match self.arguments.get(place) {
            Some(Value::List(list)) => Ok(list),
            _ => Err(fault!("expected a list; got {}", self.get(place).type_name())),
        }
    }

    /// The items of a list that is read to its end.
    pub fn items(&self, place: usize) -> Outcome<&'a [Value]> {
        let items = &self.list(place)?.items;
        self.budget.check_slots(items.len())?;
        self.budget.step(items.len() / 4).map(|()| items.as_slice())
    }

    /// Changes a map that others may hold too.
    pub fn insert(&self, map: &Rc<Map>, key: Bytes, value: Value) -> Outcome<()> {
        if map.is_nil {
            return Err(fault!("assignment to entry in nil map; start from `dict`"));
        }
        self.budget.allocate(SLOT_BYTES + key.len())?;
        self.context.data.note_change(map);
        self.context.has_changed_a_map.set(true);
        let replaced = map.entries.borrow_mut().insert(key, value);
        drop(replaced);
        Ok(())
    }
}
