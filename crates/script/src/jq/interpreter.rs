//! Runs an expression, in the worker. jaq's own `del` fails on absent parents and adds nulls, so it is asked only
//! for the paths.

use std::collections::{BTreeSet, HashMap};

use jaq_core::data::JustLut;
use jaq_core::load::{self, Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Filter, Vars};
use jaq_json::Val;
use serde_json::Value;

use super::Fault;

const MAX_COMPILED: usize = 128;

#[derive(Default)]
pub(crate) struct Interpreter {
    compiled: HashMap<String, Result<Filter<JustLut<Val>>, Fault>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Step<'a> {
    Field(&'a str),
    Item(usize),
}

impl Interpreter {
    /// The pointers to remove or else the fault, in JSON.
    pub fn answer(&mut self, expression: &str, object: &str) -> Result<String, String> {
        serde_json::to_string(&self.pointers(expression, object)).map_err(|error| error.to_string())
    }

    fn pointers(&mut self, expression: &str, object: &str) -> Result<Vec<String>, Fault> {
        if self.compiled.len() >= MAX_COMPILED {
            self.compiled.clear();
        }
        let filter = self.compiled.entry(expression.to_owned()).or_insert_with(|| compile(expression));
        let filter = filter.as_ref().map_err(Fault::clone)?;
        let unreadable = || Fault::Misfit("the object nests too deeply".to_owned());
        let input = jaq_json::read::parse_single(object.as_bytes()).map_err(|_| unreadable())?;
        let object: Value = serde_json::from_str(object).map_err(|_| unreadable())?;
        let mut places = BTreeSet::new();
        for path in filter.id.run((Ctx::<JustLut<Val>>::new(&filter.lut, Vars::new([])), input)) {
            let path = path.map_err(|stop| explain(&stop.get_err().map(|it| it.to_string()).unwrap_or_default()))?;
            let path: Vec<Value> = serde_json::from_str(&path.to_string()).map_err(|_| explain(""))?;
            places.extend(locate(&object, &path).unwrap_or_default());
        }
        // Backwards, so that no removal moves what is still to be removed.
        Ok(places.iter().rev().map(|place| pointer(place)).collect())
    }
}

fn compile(expression: &str) -> Result<Filter<JustLut<Val>>, Fault> {
    let code = format!("{{}} as $ENV | path({expression}\n)");
    let gojq = load::parse(include_str!("gojq.jq"), |parser| parser.defs()).unwrap_or_default();
    let definitions = jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs()).chain(gojq);
    let arena = Arena::default();
    let modules = Loader::new(definitions).load(&arena, File { code: code.as_str(), path: () }).map_err(|errors| {
        let expected = errors.iter().find_map(|(_, error)| match error {
            load::Error::Lex(errors) => errors.first().map(|(expected, _)| expected.as_str()),
            load::Error::Parse(errors) => errors.first().map(|(expected, _)| expected.as_str()),
            load::Error::Io(_) => None,
        });
        Fault::Invalid(format!("it is not valid jq (expected {})", expected.unwrap_or("a path")))
    })?;
    let functions = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs());
    Compiler::default().with_funs(functions).compile(modules).map_err(|errors| {
        let names: Vec<_> = errors.iter().flat_map(|(_, undefined)| undefined).map(|(name, _)| *name).collect();
        Fault::Invalid(format!("`{}` is not defined; write a key with a dash as .\"a-b\"", names.join("`, `")))
    })
}

/// jaq's messages quote the object's values, so only their gist is passed on.
fn explain(message: &str) -> Fault {
    let gist = if message.starts_with("cannot use null as iterable") {
        "it iterates over a field that is absent; write `[]?` to allow that"
    } else if message.starts_with("invalid path expression") {
        "it gives a value, and not a place in the object"
    } else {
        "it meets a value of a type that it cannot handle"
    };
    Fault::Misfit(gist.to_owned())
}

/// The places that `path` names: one, or the items of a slice. None if there is nothing there.
fn locate<'a>(object: &'a Value, path: &[Value]) -> Option<Vec<Vec<Step<'a>>>> {
    let (mut here, mut steps, mut slice) = (object, Vec::new(), None);
    for part in path {
        if let Value::String(name) = part {
            let (name, value) = here.as_object()?.get_key_value(name)?;
            steps.push(Step::Field(name));
            here = value;
            continue;
        }
        let items = here.as_array()?;
        let (start, end) = slice.take().unwrap_or((0, items.len()));
        let absolute = |index: f64| if index < 0.0 { end as f64 + index } else { start as f64 + index };
        if let Some(index) = part.as_f64() {
            let index = Some(absolute(index)).filter(|index| (start as f64..end as f64).contains(index))? as usize;
            steps.push(Step::Item(index));
            here = items.get(index)?;
        } else {
            let bound = |name| Some((absolute(part.get(name)?.as_f64()?) as usize).min(end).max(start));
            slice = Some((bound("start").unwrap_or(start), bound("end").unwrap_or(end)));
        }
    }
    Some(match slice {
        Some((start, end)) => (start..end).map(|index| [steps.as_slice(), &[Step::Item(index)]].concat()).collect(),
        None => vec![steps],
    })
}

fn pointer(place: &[Step]) -> String {
    let part = |step: &Step| match step {
        Step::Field(name) => format!("/{}", name.replace('~', "~0").replace('/', "~1")),
        Step::Item(index) => format!("/{index}"),
    };
    place.iter().map(part).collect()
}
