//! Fills parameters into text, in either of the two template modes. Each string is a template of its own.

mod application;
mod fields;
mod patch;
mod plain;
mod validity;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use headway_gotemplate::{Data, ErrorKind, GoType, MissingKey, Options, Template};
use headway_model::Digester;
use headway_model::application_set::ApplicationSet;
use jiff::Timestamp;
use serde_json::{Map, Value};

pub(crate) use self::application::Mould;
pub(crate) use self::validity::{is_object_name, sift};
use crate::budget::Budget;
use crate::parameters::Parameters;

pub(crate) struct Templater {
    /// None in the plain mode.
    go: Option<Options>,
    /// With the parameters it seeds the random functions, which so give the same in every process.
    identity: String,
    /// The latest template of each field.
    parsed: RefCell<HashMap<String, (String, Template)>>,
}

/// A templater with one set of parameters.
pub(crate) struct Scope<'a> {
    templater: &'a Templater,
    pub parameters: &'a Parameters,
    now: Timestamp,
    converted: OnceCell<(Data, u64)>,
}

impl Templater {
    pub fn new(set: &ApplicationSet) -> Result<Self, String> {
        let mut go = (set.spec.go_template == Some(true)).then(Options::default);
        if let Some(options) = &mut go {
            let mut written = set.spec.go_template_options.iter().flatten();
            written.try_for_each(|it| options.apply(it)).map_err(|error| format!("spec.goTemplateOptions: {error}"))?;
        }
        let identity = set.metadata.uid.as_deref().unwrap_or(set.name()).to_owned();
        Ok(Self { go, identity, parsed: RefCell::default() })
    }

    pub fn is_go(&self) -> bool {
        self.go.is_some()
    }

    pub fn with<'a>(&'a self, parameters: &'a Parameters, now: Timestamp) -> Scope<'a> {
        Scope { templater: self, parameters, now, converted: OnceCell::new() }
    }
}

impl Scope<'_> {
    /// `field` is where the text stands in the set.
    pub fn fill(&self, field: &str, text: &str) -> Result<String, String> {
        match &self.templater.go {
            _ if !text.contains("{{") => Ok(text.to_owned()),
            Some(options) => self.run(field, text, options.clone()).map_err(|error| error.to_string()),
            None => plain::fill(field, text, &self.parameters.values),
        }
    }

    /// Leaves the text as it is if it needs other parameters than these.
    pub fn fill_if_possible(&self, field: &str, text: &str) -> Result<String, String> {
        let Some(options) = &self.templater.go else { return self.fill(field, text) };
        match self.run(field, text, Options { missing_key: MissingKey::Error, ..options.clone() }) {
            Err(error) if error.kind == ErrorKind::Execution => Ok(text.to_owned()),
            result => result.map_err(|error| error.to_string()),
        }
    }

    /// Fills every string and every key. As in Argo CD, a key whose value is null is dropped.
    pub fn fill_all(&self, field: &str, value: &Value, budget: &mut Budget) -> Result<Value, String> {
        let fill = |field: &str, text: &str, budget: &mut Budget| {
            let filled = self.fill(field, text)?;
            budget.spend(filled.len() + 32).map_err(|cause| format!("{field}: {cause}")).map(|()| filled)
        };
        Ok(match value {
            Value::String(text) => fill(field, text, budget)?.into(),
            Value::Array(items) => {
                let fill = |(index, item)| self.fill_all(&format!("{field}[{index}]"), item, budget);
                items.iter().enumerate().map(fill).collect::<Result<_, _>>()?
            }
            Value::Object(object) => {
                let mut filled = Map::new();
                for (key, value) in object.iter().filter(|(_, value)| !value.is_null()) {
                    let field = format!("{field}.{key}");
                    filled.insert(
                        fill(&format!("the key of {field}"), key, budget)?,
                        self.fill_all(&field, value, budget)?,
                    );
                }
                filled.into()
            }
            other => other.clone(),
        })
    }

    fn run(&self, field: &str, text: &str, options: Options) -> Result<String, headway_gotemplate::Error> {
        let (data, seed) = self.converted.get_or_init(|| self.convert());
        let options = Options { now: self.now, seed: *seed, ..options };
        let mut parsed = self.templater.parsed.borrow_mut();
        if let Some((_, template)) = parsed.get(field).filter(|(known, _)| known == text) {
            return template.render(data, &options);
        }
        let template = Template::parse(field, text)?;
        let rendered = template.render(data, &options);
        parsed.insert(field.to_owned(), (text.to_owned(), template));
        rendered
    }

    fn convert(&self) -> (Data, u64) {
        let json = Value::Object(self.parameters.values.clone());
        let mut data = Data::new(&json);
        self.parameters.string_maps.iter().for_each(|path| data.set_type(path, GoType::StringMap));
        let digest = Digester::default().part(&self.templater.identity).part(json.to_string()).finish();
        (data, digest.as_ref().first_chunk().copied().map_or(0, u64::from_le_bytes))
    }
}
