//! Helm runs Go's own text/template and Sprig, so its answers are the right ones.
//!
//! Each line in `cases/` is a template, in which `␤` is a line break. Those after `! ` must fail.

use std::collections::HashSet;
use std::path::Path;
use std::process::{Command, Output};

use data_encoding::BASE64;
use headway_sandbox::tools::{HELM, Toolbox};

use super::{DATA, data, render_with};
use crate::{Error, ErrorKind, MissingKey, Options, functions};

const CASES: [&str; 5] = [
    include_str!("cases/language.txt"),
    include_str!("cases/printf.txt"),
    include_str!("cases/strings.txt"),
    include_str!("cases/numbers.txt"),
    include_str!("cases/collections.txt"),
];

fn cases(must_fail: bool) -> Vec<String> {
    let lines = CASES.iter().flat_map(|file| file.lines()).filter(|line| !line.starts_with("# "));
    let wanted = lines.filter(|line| line.starts_with("! ") == must_fail);
    wanted.map(|line| line.trim_start_matches("! ").replace('␤', "\n")).collect()
}

fn ours(case: &str) -> Result<String, Error> {
    // Helm offers no other treatment of missing keys.
    render_with(case, &data(), &Options { missing_key: MissingKey::Zero, ..Options::default() })
}

/// A chart that prints the output of each case as a comment, in base 64 so that Helm changes nothing in it.
fn write_chart(folder: &Path, cases: &[String]) {
    let write = |name: &str, text: &str| std::fs::write(folder.join(name), text).unwrap();
    std::fs::create_dir_all(folder.join("templates")).unwrap();
    write("Chart.yaml", "apiVersion: v2\nname: oracle\nversion: 1.0.0\n");
    write("data.json", DATA);
    let mut main = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: answers}\n".to_owned();
    for (number, case) in cases.iter().enumerate() {
        write(&format!("templates/_{number}.tpl"), case);
        let output = format!(r#"include "oracle/templates/_{number}.tpl" (.Files.Get "data.json" | fromJson)"#);
        main.push_str(&format!("#= {{{{ {output} | b64enc }}}}.\n"));
    }
    write("templates/answers.yaml", &main);
}

async fn helm(folder: &Path, verb: &str, charts: &[String]) -> Output {
    let [helm] = Toolbox::from_env().provide([HELM]).await.unwrap();
    let mut command = Command::new(helm);
    command.arg(verb).args(charts).current_dir(folder).env_clear().env("HOME", folder).env("TZ", "UTC");
    command.output().unwrap()
}

#[tokio::test]
async fn what_helm_renders_is_rendered_the_same() {
    let (folder, cases) = (tempfile::tempdir().unwrap(), cases(false));
    write_chart(&folder.path().join("chart"), &cases);
    let output = helm(folder.path(), "template", &["./chart".into()]).await;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    let answers: Vec<_> = printed.lines().filter_map(|line| line.strip_prefix("#= ")?.strip_suffix('.')).collect();
    assert_eq!(answers.len(), cases.len());
    let differences = cases.iter().zip(answers).filter_map(|(case, answer)| {
        let (theirs, ours) = (String::from_utf8(BASE64.decode(answer.as_bytes()).unwrap()).unwrap(), ours(case));
        (ours.as_ref() != Ok(&theirs)).then(|| format!("{case}\n  helm: Ok({theirs:?})\n  ours: {ours:?}\n"))
    });
    let differences: String = differences.collect();
    assert!(differences.is_empty(), "{differences}");
}

/// `helm template` stops at the first error, but `helm lint` renders any number of charts and reports on each.
#[tokio::test]
async fn what_helm_refuses_is_refused() {
    let (folder, cases) = (tempfile::tempdir().unwrap(), cases(true));
    let control = "{{ .text }}".to_owned();
    let charts = cases.iter().chain([&control]).enumerate().map(|(number, case)| {
        write_chart(&folder.path().join(number.to_string()), std::slice::from_ref(case));
        number.to_string()
    });
    let printed = String::from_utf8(helm(folder.path(), "lint", &charts.collect::<Vec<_>>()).await.stdout).unwrap();
    let mut failed: Vec<_> = printed.split("==> Linting").skip(1).map(|report| report.contains("[ERROR]")).collect();
    assert_eq!((failed.pop(), failed.len()), (Some(false), cases.len()), "{printed}");
    let differences = cases.iter().zip(failed).filter_map(|(case, has_failed)| {
        let ours = ours(case);
        let is_refused =
            ours.as_ref().is_err_and(|error| matches!(error.kind, ErrorKind::Syntax | ErrorKind::Execution));
        (!has_failed || !is_refused).then(|| format!("{case}\n  helm failed: {has_failed}\n  ours: {ours:?}\n"))
    });
    let differences: String = differences.collect();
    assert!(differences.is_empty(), "{differences}");
}

#[test]
fn every_function_is_compared_with_helm_and_is_in_the_manual() {
    let words = |text: &'static str| text.split(|it: char| !it.is_alphanumeric() && it != '_').collect::<HashSet<_>>();
    let compared: HashSet<_> = CASES.into_iter().flat_map(words).collect();
    let (documented, mut seen) = (words(include_str!("../../../../docs/templates.md")), HashSet::new());
    for (name, _) in functions::all() {
        assert!(seen.insert(name), "{name} is defined twice");
        assert!(documented.contains(name) || name.starts_with("must"), "{name} is not in the manual");
        // Helm lacks the first two, and its linter ignores the third.
        let is_tested_apart = ["normalize", "slugify", "fail"].contains(&name)
            || ours(&format!("{{{{ {name} }}}}")).is_err_and(|error| error.kind == ErrorKind::Unsupported);
        assert!(compared.contains(name) || is_tested_apart, "{name} has no case");
    }
}
