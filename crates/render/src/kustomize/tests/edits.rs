use headway_sandbox::files;
use serde_json::json;

use super::{bench, built_directly, component, config_map, web};
use crate::helm::tests::bench::{Bench, names};

/// With what a careless reader or writer of YAML would change.
const KUSTOMIZATION: &str = r#"
Resources: [web.yaml]
NAMEPREFIX: old-
commonLabels: {team: a}
commonAnnotations: {a: "yes", b: "010", c: "1e3", d: 2024-01-01, e: "~", f: "two\n lines ", g: "12:30"}
labels:
- {pairs: {tier: front}, includeTemplates: yes}
images:
- {name: web, newName: mirror/web, newTag: "1.10"}
- {name: b, newName: a}
- {name: a, newTag: first}
imageTags:
- {name: side, newTag: old}
replicas: [{name: web, count: 2}]
components: [../parts/a]
configMapGenerator:
- {name: made, literals: [a=on, 'b="quoted"'], options: &options {disableNameSuffixHash: on}}
- {name: other, options: {<<: *options}}
"#;

async fn overlay() -> Bench {
    let bench = bench("").await;
    let images = ["web:1", "side", "b", "host:5000/c:1", "d"];
    let containers: Vec<_> =
        (0..).zip(images).map(|(n, image)| json!({"name": format!("c{n}"), "image": image})).collect();
    let spec = json!({"selector": {"matchLabels": {"app": "web"}}, "template": {"spec": {"containers": containers}}});
    bench.write(files![
        "web/web.yaml" =>
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": spec}),
        "web/kustomization.yaml" => KUSTOMIZATION,
    ]);
    for name in ["a", "b", "c"] {
        bench.write(files![
            format!("parts/{name}/kustomization.yaml") => component(json!({"resources": ["map.yaml"]})),
            format!("parts/{name}/map.yaml") => config_map(name),
        ]);
    }
    bench
}

#[tokio::test]
async fn each_option_does_what_its_edit_command_does() {
    let bench = overlay().await;
    let cases: [(_, &[&str]); 9] = [
        (
            json!({"namePrefix": "-p-", "nameSuffix": "-1", "namespace": "no"}),
            &["set nameprefix -- -p-", "set namesuffix -- -1", "set namespace no"],
        ),
        (
            json!({"images": ["web:2", "host:5000/c:1@sha256:ab", "d=e:$ARGOCD_APP_REVISION_SHORT", "side=other"]}),
            &["set image web:2 host:5000/c:1@sha256:ab d=e:0123456 side=other"],
        ),
        (
            json!({"images": ["web=*:3", "side=other:*", "d=*:*@sha256:ab"]}),
            &["set image web=*:3 side=other:* d=*:*@sha256:ab"],
        ),
        (
            json!({"replicas": [{"name": "web", "count": 3}, {"name": "web", "count": "0"}]}),
            &["set replicas web=3 web=0"],
        ),
        (
            json!({"commonLabels": {"team": "$ARGOCD_APP_NAME", "n": "1"}, "forceCommonLabels": true}),
            &["add label --force team:team_web n:1"],
        ),
        (json!({"commonLabels": {"x": "y"}, "labelWithoutSelector": true}), &["add label --without-selector x:y"]),
        (
            json!({"commonLabels": {"x": "y"}, "labelWithoutSelector": true, "labelIncludeTemplates": true,
                "commonAnnotations": {"x": "\"$X:y\""}}),
            &["add label --without-selector --include-templates x:y", "add annotation x:\"$X:y\""],
        ),
        (
            json!({"commonAnnotations": {"a": "$ARGOCD_APP_NAMESPACE"}, "commonAnnotationsEnvsubst": true,
                "forceCommonAnnotations": true}),
            &["add annotation --force a:shop"],
        ),
        (json!({"components": ["../parts/a", "../parts/*"]}), &["add component ../parts/a ../parts/*"]),
    ];
    for (options, commands) in cases {
        bench.write(files!["web/kustomization.yaml" => KUSTOMIZATION]);
        let ours = bench.render(web(options.clone())).await;
        // `kustomize edit` keeps a field only if it is spelled in the usual way.
        bench.write(files!["web/kustomization.yaml" => KUSTOMIZATION.replace("NAMEPREFIX", "namePrefix")]);
        for command in commands {
            bench.directly("web", &["kustomize", "edit"].into_iter().chain(command.split(' ')).collect::<Vec<_>>());
        }
        assert_eq!(ours, built_directly(&bench, ""), "{options}");
    }
}

#[tokio::test]
async fn patches_and_optional_components_are_appended() {
    let bench = overlay().await;
    bench.write(files!["web/patch.yaml" => "- {op: replace, path: /metadata/name, value: renamed}"]);
    let options = json!({
        "components": ["../parts/b", "../parts/later"],
        "ignoreMissingComponents": true,
        "patches": [
            {"patch": "- {op: replace, path: /metadata/name, value: inline}", "target": {"name": "a"}},
            {"path": "patch.yaml", "target": {"name": "b"}, "options": {"allowNameChange": true}},
        ],
    });
    assert_eq!(names(&bench.render(web(options)).await), "old-inline old-made old-other old-renamed old-web");
}

#[tokio::test]
async fn an_edit_that_kustomize_would_refuse_is_refused() {
    let bench = overlay().await;
    let cases = [
        (json!({"images": ["web"]}), "changes nothing"),
        (json!({"replicas": [{"name": "web", "count": "many"}]}), "not a whole number"),
        (json!({"commonLabels": {"team": "b"}}), "forceCommonLabels"),
        (json!({"commonAnnotations": {"a": "b"}}), "forceCommonAnnotations"),
        (json!({"commonLabels": {"x": "y"}, "labelIncludeTemplates": true}), "labelWithoutSelector"),
        (json!({"components": ["../parts/later"]}), "ignoreMissingComponents"),
        (json!({"components": ["../../out"], "ignoreMissingComponents": true}), "outside the repository"),
        (json!({"patches": [{"path": "/private"}]}), "outside the repository"),
        (json!({"version": "v4.5.7"}), "`kustomize.path.v4.5.7`"),
    ];
    for (options, expected) in cases {
        bench.assert_refused(web(options), expected);
    }
}
