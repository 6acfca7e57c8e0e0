//! Evaluates a request, in the worker.

use std::collections::HashMap;

use rsjsonnet_lang::arena::Arena;
use rsjsonnet_lang::interner::InternedStr;
use rsjsonnet_lang::program::{
    Callbacks, EvalError, EvalErrorKind, EvalStackTraceItem, ImportError, NativeError, Program, Thunk, Value,
};
use rsjsonnet_lang::span::{SpanContextId, SpanId};

use super::{Request, Variable, explain};
use crate::File;
use crate::child::Parent;

/// go-jsonnet allows 500 calls. This interpreter counts every pending variable and field as well.
const MAX_FRAMES: usize = 10_000;
const MAX_CALLERS_SHOWN: usize = 5;
const MAX_MESSAGE_CHARS: usize = 2000;

pub(crate) fn evaluate(request: &Request, script: Vec<u8>, parent: &Parent) -> Result<String, String> {
    let arena = Arena::new();
    let mut program = Program::new(&arena);
    program.set_max_stack(MAX_FRAMES);
    let mut sources = Sources { parent, loaded: Vec::new(), files: HashMap::new(), failed_import: None };

    for (name, variable) in &request.external {
        let thunk = sources.variable(&mut program, format!("<extVar {name}>"), variable)?;
        program.add_ext_var(program.intern_str(name), &thunk);
    }
    let root = sources.load_file(&mut program, File { path: request.file.clone(), content: script })?;
    let mut value = program.eval_value(&root, &mut sources).map_err(|error| sources.explain(&program, error))?;
    if value.is_function() {
        let mut arguments = Vec::new();
        for (name, variable) in &request.arguments {
            let thunk = sources.variable(&mut program, format!("<tla {name}>"), variable)?;
            arguments.push((program.intern_str(name), thunk));
        }
        let called = program.eval_call(&root, &[], &arguments, &mut sources);
        value = called.map_err(|error| sources.explain(&program, error))?;
    }
    program.manifest_json(&value, false).map_err(|error| sources.explain(&program, error))
}

struct Sources<'a, 'p> {
    parent: &'a Parent,
    loaded: Vec<Source>,
    files: HashMap<String, Thunk<'p>>,
    /// The interpreter's own error has no room for the cause.
    failed_import: Option<String>,
}

struct Source {
    context: SpanContextId,
    name: String,
    is_file: bool,
    text: Vec<u8>,
}

impl<'p> Sources<'_, 'p> {
    fn variable(&mut self, program: &mut Program<'p>, name: String, variable: &Variable) -> Result<Thunk<'p>, String> {
        match variable {
            Variable::Text(text) => Ok(program.value_to_thunk(&Value::string(text))),
            Variable::Code(code) => self.load(program, name, false, code.clone().into_bytes()),
        }
    }

    fn load_file(&mut self, program: &mut Program<'p>, file: File) -> Result<Thunk<'p>, String> {
        if let Some(thunk) = self.files.get(&file.path) {
            return Ok(thunk.clone());
        }
        let thunk = self.load(program, file.path.clone(), true, file.content)?;
        self.files.insert(file.path, thunk.clone());
        Ok(thunk)
    }

    fn load(
        &mut self,
        program: &mut Program<'p>,
        name: String,
        is_file: bool,
        text: Vec<u8>,
    ) -> Result<Thunk<'p>, String> {
        let (context, _) = program.span_manager_mut().insert_source_context(text.len());
        let thunk = program.load_source(context, &text, true, &name);
        self.loaded.push(Source { context, name, is_file, text });
        thunk.map_err(|error| {
            let (span, cause) = explain::load_error(error);
            self.report(program, &cause, [span])
        })
    }

    fn fetch(&mut self, program: &Program<'p>, from: SpanId, path: &str) -> Result<File, ImportError> {
        let importer = self.source_of(program, from).filter(|(source, _)| source.is_file);
        self.parent.import(importer.map(|(source, _)| source.name.as_str()), path).map_err(|cause| {
            self.failed_import = Some(self.report(program, &format!("cannot import {path:?}: {cause}"), [from]));
            ImportError
        })
    }

    /// None within the standard library.
    fn source_of(&self, program: &Program<'p>, span: SpanId) -> Option<(&Source, usize)> {
        let (context, offset, _) = program.span_manager().get_span(span);
        Some((self.loaded.iter().rfind(|source| source.context == context)?, offset))
    }

    fn explain(&mut self, program: &Program<'p>, error: EvalError) -> String {
        if let (EvalErrorKind::ImportFailed { .. }, Some(message)) = (&error.kind, self.failed_import.take()) {
            return message;
        }
        let (span, cause) = explain::evaluation_error(error.kind);
        let callers = error.stack_trace.iter().rev().filter_map(explain::frame);
        self.report(program, &cause, span.into_iter().chain(callers))
    }

    /// `spans` are innermost first.
    fn report(&self, program: &Program<'p>, cause: &str, spans: impl IntoIterator<Item = SpanId>) -> String {
        let cause: String = cause.chars().take(MAX_MESSAGE_CHARS).collect();
        let mut places = Vec::new();
        for (source, offset) in spans.into_iter().filter_map(|span| self.source_of(program, span)) {
            let line = 1 + source.text.iter().take(offset).filter(|&&byte| byte == b'\n').count();
            let place = format!("{}:{line}", source.name);
            if !places.contains(&place) {
                places.push(place);
            }
            if places.len() > MAX_CALLERS_SHOWN {
                break;
            }
        }
        match places.as_slice() {
            [] => cause,
            [place] => format!("{place}: {cause}"),
            [place, callers @ ..] => format!("{place}: {cause} (from {})", callers.join(", ")),
        }
    }
}

impl<'p> Callbacks<'p> for Sources<'_, 'p> {
    fn import(&mut self, program: &mut Program<'p>, from: SpanId, path: &str) -> Result<Thunk<'p>, ImportError> {
        let file = self.fetch(program, from, path)?;
        self.load_file(program, file).map_err(|message| {
            self.failed_import = Some(message);
            ImportError
        })
    }

    fn import_str(&mut self, program: &mut Program<'p>, from: SpanId, path: &str) -> Result<String, ImportError> {
        Ok(String::from_utf8_lossy(&self.fetch(program, from, path)?.content).into_owned())
    }

    fn import_bin(&mut self, program: &mut Program<'p>, from: SpanId, path: &str) -> Result<Vec<u8>, ImportError> {
        Ok(self.fetch(program, from, path)?.content)
    }

    fn trace(&mut self, _: &mut Program<'p>, _: &str, _: &[EvalStackTraceItem]) {}

    fn native_call(
        &mut self,
        _: &mut Program<'p>,
        _: InternedStr<'p>,
        _: &[Value<'p>],
    ) -> Result<Value<'p>, NativeError> {
        Err(NativeError)
    }
}
