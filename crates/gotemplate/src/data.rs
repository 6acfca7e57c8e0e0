//! The values that a template is given.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use crate::Given;
use crate::value::{Element, Map, Value};

/// A Go type that JSON cannot tell from `map[string]any` or `[]any`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GoType {
    /// `map[string]string`, where `index` of a missing key is the empty string.
    StringMap,
    /// `[]string`.
    StringList,
}

/// What a template sees as `.`. As in Go, what one rendering changes with `set` or `merge` is seen by the next.
pub struct Data {
    pub(crate) root: Value,
    /// Only a map that was changed can close a cycle, which counting references would never free.
    changed: RefCell<Vec<Weak<Map>>>,
    /// What renderings that changed a map have allocated. It may still be in use, so it counts against later ones.
    pub(crate) retained_bytes: Cell<usize>,
    pub(crate) has_read_the_clock: Cell<bool>,
}

impl Data {
    /// As Go decodes JSON: every number is a `float64`.
    pub fn new(json: &serde_json::Value) -> Self {
        Self::of(Given(json.into()))
    }

    pub fn of(Given(root): Given) -> Self {
        Self { root, changed: RefCell::default(), retained_bytes: Cell::new(0), has_read_the_clock: Cell::new(false) }
    }

    /// Whether [`Given::clock`] or an expression's `now()` has been called.
    pub fn has_read_the_clock(&self) -> bool {
        self.has_read_the_clock.get()
    }

    /// Gives the value at `path` a narrower type, if it is there and holds only strings. `*` is every item of a list.
    pub fn set_type(&mut self, path: &[&str], go_type: GoType) {
        narrow(&self.root, path, go_type);
    }

    pub(crate) fn note_change(&self, map: &Rc<Map>) {
        if !map.was_changed.replace(true) {
            self.changed.borrow_mut().push(Rc::downgrade(map));
        }
    }
}

fn narrow(value: &Value, path: &[&str], go_type: GoType) {
    let is_text = |value: &Value| matches!(value, Value::Text(_));
    match (value, path, go_type) {
        (Value::Map(map), [], GoType::StringMap) if map.entries.borrow().values().all(is_text) => {
            map.element.set(Element::Text);
        }
        (Value::List(list), [], GoType::StringList) if list.items.iter().all(is_text) => {
            list.element.set(Element::Text)
        }
        (Value::List(list), ["*", rest @ ..], _) => list.items.iter().for_each(|item| narrow(item, rest, go_type)),
        (Value::Map(map), [key, rest @ ..], _) => narrow(&map.get(key.as_bytes()).unwrap_or_default(), rest, go_type),
        _ => {}
    }
}

impl Drop for Data {
    fn drop(&mut self) {
        for map in self.changed.get_mut().iter().filter_map(Weak::upgrade) {
            drop(map.entries.take());
        }
    }
}
