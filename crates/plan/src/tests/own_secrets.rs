//! The Secrets of our own namespace, when they leave Git.

use headway_model::application::SyncCode;
use headway_model::repository::Sensitive;
use serde_json::{Value, json};

use super::world::*;

fn secret(name: &str) -> Value {
    merged(object("v1", "Secret", name), json!({"metadata": {"namespace": "argocd"}}))
}

fn cluster(name: &str, server: &str) -> Value {
    let metadata = json!({"labels": {"argocd.argoproj.io/secret-type": "cluster"}});
    merged(secret(name), json!({"metadata": metadata, "stringData": {"server": server, "config": name}}))
}

#[test]
fn a_cluster_that_leaves_git_is_named_until_it_is_marked_or_deleted() {
    let rest = [config_map("a", "1")];
    let mut world = World::synced(&[rest[0].clone(), cluster("east", "https://e"), cluster("west", "https://w")]);
    assert!(!world.commit_broken().settle().iter().any(|it| it.starts_with("delete")));
    assert!(!world.conditions().contains("PruneWarning"));

    assert_eq!((world.commit(&rest).settle(), world.sync_code()), (vec![], SyncCode::Synced));
    world.commit_broken().settle();
    assert_eq!(world.commit(&rest).settle(), NOTHING);
    assert_mentions(&world.conditions(), &["PruneWarning", "east", "west", "headway/prunable"]);

    world.remove("west").edit("east", json!({"metadata": {"annotations": {"headway/prunable": "true"}}}));
    assert_eq!(world.wait(60).settle(), ["delete east"]);
    assert_eq!((world.conditions().as_str(), world.app.inventory().len()), ("", 1));
}

#[test]
fn one_that_is_renamed_makes_way_and_one_that_moves_is_no_news() {
    let mut world = World::synced(&[cluster("east-1", "https://e"), cluster("west", "https://w")]);
    world.declared_elsewhere.insert("west".to_owned());
    let mut writes = world.commit(&[cluster("east-2", "https://e")]).settle();
    writes.sort();
    assert_eq!(writes, ["apply east-2", "delete east-1"]);
    assert_eq!(world.conditions(), "");
}

#[test]
fn a_secret_that_logins_refer_to_outlives_the_application() {
    let mut world = World::synced(&[secret("sso"), secret("other")]);
    world.settings.server.oidc_config = Sensitive::new("clientID: $other\nclientSecret: $sso:key");
    assert_eq!(world.delete_app().settle(), ["delete other"]);
}
