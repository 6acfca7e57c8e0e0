//! What the user gives: files, answers to questions, and the values of flags.

use std::io::{IsTerminal, Read, stdin};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use headway_model::names::API_VERSION;
use headway_model::{parse_duration, yaml};
use serde_json::Value;

use crate::api::collect;
use crate::connection::body_of;
use crate::fields::{Fields, either};
use crate::output::write_note;

const MAX_FILE_BYTES: usize = 64 << 20;

/// `-` is standard input.
fn bytes(path: &str) -> Result<Vec<u8>> {
    let reader: std::io::Result<Box<dyn Read>> = match path {
        "-" => Ok(Box::new(stdin())),
        _ => std::fs::File::open(path).map(|file| Box::new(file) as _),
    };
    let mut bytes = Vec::new();
    let read = reader.and_then(|reader| reader.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {path}"))?;
    ensure!(bytes.len() <= MAX_FILE_BYTES, "{path} is over {} MiB", MAX_FILE_BYTES >> 20);
    Ok(bytes)
}

pub fn text(path: &str) -> Result<String> {
    Ok(yaml::decode(&bytes(path)?).with_context(|| format!("{path} is not text"))?.replace("\r\n", "\n"))
}

pub fn optional_text(path: &Option<String>) -> Result<Option<String>> {
    path.as_deref().map(text).transpose()
}

pub async fn file_or_url(place: &str) -> Result<Vec<u8>> {
    if !place.starts_with("http://") && !place.starts_with("https://") {
        return bytes(place);
    }
    let fetch = async {
        let request = reqwest::Client::builder().timeout(Duration::from_secs(60)).build()?.get(place);
        let reply = request.send().await.and_then(reqwest::Response::error_for_status);
        collect(body_of(reply.map_err(reqwest::Error::without_url)?), MAX_FILE_BYTES).await
    };
    fetch.await.with_context(|| format!("cannot fetch {}", headway_model::redact_repo_url(place)))
}

/// The objects of a file or URL, which must all be of this kind.
pub async fn objects(place: &str, kind: &str) -> Result<Vec<Value>> {
    let bytes = file_or_url(place).await?;
    objects_in(&bytes, kind).with_context(|| format!("cannot use {}", headway_model::redact_repo_url(place)))
}

/// The command says what they are and may name them, so a `spec` is all that each needs.
fn objects_in(bytes: &[u8], kind: &str) -> Result<Vec<Value>> {
    let (text, mut objects) = (yaml::decode(bytes)?, Vec::new());
    for document in yaml::documents(&text) {
        let yaml::Document { value, line } = document?;
        let is_list = value.text("kind").ends_with("List");
        for mut object in if is_list { value.list("items").to_vec() } else { vec![value] } {
            let (api_version, written) = (either(object.text("apiVersion"), API_VERSION), object.text("kind"));
            ensure!(
                api_version == API_VERSION && (written == kind || (written.is_empty() && object["spec"].is_object())),
                "line {line}: this is no {kind} of {API_VERSION}; remove it"
            );
            object.set("apiVersion", API_VERSION);
            object.set("kind", kind);
            objects.push(object);
        }
    }
    ensure!(!objects.is_empty(), "it holds no {kind}");
    Ok(objects)
}

pub fn ask(question: &str) -> Result<String> {
    write_note(&format!("{question}: "));
    let mut answer = String::new();
    let length = stdin().read_line(&mut answer)?;
    // A terminal has echoed the end of the line.
    if length == 0 || !stdin().is_terminal() {
        write_note("\n");
    }
    ensure!(length > 0, "standard input has no answer to \"{question}\"; pass it as a flag");
    Ok(answer.trim_end_matches(['\r', '\n']).to_owned())
}

/// `given`, or else an answer that is not shown as it is typed.
pub fn secret(given: Option<String>, question: &str) -> Result<String> {
    match given {
        Some(secret) => Ok(secret),
        None if stdin().is_terminal() => {
            write_note(&format!("{question}: "));
            let terminals = [console::Term::stderr(), console::Term::stdout()];
            let terminal = terminals.into_iter().find(console::Term::is_term);
            Ok(terminal.context("there is no terminal to ask on; pass it as a flag")?.read_secure_line()?)
        }
        None => ask(question),
    }
}

pub fn agrees(question: &str) -> bool {
    ask(&format!("{question} [y/N]")).is_ok_and(|answer| matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// Whether a person is there to see a question and answer it.
pub fn is_attended() -> bool {
    stdin().is_terminal() && std::io::stdout().is_terminal()
}

/// Fails unless the user agrees to `action`, such as "Delete web".
pub fn insist(action: &str) -> Result<()> {
    ensure!(agrees(&format!("{action}?")), "cancelled");
    Ok(())
}

/// Lets the user change `value` as YAML, and stores it unless they leave it as it is. No edit is ever lost.
pub async fn edit(value: &Value, store: impl AsyncFn(Value) -> Result<()>) -> Result<()> {
    let file = tempfile::Builder::new().prefix("headway-").suffix(".yaml").tempfile()?;
    std::fs::write(file.path(), yaml::to_string(value))?;
    let editor = either(&std::env::var("EDITOR").unwrap_or_default(), "vi").to_owned();
    loop {
        let status = program(&editor, "EDITOR")?.arg(file.path()).status();
        ensure!(status.with_context(|| format!("cannot run {editor}; set EDITOR"))?.success(), "{editor} has failed");
        let attempt = async {
            let edited: Value = yaml::from_str(&yaml::decode(&std::fs::read(file.path())?)?)?;
            if edited == *value || edited.is_null() {
                note!("Nothing has changed");
                return Ok(());
            }
            store(edited).await
        };
        let Err(error) = attempt.await else { return Ok(()) };
        if !(is_attended() && agrees(&format!("{error:#}\nEdit it again?"))) {
            return Err(error.context(format!("nothing was stored; your edit is kept in {}", file.keep()?.1.display())));
        }
    }
}

/// A program and its arguments, from the variable of this name.
pub fn program(line: &str, variable: &str) -> Result<std::process::Command> {
    let words = shlex::split(line).unwrap_or_default();
    let (program, arguments) = words.split_first().with_context(|| format!("{variable} is not a command"))?;
    let mut command = std::process::Command::new(program);
    command.args(arguments);
    Ok(command)
}

pub fn pair(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).context("write NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub fn map(pairs: &[(String, String)]) -> Option<Value> {
    (!pairs.is_empty()).then(|| pairs.iter().cloned().collect())
}

/// A Go duration, or a number of days, in seconds.
pub fn lifetime(text: &str) -> Result<u64> {
    let days = || text.strip_suffix('d')?.parse::<u64>().ok()?.checked_mul(24 * 3600);
    // Zero means for ever, so less than a second is rounded up.
    let seconds = parse_duration(text).map(|it| it.as_secs() + u64::from(it.subsec_nanos() > 0)).or_else(days);
    seconds.context("write a duration such as 30m, 12h or 7d")
}

#[test]
fn a_file_needs_only_specs_and_may_hold_nothing_else() {
    let read = |text: &str| objects_in(text.as_bytes(), "Application").map_err(|error| error.to_string());
    let found = read("\u{feff}spec: {}\r\n---\r\n---\r\n{kind: List, items: [{kind: Application}]}").unwrap();
    assert!(found.len() == 2 && found.iter().all(|it| it["apiVersion"] == API_VERSION && it["kind"] == "Application"));
    assert!(read("spec: {}\n---\n{apiVersion: v1, kind: Service, spec: {}}").unwrap_err().starts_with("line 3"));
    for other in ["", "words", "[1]", "replicas: 1", "{apiVersion: app.k8s.io/v1beta1, kind: Application}"] {
        assert!(read(other).is_err(), "{other}");
    }
}
