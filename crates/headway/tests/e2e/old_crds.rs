//! The CRDs that an older Argo CD has left, which drop the fields that came later.

use serde_json::json;

use crate::sets::{publish, reach, rolled_out, says, versions};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::World;

scenarios![alone: a_rollout_keeps_its_order_without_the_field_that_turns_automation_off];

async fn a_rollout_keeps_its_order_without_the_field_that_turns_automation_off(w: &World) {
    let is_of_applications = |crd: &serde_json::Value| crd["spec"]["names"]["kind"] == "Application";
    let mut crd = headway_model::crds::definitions().into_iter().find(is_of_applications).unwrap();
    let flag = json!({"type": "boolean"});
    let spec = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    spec["properties"]["syncPolicy"]["properties"]["automated"] =
        json!({"type": "object", "properties": {"prune": flag, "selfHeal": flag, "allowEmpty": flag}});
    w.objects().patch("CustomResourceDefinition", "", crd["metadata"]["name"].as_str().unwrap(), &crd).await.unwrap();
    let is_old = async || {
        let request = http::Request::get("/openapi/v3/apis/argoproj.io/v1alpha1").body(Vec::new()).unwrap();
        let document = w.objects().client().request_text(request).await.unwrap_or_default();
        headway_plan::rollout::automation::crd_has_the_switch(document.as_bytes()) == Some(false)
    };
    eventually("the server has the old CRD", is_old).await;

    let policy = json!({"syncPolicy": {"automated": {"prune": true, "selfHeal": true}}});
    rolled_out(w, json!({"spec": {"template": {"spec": policy}}})).await;
    assert!(w.app("prod").await["spec"]["syncPolicy"]["automated"].is_null());
    w.hold("dev:2");
    publish(w, "2").await;
    reach(w, ["2", "1", "1"]).await;
    w.delete("Deployment", "prod").await;
    reach(w, ["2", "1", "1"]).await;
    consistently(seconds(2), "the later steps wait", async || versions(w).await == ["2", "1", "1"]).await;
    w.release("dev:2");
    reach(w, ["2"; 3]).await;
    says(w, "Rollout has completed").await;
    assert_eq!(w.status("prod").await["operationState"]["operation"]["sync"]["prune"], true);
}
