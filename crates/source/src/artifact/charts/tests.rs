use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

use super::index::Index;

fn read(text: impl AsRef<[u8]>) -> Result<Index, String> {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Index::read(file.path()).unwrap()
}

const YAML: &str = "\
apiVersion: v1
# A comment.
entries:
  empty:
  web:
  - annotations: {version: 9.9.9, urls: [decoy]}
    dependencies:
    - {name: db, version: 8.8.8}
    description: |
      version: 7.7.7 · naïve 🚢
    digest: abc
    urls: [web-1.10.tgz, mirror]
    appVersion: &shared 1.10
    version: *shared
  - null
  - name: without a version
generated: 2026-01-01T00:00:00Z
";

#[test]
fn yaml_json_and_gzip_give_the_same_index() {
    let json = r#" {"entries": {"empty": null, "web": [
        {"dependencies": [{"version": "8"}], "digest": "abc", "urls": ["web-1.10.tgz", "mirror"], "version": "1.10"},
        null, {"name": "without a version"}]}}"#;
    let flow = "{entries: {empty: [], web: [{digest: abc, urls: [web-1.10.tgz], version: 1.10}]}}";
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(YAML.as_bytes()).unwrap();
    let stray_byte = [YAML.as_bytes(), b"note: caf\xe9\n"].concat();

    let index = read(YAML).unwrap();
    let [release] = &*index.0["web"] else { panic!("{index:?}") };
    assert_eq!((&*release.version, release.url.as_deref()), ("1.10", Some("web-1.10.tgz")));
    let others = [format!("\u{feff}{YAML}"), YAML.replace('\n', "\r\n"), json.into(), flow.into()];
    for other in others.map(Vec::from).into_iter().chain([gzip.finish().unwrap(), stray_byte]) {
        assert_eq!(read(&other).as_ref(), Ok(&index), "{}", String::from_utf8_lossy(&other));
    }
}

#[test]
fn versions_are_chosen_as_helm_chooses_them() {
    let versions = ["1.0.0+b", "v1.0.0", "1.2.3", "1.2.10", "v2.0.0", "3.0.0-rc.1", "nightly"];
    let entries = versions.map(|version| format!("  - version: {version}\n")).concat();
    let index = read(format!("entries:\n  web:\n{entries}")).unwrap();
    let cases = [
        ("v1.0.0", Some("v1.0.0")),
        ("2.0.0", Some("v2.0.0")),
        ("v1.2.3", Some("1.2.3")),
        ("1.2", Some("1.2.10")),
        ("*", Some("v2.0.0")),
        (">=2.0.0-0", Some("3.0.0-rc.1")),
        ("nightly", Some("nightly")),
        ("1.2.4", None),
        ("HEAD", None),
    ];
    for (wanted, expected) in cases {
        assert_eq!(index.find("web", wanted).map(|release| &*release.version), expected, "{wanted}");
    }
}

#[test]
fn a_broken_index_is_an_error() {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::none());
    gzip.write_all(YAML.as_bytes()).unwrap();
    let cut_short = gzip.finish().unwrap()[..60].to_vec();
    let cases = [
        (Vec::from("entries:\n  web: [\n"), "not YAML, at line"),
        (Vec::from(r#"{"entries": {"web": [{"version": "1"#), "not YAML"),
        (Vec::from("- entries"), "no `entries`"),
        (Vec::from(format!("entries: {}", "[".repeat(100_000))), "not YAML"),
        (cut_short, "compressed data is damaged"),
    ];
    for (text, expected) in cases {
        let flaw = read(text).unwrap_err();
        assert!(flaw.contains(expected), "{flaw}");
    }
}
