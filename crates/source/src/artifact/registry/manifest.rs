//! Which layer of an OCI manifest holds the files.

use serde::Deserialize;

use crate::artifact::address::is_digest;
use crate::artifact::store::Packing;

/// Indexes too, or a registry would say that the tag is not there.
pub(super) const ACCEPTED: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json";

const MAX_LAYERS: usize = 10;
const CHART_CONFIG: &str = "application/vnd.cncf.helm.config.v1+json";
const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
/// What Helm pushed before 3.7.
const OLD_CHART_LAYER: &str = "application/tar+gzip";
const TAR_LAYERS: [&str; 2] = ["application/vnd.oci.image.layer.v1.tar", "application/vnd.oci.image.layer.v1.tar+gzip"];

#[derive(Deserialize)]
struct Manifest {
    config: Option<Descriptor>,
    layers: Option<Vec<Descriptor>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Descriptor {
    media_type: String,
    digest: String,
}

/// The digest of the one layer with content. Others, such as signatures, are passed over.
pub(super) fn content_layer(manifest: &[u8]) -> Result<(String, Packing), String> {
    let manifest: Manifest =
        serde_json::from_slice(manifest).map_err(|_| "its manifest is malformed; push it again")?;
    let layers = manifest.layers.ok_or("it is an index of manifests, not an artifact; push one with a single layer")?;
    if layers.len() > MAX_LAYERS {
        return Err(format!("it has {} layers; push it with at most {MAX_LAYERS}", layers.len()));
    }
    let is_chart = manifest.config.is_some_and(|config| config.media_type == CHART_CONFIG);
    let has_content = |kind: &str| match is_chart {
        true => [CHART_LAYER, OLD_CHART_LAYER].contains(&kind),
        false => ["tar", "tar+gzip", "tar.gzip"].iter().any(|suffix| kind.ends_with(suffix)),
    };
    let content: Vec<_> = layers.into_iter().filter(|layer| has_content(&layer.media_type)).collect();
    let [Descriptor { media_type, digest }] = <[_; 1]>::try_from(content)
        .map_err(|all| format!("it has {} layers with content; push it with exactly one tar archive", all.len()))?;
    if !is_digest(&digest) {
        return Err("its layer has no SHA-256 digest; push it again".to_owned());
    }
    match media_type.as_str() {
        kind if is_chart || kind == CHART_LAYER => Ok((digest, Packing::Chart)),
        kind if TAR_LAYERS.contains(&kind) => Ok((digest, Packing::Tar)),
        kind => Err(format!("its layer has the media type {kind:.100}; push it as {}", TAR_LAYERS.join(" or "))),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn exactly_one_layer_has_content() {
        let [tar, gzip] = TAR_LAYERS;
        let cases: [(&str, &[&str], Result<Packing, &str>); 8] = [
            ("", &[tar], Ok(Packing::Tar)),
            ("", &["application/vnd.in-toto+json", gzip], Ok(Packing::Tar)),
            (
                CHART_CONFIG,
                &[CHART_LAYER, "application/vnd.cncf.helm.chart.provenance.v1.prov", tar],
                Ok(Packing::Chart),
            ),
            ("", &[CHART_LAYER], Ok(Packing::Chart)),
            ("", &[], Err("0 layers with content")),
            ("", &[tar, gzip], Err("2 layers with content")),
            ("", &["text/plain"; 11], Err("11 layers")),
            ("", &["application/vnd.docker.image.rootfs.diff.tar.gzip"], Err("has the media type")),
        ];
        for (config, layers, expected) in cases {
            let digest = format!("sha256:{}", "a".repeat(64));
            let described: Vec<_> = layers.iter().map(|kind| json!({"mediaType": kind, "digest": digest})).collect();
            let manifest = json!({"config": {"mediaType": config}, "layers": described}).to_string();
            match (content_layer(manifest.as_bytes()), expected) {
                (Err(error), Err(expected)) => assert!(error.contains(expected), "{error}"),
                (found, expected) => assert_eq!(found.ok(), expected.ok().map(|it| (digest, it)), "{layers:?}"),
            }
        }
        assert!(content_layer(br#"{"manifests": []}"#).unwrap_err().contains("an index"));
    }
}
