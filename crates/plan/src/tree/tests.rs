use headway_model::Tracking;
use serde_json::json;

use super::*;

fn node(api_version: &str, kind: &str, name: &str, owner: Option<&Node>, mut object: Value) -> Node {
    let owners = owner.iter().map(|Node { id, .. }| {
        json!({"apiVersion": id.object_type().api_version(), "kind": id.kind, "name": id.name, "uid": id.uid})
    });
    let owners: Vec<_> = owners.collect();
    object["metadata"] =
        json!({"name": name, "namespace": "shop", "uid": format!("{kind}-{name}"), "ownerReferences": owners});
    Node::of(&ObjectType::new(api_version, kind), &object, &Tracking::default())
}

fn grown(roots: &[&Node], others: &[&Node], permits: fn(&ObjectKey) -> bool) -> Tree {
    let all: Vec<_> = roots.iter().chain(others).map(|node| Arc::new(Node::clone(node))).collect();
    let nodes = Families::new(&all).descend(roots.iter().copied().cloned().collect(), permits);
    Tree { nodes, orphaned_nodes: Vec::new() }
}

fn uids<'a>(nodes: impl IntoIterator<Item = &'a Node>) -> Vec<&'a str> {
    nodes.into_iter().map(|node| node.id.uid.as_str()).collect()
}

#[test]
fn children_are_found_by_uid_and_only_where_the_project_permits() {
    let deployment = node("apps/v1", "Deployment", "web", None, json!({}));
    let namesake = Node { id: Reference { uid: "earlier".to_owned(), ..deployment.id.clone() }, ..deployment.clone() };
    let set = node("apps/v1", "ReplicaSet", "web-1", Some(&deployment), json!({}));
    let left_over = node("apps/v1", "ReplicaSet", "web-0", Some(&namesake), json!({}));
    let pod = node("v1", "Pod", "web-1-a", Some(&set), json!({}));
    let mut elsewhere = node("v1", "Pod", "web-1-b", Some(&set), json!({}));
    elsewhere.id.namespace = "other".to_owned();
    let others = [&pod, &left_over, &set, &elsewhere];

    let tree = grown(&[&deployment], &others, |_| true);
    assert_eq!(uids(&tree.nodes), ["Deployment-web", "ReplicaSet-web-1", "Pod-web-1-a"]);
    assert_eq!(uids(tree.pods_below(|it| it.kind == "Deployment")), ["Pod-web-1-a"]);
    assert!(tree.pods_below(|it| it.kind == "Job").is_empty());
    assert_eq!(uids(&grown(&[&deployment], &others, |key| key.kind.kind != "ReplicaSet").nodes), ["Deployment-web"]);
}

#[test]
fn owners_that_own_each_other_end() {
    let first = node("a.example/v1", "Egg", "a", None, json!({}));
    let second = node("a.example/v1", "Hen", "b", Some(&first), json!({}));
    let first = node("a.example/v1", "Egg", "a", Some(&second), json!({}));
    assert_eq!(uids(&grown(&[&first], &[&second], |_| true).nodes), ["Egg-a", "Hen-b"]);
}

#[test]
fn claims_and_endpoints_belong_by_name() {
    let spec = json!({"spec": {"volumeClaimTemplates": [{"metadata": {"name": "data"}}]}});
    let roots = [&node("apps/v1", "StatefulSet", "db", None, spec), &node("v1", "Service", "db", None, json!({}))];
    let [own, foreign] =
        ["data-db-0", "data-main-db-0"].map(|it| node("v1", "PersistentVolumeClaim", it, None, json!({})));
    let tree = grown(&roots, &[&own, &foreign, &node("v1", "Endpoints", "db", None, json!({}))], |_| true);
    assert_eq!(uids(&tree.nodes[2..]), ["PersistentVolumeClaim-data-db-0", "Endpoints-db"]);
    assert_eq!(tree.nodes[3].parent_refs, [roots[1].id.clone()]);
}

#[test]
fn a_pod_says_why_it_does_not_run() {
    let info = |status: Value| {
        let spec = json!({"initContainers": [{"name": "setup"}], "containers": [{"name": "main"}]});
        let info = node("v1", "Pod", "a", None, json!({"spec": spec, "status": status})).info;
        info.into_iter().filter(|item| item.name != "Node").map(|item| item.value).collect::<Vec<_>>().join(" ")
    };
    let waiting = |reason: &str| json!([{"name": "main", "restartCount": 3, "state": {"waiting": {"reason": reason}}}]);
    assert_eq!(
        info(json!({"phase": "Running", "containerStatuses": [{"name": "main", "ready": true}]})),
        "Running 1/1"
    );
    assert_eq!(
        info(json!({"phase": "Running", "containerStatuses": waiting("CrashLoopBackOff")})),
        "CrashLoopBackOff 0/1 3"
    );
    assert_eq!(
        info(json!({"phase": "Pending", "initContainerStatuses": waiting("PodInitializing")})),
        "Init:0/1 0/1 3"
    );
}
