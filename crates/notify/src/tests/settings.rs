//! The ConfigMap, subscriptions and templates.

use serde_json::{Value, json};

use super::{NOON, app, config, scene};
use crate::{Answer, Config, Destination, Question, Scene, Subject, Uncomposed};

#[test]
fn each_fault_is_named_and_harms_no_other_key() {
    assert_eq!(config("").problems, []);
    assert!(config("").is_in_use() && !Config::parse(&Default::default(), &Default::default()).is_in_use());
    let config = config(
        r#"
        service.pigeon: "token: $token"
        service.webhook.c: "{url: 'http://127.0.0.1:1/$token', headers: [{name: k, value: $gone}]}"
        trigger.bad: "- when: app.status =="
        trigger.good: "- {when: true, send: [t, lost], colour: red}"
        template.bad: "message: '{{ nope }}'"
        subscriptions: "- {recipients: ['mail:x'], triggers: [good]}"
        config.yaml: "triggers: []"
        "#
        .replace("\n        ", "\n")
        .as_str(),
    );
    let problems: Vec<_> = config.problems.iter().map(ToString::to_string).collect();
    let expected = [
        "config.yaml: it is not read",
        "service.pigeon: services of the type `pigeon` are not supported",
        "service.webhook.c: `headers.value` has a `$` reference",
        "template.bad: message:1:",
        "trigger.bad: when:1:14: expected a value",
        "trigger.good: `colour` has no effect",
        "subscriptions: there is no service mail",
        "trigger.good: there is no template lost",
    ];
    assert_eq!(problems.len(), expected.len(), "{problems:#?}");
    problems.iter().zip(expected).for_each(|(problem, start)| assert!(problem.starts_with(start), "{problem}"));
    assert!(config.triggers.contains_key("good") && config.services.contains_key("c"));
    assert_eq!(Vec::from_iter(config.names_of("service")), ["a", "b", "c", "pigeon"]);
}

const TRIGGERS: &str = r"
trigger.x: '- when: true'
trigger.w: '- when: true'
trigger.z: '- when: true'
defaultTriggers: '[x]'
defaultTriggers.b: '[w, z]'
subscriptions: |
  - {recipients: ['a:prod'], selector: 'env in (prod)'}
  - {recipients: [b], triggers: [on-rollout-held]}
";

fn subscribed(subject: &Subject, of_the_project: Value) -> Vec<String> {
    let project = serde_json::from_value(json!({"metadata": {"annotations": of_the_project}})).unwrap();
    let found = config(TRIGGERS).subscriptions(subject, Some(&project));
    let pairs = found.by_trigger.iter().flat_map(|(trigger, all)| all.iter().map(move |to| (trigger, to)));
    pairs
        .map(|(trigger, to)| format!("{trigger} {}:{}", to.service, to.recipient))
        .chain(found.problems.clone())
        .collect()
}

#[test]
fn every_form_of_subscription_is_read() {
    let list = "[{trigger: [w], destinations: [{service: a, recipients: [1, two]}]}, {destinations: [{service: a, recipients: [c]}]}]";
    let cases: [(&str, &str, &[&str]); 6] = [
        ("subscribe.w.a", "one; two;", &["w a:one", "w a:two"]),
        ("subscribe.w.a", "", &["w a:"]),
        ("subscribe.a", "one", &["x a:one"]),
        ("subscribe.b", "one", &["w b:one", "z b:one"]),
        ("subscriptions", list, &["w a:1", "w a:two", "x a:c"]),
        (
            "subscribe.on-rollout-held.a",
            "",
            &["the subscription to on-rollout-held has no effect here; put it on an ApplicationSet"],
        ),
    ];
    for (key, value, expected) in cases {
        let annotations = json!({format!("notifications.argoproj.io/{key}"): value});
        assert_eq!(subscribed(&app(json!({"metadata": {"annotations": annotations}})), json!({})), expected);
        assert_eq!(subscribed(&app(json!({})), annotations), expected);
    }
    let legacy = json!({"z.recipients.argocd-notifications.argoproj.io": "a:one, a:two"});
    assert_eq!(subscribed(&app(json!({})), legacy), ["z a:one", "z a:two"]);
    assert_eq!(subscribed(&app(json!({"metadata": {"labels": {"env": "prod"}}})), json!({})), ["x a:prod"]);
    assert_eq!(subscribed(&Subject::Set(Default::default()), json!({})), ["on-rollout-held b:"]);
    for (key, value) in [("subscribe.lost.a", ""), ("subscribe.x.lost", ""), ("subscriptions", "{")] {
        let found = subscribed(&app(json!({})), json!({format!("notifications.argoproj.io/{key}"): value}));
        assert!(
            matches!(found.as_slice(), [problem] if problem.contains("lost") || problem.contains("cannot be read"))
        );
    }
    let crowd: Vec<_> = (0..5000).map(|number| number.to_string()).collect();
    assert_eq!(
        subscribed(&app(json!({})), json!({"notifications.argoproj.io/subscribe.a": crowd.join(";")})).len(),
        101
    );
}

