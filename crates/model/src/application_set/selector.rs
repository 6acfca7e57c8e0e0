//! Kubernetes' label selector, in a form that keeps unknown fields.

use std::collections::BTreeMap;

lossless_structs! {
    /// Selects what matches all of its labels and expressions.
    #[schemars(extend("x-kubernetes-map-type" = "atomic"))]
    pub struct LabelSelector {
        pub match_labels: Option<BTreeMap<String, String>>,
        pub match_expressions: Option<Vec<LabelRequirement>>,
    }

    pub struct LabelRequirement {
        pub key: String,
        /// `In`, `NotIn`, `Exists` or `DoesNotExist`.
        pub operator: String,
        pub values: Option<Vec<String>>,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the expression for {key:?} {cause}")]
pub struct InvalidSelector {
    key: String,
    cause: &'static str,
}

impl LabelSelector {
    /// As `kubectl -l` takes it.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut is_in_a_list = false;
        let parts = text.split(|character| {
            is_in_a_list = character == '(' || (is_in_a_list && character != ')');
            character == ',' && !is_in_a_list
        });
        let malformed = |part: &str| format!("{part:.100?} in the selector is not like a=b, a!=b, a, !a or a in (b,c)");
        let parts = parts.filter(|_| !text.trim().is_empty());
        let requirements = parts.map(|part| requirement(part.trim()).ok_or_else(|| malformed(part)));
        Ok(Self { match_expressions: Some(requirements.collect::<Result<_, _>>()?), ..Self::default() })
    }

    /// Whether it selects everything.
    pub fn is_empty(&self) -> bool {
        self.match_labels.iter().all(BTreeMap::is_empty) && self.match_expressions.iter().all(Vec::is_empty)
    }

    /// Values may be any text, since a selector also serves for parameters.
    pub fn check(&self) -> Result<(), InvalidSelector> {
        for LabelRequirement { key, operator, values, .. } in self.match_expressions.iter().flatten() {
            let cause = match (operator.as_str(), values.iter().all(Vec::is_empty)) {
                ("In" | "NotIn", false) | ("Exists" | "DoesNotExist", true) => continue,
                ("In" | "NotIn", true) => "has no `values`; add some",
                ("Exists" | "DoesNotExist", false) => "has `values`, which its operator does not take; remove them",
                _ => "has an unknown operator; use In, NotIn, Exists or DoesNotExist",
            };
            return Err(InvalidSelector { key: key.clone(), cause });
        }
        Ok(())
    }

    /// For a selector that has passed [`Self::check`].
    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        let meets = |LabelRequirement { key, operator, values, .. }: &LabelRequirement| {
            let is_in = values.iter().flatten().any(|value| labels.get(key) == Some(value));
            match operator.as_str() {
                "In" => is_in,
                "NotIn" => !is_in,
                "Exists" => labels.contains_key(key),
                "DoesNotExist" => !labels.contains_key(key),
                _ => false,
            }
        };
        self.match_labels.iter().flatten().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().flatten().all(meets)
    }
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
            assert!(LabelSelector::parse(text).unwrap().matches(&labels), "{text}");
        }
        for text in ["team=", "!team", "env", "team!=shop", "team=shop,env in (a)", "team notin (a,shop)"] {
            assert!(!LabelSelector::parse(text).unwrap().matches(&labels), "{text}");
        }
        for text in ["=a", "a=b,", "!a=b", "a in b", "a in (b", "a>1", "a=b=c", "é"] {
            assert!(LabelSelector::parse(text).is_err(), "{text}");
        }
    }
}
