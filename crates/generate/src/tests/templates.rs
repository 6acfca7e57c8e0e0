use headway_model::names::finalizer;

use super::*;

const ONE: &str = "generators: [{list: {elements: [{name: web, flag: true, none: ''}]}}]";

impl World {
    async fn application(&self, spec: &str) -> Value {
        json!(self.generate(spec).await.unwrap().applications[0])
    }
}

fn value(text: &str) -> Value {
    yaml::from_str(text).unwrap()
}

#[tokio::test]
async fn keys_and_values_are_filled_in_and_what_is_empty_is_left_out() {
    let template = "
        metadata: {name: '{{- $n := (index .name) -}} {{- $n := lower $n -}} {{ $n }}', namespace: elsewhere,
                   labels: {'is-{{.name}}': '{{.none}}'}}
        spec:
          project: team
          destination: {name: '{{.none}}', server: s}
          source: {repoURL: r, helm: {valueFiles: [], valuesObject: {'{{.name}}': {count: 2, text: '{{.none}}'}}}}
          syncPolicy: {automated: {}}";
    let expected = "
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web, namespace: home, labels: {is-web: ''}, finalizers: [resources-finalizer.argocd.argoproj.io]}
        spec:
          project: team
          destination: {server: s}
          source: {repoURL: r, helm: {valuesObject: {web: {count: 2, text: ''}}}}
          syncPolicy: {automated: {}}";
    assert_eq!(World::new().await.application(&format!("{ONE}\ntemplate:{template}")).await, value(expected));
}

#[tokio::test]
async fn the_finalizer_is_added_unless_something_says_otherwise() {
    let cases = [
        (format!("{ONE}\ntemplate: {{metadata: {{name: a, finalizers: []}}}}"), json!([finalizer::RESOURCES])),
        (format!("{ONE}\ntemplate: {{metadata: {{name: a, finalizers: [own]}}}}"), json!(["own"])),
        (
            format!("{ONE}\ntemplate: {{metadata: {{name: a}}}}\nsyncPolicy: {{preserveResourcesOnDeletion: true}}"),
            Value::Null,
        ),
        ("generators: [{list: {elements: [{}]}}]\ntemplate: {metadata: {name: a}}".to_owned(), Value::Null),
    ];
    let world = World::new().await;
    for (spec, expected) in cases {
        assert_eq!(world.application(&spec).await["metadata"]["finalizers"], expected, "{spec}");
    }
}

#[tokio::test]
async fn a_generators_template_wins_where_it_is_not_empty() {
    let spec = "
        generators:
        - list:
            elements: [{name: web}]
            template:
              metadata: {labels: {b: own}}
              spec: {project: '', source: {repoURL: '', path: 'own/{{.name}}', pth: x, helm: {valuesObject: {b: 2}}}}
        template:
          metadata: {name: a, labels: {a: base, b: base}}
          spec: {project: base, source: {repoURL: base, path: base, helm: {valuesObject: {a: 1}}}}";
    let generated = World::new().await.generate(spec).await.unwrap();
    let app = json!(generated.applications[0]);
    assert_eq!(app["metadata"]["labels"], value("{a: base, b: own}"));
    let expected =
        "{project: base, destination: {}, source: {repoURL: base, path: own/web, helm: {valuesObject: {b: 2}}}}";
    assert_eq!(app["spec"], value(expected));
    assert!(generated.warnings[0].contains("list.template: an Application has no field `spec.source.pth`"));
}

#[tokio::test]
async fn a_patch_is_one_text_that_merges_and_cannot_change_the_project() {
    let template = "template: {metadata: {name: a, labels: {kept: a, gone: a}},
        spec: {project: team, destination: {server: s, namespace: shop}, source: {repoURL: r, helm: {valueFiles: [a]}}}}";
    let patched = |patch: &str| format!("{ONE}\n{template}\ntemplatePatch: {}", json!(patch));
    let world = World::new().await;
    let patch = "
metadata: {labels: {gone: null}, finalizers: [more]}
spec:
  project: default
  destination: {$patch: replace, name: other}
  source: {helm: {valueFiles: [{{ .name }}]}}
  {{- if .flag }}
  syncPolicy: {automated: {prune: {{ .flag }}}, automatic: true}
  {{- end }}";
    let generated = world.generate(&patched(patch)).await.unwrap();
    let app = json!(generated.applications[0]);
    assert_eq!(app["metadata"]["labels"], value("{kept: a}"));
    assert_eq!(app["metadata"]["finalizers"], json!(["more", finalizer::RESOURCES]));
    let expected = "{project: team, destination: {name: other}, source: {repoURL: r, helm: {valueFiles: [web]}},
        syncPolicy: {automated: {prune: true}}}";
    assert_eq!(app["spec"], value(expected));
    assert_eq!(generated.warnings.len(), 2, "{:?}", generated.warnings);

    assert_eq!(world.application(&patched("{{ if .none }}spec: 1{{ end }}\n")).await["spec"]["project"], "team");
    for (patch, cause) in [
        ("a: b\n c: d", "not YAML: line 2"),
        ("- a", "not an object"),
        ("spec: {source: {path: 1.5}}", "spec.source.path"),
    ] {
        assert_fails(
            world.generate(&patched(patch)).await,
            &["spec.templatePatch", cause, "element 1 of spec.generators[0].list"],
        );
    }
}

#[tokio::test]
async fn one_template_that_fails_fails_the_set_and_says_where() {
    let spec = |options| {
        format!(
            "
        goTemplateOptions: [{options}]
        generators: [{{list: {{elements: [{{name: a, path: p}}, {{name: b}}]}}}}]
        template: {{metadata: {{name: '{{{{.name}}}}'}}, spec: {{sources: [{{path: 'apps/{{{{ .path }}}}'}}]}}}}"
        )
    };
    let world = World::new().await;
    assert_eq!(names(&world.generate(&spec("")).await.unwrap()), ["a", "b"]);
    assert_fails(
        world.generate(&spec("missingkey=error")).await,
        &["spec.template.spec.sources[0].path:1:", "for element 2"],
    );
    assert_fails(world.generate(&spec("missingkey=eror")).await, &["spec.goTemplateOptions"]);
}

#[tokio::test]
async fn invalid_applications_are_skipped_and_the_others_go_on() {
    let spec = |elements| {
        format!(
            "
        generators: [{{list: {{elements: [{{a: good, b: x}}, {elements}]}}}}]
        template: {{metadata: {{name: '{{{{.a}}}}', labels: {{b: '{{{{.b}}}}'}}}}}}"
        )
    };
    let cases = [
        ("{a: twin, b: x}, {a: twin, b: z}", "twin", "duplicate name", true),
        ("{a: slash, b: feature/x}", "slash", "the label b cannot have the value", true),
        ("{a: Upper, b: x}", "Upper", "element 2 of spec.generators[0].list is not valid", false),
    ];
    let world = World::new().await;
    for (elements, name, reason, names_all) in cases {
        let generated = world.generate(&spec(elements)).await.unwrap();
        assert_eq!((names(&generated), generated.names_all()), (vec!["good".to_owned()], names_all));
        assert!(
            matches!(&generated.skipped[..], [it] if it.name == name && it.reason.contains(reason)),
            "{generated:?}"
        );
    }
}
