mod outbox;
mod settings;
mod triggers;

use std::collections::BTreeMap;

use headway_model::yaml;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{Config, Facts, Scene, Subject};

const NOON: Timestamp = Timestamp::constant(1_900_000_000, 0);

const HOOKS: &str = "
service.webhook.a: 'url: http://127.0.0.1:1/a'
service.webhook.b: 'url: http://127.0.0.1:1/b'
template.t: 'message: hello'
";

/// From the ConfigMap's `data`, in YAML.
fn config(data: &str) -> Config {
    let secrets = BTreeMap::from([("token".to_owned(), "s3cr3t".to_owned())]);
    Config::parse(&yaml::from_str(&format!("{HOOKS}{data}")).unwrap(), &secrets)
}

fn app(fields: Value) -> Subject {
    let mut app = json!({"metadata": {"name": "web"}, "spec": {"project": "default", "destination": {}}});
    for (name, value) in fields.as_object().unwrap() {
        app[name] = value.clone();
    }
    Subject::Application(serde_json::from_value(app).unwrap())
}

fn scene(subject: Subject) -> Scene {
    Scene { subject, project: None, facts: Facts::new(), now: NOON }
}
