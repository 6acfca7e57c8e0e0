//! Label selectors as `kubectl -l` takes them.

use headway_model::application_set::{LabelRequirement, LabelSelector};

use crate::api::{Code, Result};

pub(crate) fn parse(text: &str) -> Result<LabelSelector> {
    let mut is_in_a_list = false;
    let parts = text.split(|character| {
        is_in_a_list = character == '(' || (is_in_a_list && character != ')');
        character == ',' && !is_in_a_list
    });
    let malformed = |part: &str| {
        Code::InvalidArgument.error(format!("{part:.100?} in the selector is not like a=b, a!=b, a, !a or a in (b,c)"))
    };
    let parts = parts.filter(|_| !text.trim().is_empty());
    let requirements = parts.map(|part| requirement(part.trim()).ok_or_else(|| malformed(part)));
    Ok(LabelSelector { match_expressions: Some(requirements.collect::<Result<_>>()?), ..LabelSelector::default() })
}

fn requirement(text: &str) -> Option<LabelRequirement> {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "-_./".contains(character);
    let (is_negated, text) = text.strip_prefix('!').map_or((false, text), |rest| (true, rest.trim_start()));
    let (key, rest) = text.split_at(text.find(|character| !is_plain(character)).unwrap_or(text.len()));
    let rest = rest.trim_start();
    let list = |word| Some(rest.strip_prefix(word)?.trim_start().strip_prefix('(')?.strip_suffix(')')?.split(','));
    let (operator, values): (_, Vec<&str>) = if rest.is_empty() {
        (if is_negated { "DoesNotExist" } else { "Exists" }, Vec::new())
    } else if is_negated {
        return None;
    } else if let Some(value) = rest.strip_prefix("!=") {
        ("NotIn", vec![value])
    } else if let Some(value) = rest.strip_prefix("==").or(rest.strip_prefix('=')) {
        ("In", vec![value])
    } else if let Some(values) = list("notin") {
        ("NotIn", values.collect())
    } else {
        ("In", list("in")?.collect())
    };
    let values: Vec<String> = values.into_iter().map(|value| value.trim().to_owned()).collect();
    (!key.is_empty() && values.iter().all(|value| value.chars().all(is_plain))).then(|| LabelRequirement {
        key: key.to_owned(),
        operator: operator.to_owned(),
        values: Some(values),
        ..LabelRequirement::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_selects_as_in_kubectl() {
        let labels =
            [("team", "shop"), ("a.example/tier", "web")].map(|(key, it)| (key.to_owned(), it.to_owned())).into();
        for text in
            ["", "team=shop", "team == shop, !env", "env!=prod", "a.example/tier in (db, web),team", "team notin(a)"]
        {
            assert!(parse(text).unwrap().matches(&labels), "{text}");
        }
        for text in ["team=", "!team", "env", "team!=shop", "team=shop,env in (a)", "team notin (a,shop)"] {
            assert!(!parse(text).unwrap().matches(&labels), "{text}");
        }
        for text in ["=a", "a=b,", "!a=b", "a in b", "a in (b", "a>1", "a=b=c", "é"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
