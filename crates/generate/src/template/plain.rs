//! The plain mode: `{{name}}` stands for a parameter, and any other tag stays as it is.

use serde_json::{Map, Value};

const MAX_OUTPUT_BYTES: usize = 4 << 20;

pub(super) fn fill(field: &str, text: &str, parameters: &Map<String, Value>) -> Result<String, String> {
    if !text.lines().any(|line| line.split_once("{{").is_some_and(|(_, rest)| rest.contains("}}"))) {
        return Ok(text.to_owned());
    }
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("{{") {
        let Some((tag, after)) = after.split_once("}}") else {
            let passed = text.get(..text.len() - rest.len() + before.len()).unwrap_or_default();
            let (line, column) =
                (passed.split('\n').count(), passed.chars().rev().take_while(|it| *it != '\n').count());
            return Err(format!("{field}:{line}:{}: this `{{{{` is not closed; add `}}}}`", column + 1));
        };
        filled.push_str(before);
        match parameters.get(tag.trim()).and_then(Value::as_str).filter(|_| !tag.trim().is_empty()) {
            Some(value) => filled.push_str(value),
            None => filled.extend(["{{", tag, "}}"]),
        }
        if filled.len() > MAX_OUTPUT_BYTES {
            return Err(format!("{field}: the text grows beyond {} MiB; use less of it", MAX_OUTPUT_BYTES >> 20));
        }
        rest = after;
    }
    Ok(filled + rest)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_tags_of_string_parameters_are_replaced() {
        let parameters = json!({"a": "1", "b.c": "{{a}}", "number": 5});
        let filled = |text| fill("f", text, parameters.as_object().unwrap());
        let cases = [
            ("{{a}}-{{ b.c }}", "1-{{a}}"),
            ("{{ .Values.x }} {{number}} {{}}", "{{ .Values.x }} {{number}} {{}}"),
            ("{{a", "{{a"),
            ("{{\na}}", "{{\na}}"),
        ];
        for (text, expected) in cases {
            assert_eq!(filled(text).as_deref(), Ok(expected));
        }
        assert_eq!(filled("{{a}}\né {{a"), Err("f:2:3: this `{{` is not closed; add `}}`".to_owned()));
    }
}
