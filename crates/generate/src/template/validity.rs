//! Which of the generated Applications can be stored.

use std::collections::BTreeMap;

use headway_model::application::Application;

use crate::Skipped;

/// Takes each Application with what it was made for. Of those that share a name none is kept, since to choose one
/// would let the order of the generators decide what is deployed.
pub(crate) fn sift(made: Vec<(Application, String)>) -> (Vec<Application>, Vec<Skipped>) {
    let mut by_name = BTreeMap::<String, Vec<_>>::new();
    made.into_iter().for_each(|it| by_name.entry(it.0.name().to_owned()).or_default().push(it));
    let (mut kept, mut skipped) = (Vec::new(), Vec::new());
    for (name, mut namesakes) in by_name {
        let reason = match namesakes.as_slice() {
            [(_, origin), ..] if !is_object_name(&name) => Some(format!(
                "the name made for {origin} is not valid; use at most 253 lower-case letters, digits, `-` and `.`"
            )),
            [(_, first), (_, second), ..] => {
                Some(format!("{first} and {second} give a duplicate name; put a parameter in it that tells them apart"))
            }
            [(application, _)] => fault(application),
            [] => None,
        };
        match reason {
            Some(reason) => skipped.push(Skipped { name: name.chars().take(300).collect(), reason }),
            None => kept.extend(namesakes.pop().map(|(application, _)| application)),
        }
    }
    (kept, skipped)
}

fn fault(application: &Application) -> Option<String> {
    const RULE: &str = "use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at either end";
    let metadata = &application.metadata;
    let (labels, annotations) = (metadata.labels.iter().flatten(), metadata.annotations.iter().flatten());
    if let Some((key, _)) = labels.clone().find(|(key, _)| !is_key(key)) {
        return Some(format!("the label key \"{key:.300}\" is not valid; after any prefix, {RULE}"));
    }
    if let Some((key, _)) = annotations.into_iter().find(|(key, _)| !is_key(&key.to_lowercase())) {
        return Some(format!("the annotation key \"{key:.300}\" is not valid; after any prefix, {RULE}"));
    }
    let (key, value) = labels.into_iter().find(|(_, value)| !value.is_empty() && !is_word(value))?;
    Some(format!("the label {key} cannot have the value \"{value:.100}\"; {RULE}"))
}

pub(crate) fn is_object_name(name: &str) -> bool {
    let is_allowed = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '-';
    name.len() <= 253 && name.split('.').all(|part| has_plain_ends(part) && part.chars().all(is_allowed))
}

fn is_key(key: &str) -> bool {
    key.split_once('/').map_or_else(|| is_word(key), |(prefix, name)| is_object_name(prefix) && is_word(name))
}

fn is_word(text: &str) -> bool {
    text.len() <= 63 && has_plain_ends(text) && text.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
}

fn has_plain_ends(text: &str) -> bool {
    let is_plain = |it: char| it.is_ascii_alphanumeric();
    text.starts_with(is_plain) && text.ends_with(is_plain)
}
