//! From what a plugin prints to manifests.

use headway_model::{Manifest, Origin, ReadError, read_manifests, yaml};
use serde_json::value::RawValue;

const NAME: &str = "output";

/// Reads YAML documents, or JSON objects one after another.
pub(super) fn read(printed: &[u8]) -> Result<Vec<Manifest>, String> {
    let text = yaml::decode(printed).map_err(|error| format!("its output cannot be decoded: {error}"))?;
    let objects = serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>();
    let manifests = match text.trim_start().starts_with('{').then(|| objects.collect::<Result<Vec<_>, _>>()) {
        Some(Ok(objects)) => objects.iter().try_fold(Vec::new(), |mut all, object| {
            all.extend(read_manifests(".json", object.get().as_bytes())?);
            Ok(all)
        }),
        _ => read_manifests(NAME, text.as_bytes()),
    };
    manifests.map_err(|ReadError { line, cause, .. }| {
        format!("line {line} of its output: {cause}; print only manifests there, and all else to standard error")
    })
}

/// A sidecar passes on no line numbers, so the plugin itself is the origin however it runs.
pub(super) fn attribute(manifests: &mut [Manifest], plugin: &str) {
    let origin = Origin { file: format!("plugin {plugin}").into(), line: 1 };
    manifests.iter_mut().for_each(|manifest| manifest.origin = origin.clone());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn yaml_and_json_streams_are_read_and_anything_else_is_an_error() {
        let json = |name| format!(r#"{{"apiVersion": "v1", "kind": "Secret", "metadata": {{"name": "{name}"}}}}"#);
        let list = format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{}, {}]}}"#, json("a"), json("b"));
        for printed in [json("a") + "\n" + &json("b"), json("a") + "\n---\n" + &json("b") + "\n---\n", list] {
            let names: Vec<_> = read(printed.as_bytes()).unwrap().into_iter().map(|it| it.name).collect();
            assert_eq!(names, ["a", "b"], "{printed}");
        }
        assert_eq!(read(b"\n"), Ok(Vec::new()));
        assert!(read(b"Downloading charts\n").is_err_and(|error| error.starts_with("line 1 of its output")));
    }
}
