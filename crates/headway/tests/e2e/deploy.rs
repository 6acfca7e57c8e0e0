//! One Application, plain manifests.

use headway_sandbox::files;

use crate::manifests::{config_map, deployment, service};
use crate::world::World;

scenarios![a_folder_is_deployed_and_settles];

async fn a_folder_is_deployed_and_settles(w: &World) {
    let manifests = files![
        "web/web.yaml" => [deployment("web", "web:1"), service("web")],
        "web/settings.yaml" => config_map("settings", "1"),
    ];
    let commit = w.commit(manifests).await;
    w.start().await;
    w.add_app("web").await;

    w.settle_at("web", &commit).await;
    assert_eq!(w.value("settings").await, "1");
    assert_eq!(w.get("Deployment", "web").await["status"]["readyReplicas"], 1);
    assert!(w.exists("Service", "web").await);
}
