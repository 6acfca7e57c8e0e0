//! `why` follows a wait through Applications and objects, as far as the caller may see.

use headway_model::names::annotation;
use headway_sandbox::files;
use serde_json::json;

use crate::manifests::{Edit, config_map, deployment};
use crate::waiting::eventually;
use crate::world::World;

scenarios![a_dependant_is_followed_to_the_pod_that_holds_it];

async fn a_dependant_is_followed_to_the_pod_that_holds_it(w: &World) {
    w.hold("db:1");
    w.commit(files!["db/a.yaml" => deployment("db", "db:1"), "web/a.yaml" => config_map("web", "1")]).await;
    w.start().await;
    w.add_app("db").await;
    w.add_app_with("web", json!({}).annotated(annotation::DEPENDS_ON, &w.full_name("db"))).await;
    let route = format!("GET /api/headway/v1/applications/{}/why", w.full_name("web"));
    let admin = w.admin().await;
    let kinds = async || {
        let chain = admin.ok(&route, json!(null)).await["chain"].take();
        chain.as_array().unwrap().iter().map(|link| link["kind"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    eventually("it reaches the Pod", async || kinds().await == ["Application", "Application", "Deployment", "Pod"])
        .await;

    let reader =
        w.account("reader", &format!("p, reader, applications, get, default/{}, allow", w.full_name("web"))).await;
    let seen = reader.ok(&route, json!(null)).await;
    assert_eq!((seen["chain"].as_array().unwrap().len(), &seen["done"]), (1, &json!(false)));

    w.release("db:1");
    eventually("it is done", async || admin.ok(&route, json!(null)).await["done"] == true).await;
}
