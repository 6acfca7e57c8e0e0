//! The plugin generator.

use super::*;

const CALL: &str = "POST /base/api/v1/getparams.execute";

async fn with_plugin(settings: &[(&str, &str)]) -> World {
    let mut world = World::new().await;
    let url = world.server.url_of("/base");
    world.put("ConfigMap argocd/ours", &[&[("baseUrl", &*url), ("token", "$plugin.token")], settings].concat());
    world.put("Secret argocd/argocd-secret", &[("plugin.token", TOKEN)]);
    world.put("Secret argocd/own", &[("token", "marlin")]);
    world
}

fn generator() -> Value {
    json!({"configMapRef": {"name": "ours"}, "input": {"parameters": {"tier": ["a"]}}})
}

#[tokio::test]
async fn the_answer_becomes_parameters_in_both_modes() {
    let mut world = with_plugin(&[]).await;
    world.answer(CALL, json!({"output": {"parameters": [{"name": "a", "size": {"cpus": [2, true]}}]}}));
    let echo = json!({"input": {"parameters": {"tier": ["a"]}}});
    let nested = json!([{"name": "a", "size": {"cpus": [2, true]}, "generator": echo}]);
    assert_eq!(json!(world.plugin(generator()).await.unwrap()), nested);
    let [asked] = world.requests();
    assert_eq!(asked.headers["authorization"], "Bearer swordfish");
    let sent: Value = serde_json::from_str(&asked.body).unwrap();
    assert_eq!(sent, json!({"applicationSetName": "previews", "input": {"parameters": {"tier": ["a"]}}}));

    world.go_template = false;
    world.options.enable_scm_providers = false;
    let flat = json!([{"name": "a", "size.cpus.0": "2", "size.cpus.1": "true", "generator": echo}]);
    assert_eq!(json!(world.plugin(generator()).await.unwrap()), flat);
}

#[tokio::test]
async fn only_a_list_that_is_there_can_be_empty() {
    let world = with_plugin(&[("token", "$own:token")]).await;
    for body in [r#"{"output": {"parameters": []}}"#, r#"{"output": {"parameters": null}}"#] {
        world.server.on(CALL, Reply::new(200, body));
        assert_eq!(world.plugin(generator()).await, Ok(Vec::new()));
    }
    for body in ["", "{}", r#"{"output": {}}"#, r#"{"output": {"parameters": [1]}}"#, r#"{"error": "down"}"#] {
        world.server.on(CALL, Reply::new(200, body));
        says(world.plugin(generator()).await, "no list of objects in output.parameters");
    }
    world.server.on(CALL, Reply::new(500, r#"{"error": "no database"}"#));
    says(world.plugin(generator()).await, "500 Internal Server Error (no database)");
    world.all_had("authorization", "Bearer marlin");
}

#[tokio::test]
async fn settings_that_cannot_work_are_named_and_a_silent_plugin_is_given_up() {
    let cases = [
        (("token", TOKEN), "refers to no Secret"),
        (("token", "$own:typo"), "the Secret argocd/own has no value for \"typo\""),
        (("baseUrl", ""), "the ConfigMap argocd/ours has no value for \"baseUrl\""),
        (("baseUrl", "plugin:4355"), "baseUrl is no http"),
        (("requestTimeout", "1m"), "no number of seconds"),
        (("requestTimeout", "1"), "no answer came in 1s"),
    ];
    for (setting, words) in cases {
        let world = with_plugin(&[setting]).await;
        world.server.on(CALL, Reply::hang());
        says(world.plugin(generator()).await, words);
    }
}
