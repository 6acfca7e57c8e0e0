//! `helm.parameters` as arguments.
//!
//! Anyone on the machine can read a command line, so a string goes through a file: `--set-file` gives helm the same
//! value. Numbers, booleans and null have no such form, since a values file would turn an integer into a float.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Parameter {
    pub name: String,
    pub value: String,
    pub force_string: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Assignment {
    /// A whole `--set` or `--set-string` argument.
    Argument(String),
    Text {
        name: String,
        text: String,
    },
    List {
        name: String,
        items: Vec<String>,
    },
}

/// Of a repeated name the last wins, except that one with `forceString` beats any without, as in Argo CD.
pub(super) fn assignments(mut parameters: Vec<Parameter>) -> Vec<Assignment> {
    parameters.sort_by_key(|parameter| parameter.force_string);
    keep_last(parameters, |parameter| parameter.name.clone()).into_iter().map(assignment).collect()
}

pub(super) fn keep_last<T>(items: Vec<T>, name: impl Fn(&T) -> String) -> Vec<T> {
    let mut seen = std::collections::HashSet::new();
    let mut kept: Vec<T> = items.into_iter().rev().filter(|item| seen.insert(name(item))).collect();
    kept.reverse();
    kept
}

/// Whether helm reads all of `name` as one key. Otherwise `--set-file` would take a part of it for a path.
pub(super) fn is_one_key(name: &str) -> bool {
    split(name, &['=', ',']).is_some_and(|parts| parts.len() == 1)
}

fn assignment(Parameter { name, value, force_string }: Parameter) -> Assignment {
    let list = value.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    let escaped = if list.is_some() { value.clone() } else { escape_commas(&value) };
    let parts = match list {
        Some(list) if split(list, &['}']).is_some_and(|parts| parts.len() == 1) => split(list, &[',']),
        _ if value.starts_with('{') => None,
        _ => split(&escaped, &[',']).filter(|parts| parts.len() == 1),
    };
    match parts.filter(|parts| is_one_key(&name) && (force_string || parts.iter().all(|part| is_string(part)))) {
        Some(items) if list.is_some() => Assignment::List { name, items },
        Some(parts) => Assignment::Text { name, text: parts.concat() },
        None if force_string => Assignment::Argument(format!("--set-string={name}={escaped}")),
        None => Assignment::Argument(format!("--set={name}={escaped}")),
    }
}

fn escape_commas(value: &str) -> String {
    let mut escaped = String::with_capacity(value.len());
    for character in value.chars() {
        if character == ',' && !escaped.ends_with('\\') {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Cuts at each separator that no backslash escapes, and removes the escapes. None if the text ends in half of one.
fn split(text: &str, separators: &[char]) -> Option<Vec<String>> {
    let (mut parts, mut part) = (Vec::new(), String::new());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => part.push(characters.next()?),
            _ if separators.contains(&character) => parts.push(std::mem::take(&mut part)),
            _ => part.push(character),
        }
    }
    parts.push(part);
    Some(parts)
}

/// Whether `--set` leaves the text a string.
fn is_string(text: &str) -> bool {
    let is_word = ["true", "false", "null", "0"].iter().any(|word| text.eq_ignore_ascii_case(word));
    !is_word && (text.starts_with('0') || text.parse::<i64>().is_err())
}