fn expanded(text: &str, scene: &Scene) -> Result<Value, Uncomposed> {
    let config = config(&format!("context: 'site: 7'\ntemplate.u: {}", json!(json!({"message": text}).to_string())));
    config.preview(&["u".to_owned()], &Destination::parse("a:team"), scene).map(|mut it| it["message"].take())
}

#[test]
fn templates_see_what_they_see_in_argo_cd() {
    let source =
        json!({"repoURL": "git@git.example:shop/web.git", "helm": {"parameters": [{"name": "tag", "value": "2"}]}});
    let operation = json!({"info": [{"name": "why", "value": "asked"}]});
    let mut scene = scene(app(json!({"spec": {"source": source}, "operation": operation, "x": 12_000_000})));
    let author = "{{ (call .repo.GetCommitMetadata \"ab\").Author }}";
    assert_eq!(expanded(author, &scene), Err(Uncomposed::Lacks(Question::Commit("ab".into()))));
    let commit = Answer::Commit { author: "A".into(), message: String::new(), date: NOON, tags: Vec::new() };
    let parameters = [("tag".to_owned(), "1".to_owned()), ("size".to_owned(), "3".to_owned())].into();
    let (value_files, values, images) = Default::default();
    let details = Answer::Details { tool: "Helm".into(), value_files, values, parameters, images };
    scene.facts.extend([(Question::Commit("ab".into()), Ok(commit)), (Question::Details, Ok(details))]);
    let cases = [
        (author, "A"),
        ("{{.serviceType}} {{.recipient}} {{.context.site}} {{.context.notificationType}}", "a team 7 a"),
        ("{{.app.x}} {{.app.gone.field}} {{.appProject}} {{.secrets.token | len}}", "12000000 <no value> map[] 6"),
        ("{{call .repo.RepoURLToHTTPS .app.spec.source.repoURL}}", "https://git.example/shop/web.git"),
        ("{{call .repo.RepoURLToHTTPS \"ssh://u:p@git.example:22/a/b\"}}", "https://git.example:22/a/b"),
        ("{{call .repo.QueryEscape (call .repo.FullNameByRepoURL .app.spec.source.repoURL)}}", "shop%2Fweb"),
        (
            "{{with (call .repo.GetAppDetails).Helm}}{{.GetParameterValueByName \"tag\"}}{{.GetParameterValueByName \"size\"}}{{end}}",
            "23",
        ),
        (
            "{{(call .time.Now).Unix}} {{(call .time.Parse \"2030-01-02T03:04:05+01:00\").UTC.Format .time.Kitchen}}",
            "1900000000 2:04AM",
        ),
        ("{{call .strings.ReplaceAll \"a-b\" \"-\" \"+\" | call .strings.ToUpper}}", "A+B"),
        ("{{call .sync.GetInfoItem .app \"why\"}}", "asked"),
    ];
    for (text, expected) in cases {
        assert_eq!(expanded(text, &scene), Ok(json!(expected)), "{text}");
    }
    for text in ["{{fail .secrets.token}}", "{{call .time.Parse .secrets.token}}", "{{range until 99999999}}{{end}}"] {
        let Err(Uncomposed::Failed(failure)) = expanded(text, &scene) else { panic!("{text}") };
        assert!(!failure.may_pass && !failure.message.contains("s3cr3t"), "{failure:?}");
    }
}

#[test]
fn a_later_template_adds_to_an_earlier_one() {
    let config = config("template.u: 'webhook: {a: {path: /u}}'\ntemplate.v: 'webhook: {b: {path: /v}}'");
    let merged = config.preview(&["t", "u", "v"].map(str::to_owned), &Destination::default(), &scene(app(json!({}))));
    assert_eq!(merged, Ok(json!({"message": "hello", "webhook": {"a": {"path": "/u"}, "b": {"path": "/v"}}})));
}

#[test]
fn a_message_with_quotes_does_not_break_the_json_that_it_is_pasted_into() {
    let compose = |attachments: &str| {
        let template = json!(json!({"slack": {"attachments": attachments}}).to_string());
        let config = config(&format!("service.slack: 'token: $token'\ntemplate.u: {template}"));
        let scene = scene(app(json!({"status": {"conditions": [{"type": "SyncError", "message": "no \"a\\b\"\n"}]}})));
        config.compose(&["u".to_owned()], &Destination::parse("slack:ops"), &scene).is_ok()
    };
    assert!(compose(r#"[{"text": "{{range .app.status.conditions}}{{.message}}{{end}}"}]"#));
    assert!(!compose(r#"[{"text": {{range .app.status.conditions}}{{.message}}{{end}}}]"#));
}
