//! `jqPathExpressions`: what `del(EXPRESSION)` removes from an object.

mod interpreter;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use interpreter::Interpreter;

use crate::{Error, Pool, Request};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Deleted {
    /// One for each object, in their order.
    pub objects: Vec<Remainder>,
    /// At most one for each expression. It was skipped for the objects on which it failed.
    pub failures: Vec<Failure>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Remainder {
    pub object: Value,
    /// JSON pointers. Removing them from the original, one after the other, gives `object`.
    pub removed: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the jq expression `{expression}` was skipped: {fault}")]
pub struct Failure {
    pub expression: String,
    pub fault: Fault,
}

/// None of these quotes the object, which may be a Secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Fault {
    /// It can work on no object.
    #[error("{0}")]
    Invalid(String),
    /// It does not fit one object, as when it iterates over an absent list. Sound expressions do that all the time.
    #[error("{0}")]
    Misfit(String),
    #[error(transparent)]
    Stopped(Error),
}

impl Deleted {
    /// Whether another try may give another result, so that this one must not be remembered.
    pub fn is_transient(&self) -> bool {
        self.failures.iter().any(|failure| matches!(&failure.fault, Fault::Stopped(error) if error.is_transient()))
    }
}

impl Pool {
    /// Applies `del(EXPRESSION)` to each object, for one expression after the other.
    pub async fn jq_delete(&self, expressions: &[impl AsRef<str>], objects: Vec<Value>) -> Deleted {
        let mut objects: Vec<_> = objects.into_iter().map(|object| Remainder { object, removed: Vec::new() }).collect();
        let mut failures = Vec::new();
        for expression in expressions.iter().map(AsRef::as_ref) {
            let mut worst = None;
            for Remainder { object, removed } in &mut objects {
                let answer = self.run::<Result<Vec<String>, Fault>>(Request::Jq(object.to_string()), expression).await;
                match answer.unwrap_or_else(|error| Err(Fault::Stopped(error))) {
                    Ok(pointers) => removed.extend(pointers.into_iter().filter(|it| remove(object, it).is_some())),
                    Err(misfit @ Fault::Misfit(_)) => worst = worst.or(Some(misfit)),
                    Err(fault) => {
                        worst = Some(fault);
                        break;
                    }
                }
            }
            failures.extend(worst.map(|fault| Failure { expression: expression.to_owned(), fault }));
        }
        Deleted { objects, failures }
    }
}

fn remove(object: &mut Value, pointer: &str) -> Option<Value> {
    let (parent, last) = pointer.rsplit_once('/')?;
    match object.pointer_mut(parent)? {
        Value::Object(fields) => fields.remove(&last.replace("~1", "/").replace("~0", "~")),
        Value::Array(items) => last.parse().ok().filter(|&index| index < items.len()).map(|index| items.remove(index)),
        _ => None,
    }
}
