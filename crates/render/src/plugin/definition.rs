//! A `plugin.yaml`.

use std::io::Read;
use std::path::{Path, PathBuf};

use headway_model::yaml;
use serde::Deserialize;
use serde_json::Value;

use super::command::CommandLine;
use super::pattern::Pattern;
use super::protocol::Announcement;

const KIND: &str = "ConfigManagementPlugin";
const MAX_BYTES: u64 = 4 << 20;

#[derive(Debug)]
pub(super) struct Definition {
    /// With the version, as Applications and the socket spell it.
    pub name: String,
    pub init: Option<CommandLine>,
    pub generate: CommandLine,
    pub discovery: Option<Discovery>,
    pub static_parameters: Vec<Announcement>,
    pub dynamic_parameters: Option<CommandLine>,
    pub preserves_file_modes: bool,
    pub wants_git_credentials: bool,
}

#[derive(Debug)]
pub(super) enum Discovery {
    Files(Pattern),
    Command(CommandLine),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot use the plugin in {file:?}: {cause}")]
pub struct InvalidDefinition {
    pub(super) file: PathBuf,
    pub(super) cause: String,
}

impl Definition {
    pub fn load(file: &Path) -> Result<Self, InvalidDefinition> {
        let mut text = String::new();
        let read = std::fs::File::open(file).and_then(|it| it.take(MAX_BYTES).read_to_string(&mut text));
        let parsed = read.map_err(|error| error.to_string()).and_then(|_| Self::parse(&text));
        parsed.map_err(|cause| InvalidDefinition { file: file.to_owned(), cause })
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let document: Value = yaml::from_str(text).map_err(|error| error.to_string())?;
        if document["kind"] != KIND {
            return Err(format!("`kind` must be {KIND}"));
        }
        let spec = &document["spec"];
        let name = match (field::<String>(&document, "metadata.name")?, &spec["version"]) {
            (name, _) if name.is_empty() => return Err("`metadata.name` is missing".to_owned()),
            (name, Value::String(version)) if !version.is_empty() => format!("{name}-{version}"),
            (name, Value::Number(version)) => format!("{name}-{version}"),
            (name, _) => name,
        };
        if name.contains('/') {
            return Err(format!("the name {name:?} must not contain a `/`"));
        }
        Ok(Self {
            name,
            init: command(&document, "spec.init")?,
            generate: command(&document, "spec.generate")?.ok_or("`spec.generate.command` is missing")?,
            discovery: discovery(&document)?,
            static_parameters: field(&document, "spec.parameters.static")?,
            dynamic_parameters: command(&document, "spec.parameters.dynamic")?,
            preserves_file_modes: field(&document, "spec.preserveFileMode")?,
            wants_git_credentials: field(&document, "spec.provideGitCreds")?,
        })
    }
}

/// The first rule that is set.
fn discovery(document: &Value) -> Result<Option<Discovery>, String> {
    let file_name: String = field(document, "spec.discover.fileName")?;
    let glob: String = field(document, "spec.discover.find.glob")?;
    let pattern = match (file_name.is_empty(), glob.is_empty()) {
        (false, _) => Pattern::file_name(&file_name),
        (true, false) => Pattern::glob(&glob),
        (true, true) => return Ok(command(document, "spec.discover.find")?.map(Discovery::Command)),
    };
    pattern.map(|pattern| Some(Discovery::Files(pattern))).map_err(|error| format!("`spec.discover`: {error}"))
}

fn command(document: &Value, path: &str) -> Result<Option<CommandLine>, String> {
    let words = |name| {
        let words: Vec<Value> = field(document, &format!("{path}.{name}"))?;
        let text = |word| match word {
            Value::String(word) => Ok(word),
            // As in `[sleep, 1]`.
            Value::Number(_) | Value::Bool(_) => Ok(word.to_string()),
            _ => Err(format!("`{path}.{name}` must be a list of strings; quote {word}")),
        };
        words.into_iter().map(text).collect::<Result<Vec<_>, String>>()
    };
    let (mut command, arguments) = (words("command")?.into_iter(), words("args")?);
    Ok(command.next().map(|program| CommandLine { program, arguments: command.chain(arguments).collect() }))
}

/// What is absent or null has its default.
fn field<'a, T: Deserialize<'a> + Default>(document: &'a Value, path: &str) -> Result<T, String> {
    match path.split('.').fold(document, |value, key| &value[key]) {
        Value::Null => Ok(T::default()),
        value => T::deserialize(value).map_err(|error| format!("`{path}`: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(spec: &str) -> Result<Definition, String> {
        Definition::parse(&format!("kind: {KIND}\nmetadata: {{name: p}}\nspec: {{{spec}}}"))
    }

    #[test]
    fn the_version_joins_the_name_and_the_arguments_join_the_command() {
        let spec = "version: v1.0, init: null, generate: {command: [sh, -c], args: [sleep, 1]}, discover: {}";
        let definition = parse(spec).unwrap();
        assert_eq!(definition.name, "p-v1.0");
        assert_eq!(definition.generate.arguments, ["-c", "sleep", "1"]);
        assert!(definition.init.is_none() && definition.discovery.is_none());
    }

    #[test]
    fn a_faulty_definition_names_its_field() {
        let cases = [
            ("generate: {args: [x]}", "`spec.generate.command` is missing"),
            ("generate: {command: sh}", "`spec.generate.command`: invalid type"),
            ("generate: {command: [echo, {a: b}]}", "must be a list of strings"),
            ("generate: {command: [x]}, discover: {fileName: '[a'}", "`spec.discover`: \"[a\" is not a valid glob"),
            ("generate: {command: [x]}, version: ../v1", "must not contain a `/`"),
        ];
        for (spec, expected) in cases {
            let error = parse(spec).err().unwrap();
            assert!(error.contains(expected), "{spec}: {error}");
        }
        assert!(Definition::parse("kind: ConfigMap").is_err_and(|error| error.contains(KIND)));
    }
}
