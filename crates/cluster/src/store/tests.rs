use futures::FutureExt;
use headway_model::GroupKind;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use super::*;

fn key(name: &str) -> ObjectKey {
    ObjectKey::new(GroupKind::new("", "ConfigMap"), "shop", name)
}

fn object(name: &str, uid: &str, version: u64, owner: Option<&str>) -> Box<RawValue> {
    let marks = owner.map(|owner| json!({"argocd.argoproj.io/tracking-id": format!("{owner}:/ConfigMap:shop/{name}")}));
    let metadata = json!({"name": name, "namespace": "shop", "uid": uid, "resourceVersion": version.to_string(), "annotations": marks});
    to_raw_value(&json!({"metadata": metadata})).unwrap()
}

fn ours(uid: &str, version: u64) -> Box<RawValue> {
    object("a", uid, version, Some("web"))
}

fn list(store: &mut Store, version: u64, items: &[Box<RawValue>]) {
    store.on_watch(Change::ListBegan(ResourceVersion::parse(&version.to_string()))).unwrap();
    items.iter().for_each(|item| store.on_watch(Change::Listed(item)).unwrap());
    store.on_watch(Change::ListEnded).unwrap();
}

fn listed(items: &[Box<RawValue>]) -> Store {
    let mut store = Store::new(ObjectType::new("v1", "ConfigMap"), Tracking::default());
    list(&mut store, 10, items);
    store
}

fn seen(store: &Store, name: &str) -> String {
    match store.lookup(&key(name)) {
        Lookup::Absent => "absent".to_owned(),
        Lookup::NotLoaded => "not loaded".to_owned(),
        Lookup::Unreadable => "unreadable".to_owned(),
        Lookup::Present(object) => {
            format!("{}@{}", object.uid, object.to_value()["metadata"]["resourceVersion"].as_str().unwrap())
        }
    }
}

#[test]
fn a_late_watch_does_not_undo_our_write() {
    let mut store = listed(&[ours("u1", 5)]);
    store.on_reply(ours("u1", 12).get()).unwrap();
    store.on_watch(Change::Put(&ours("u1", 11))).unwrap();
    assert_eq!(seen(&store, "a"), "u1@12");
    store.on_watch(Change::Put(&ours("u1", 13))).unwrap();
    assert_eq!(seen(&store, "a"), "u1@13");
}

#[test]
fn a_late_reply_does_not_bring_a_deleted_object_back() {
    let mut store = listed(&[ours("u1", 5)]);
    store.on_watch(Change::Put(&ours("u1", 11))).unwrap();
    store.on_watch(Change::Deleted(&ours("u1", 12))).unwrap();
    store.on_reply(ours("u1", 11).get()).unwrap();
    assert_eq!(seen(&store, "a"), "absent");
}

#[test]
fn what_we_deleted_stays_gone_and_what_we_made_anew_stays() {
    let mut store = listed(&[ours("u1", 5)]);
    store.on_gone(&key("a"), Some("u1"));
    store.on_watch(Change::Put(&ours("u1", 11))).unwrap();
    assert_eq!(seen(&store, "a"), "absent");
    store.on_reply(ours("u2", 13).get()).unwrap();
    store.on_watch(Change::Deleted(&ours("u1", 12))).unwrap();
    assert_eq!(seen(&store, "a"), "u2@13");
}

#[test]
fn a_new_list_drops_what_is_gone_but_not_what_we_wrote_since() {
    let mut store = listed(&[object("old", "u1", 5, Some("web"))]);
    store.on_reply(ours("u2", 21).get()).unwrap();
    list(&mut store, 20, &[]);
    assert_eq!([seen(&store, "old"), seen(&store, "a")], ["absent", "u2@21"]);
}

#[test]
fn a_cluster_restored_from_a_backup_is_believed() {
    let mut store = listed(&[ours("u1", 9), object("new", "u2", 10, Some("web"))]);
    list(&mut store, 6, &[ours("u1", 5)]);
    assert_eq!([seen(&store, "a"), seen(&store, "new")], ["u1@5", "absent"]);
}

#[test]
fn an_unmarked_object_is_loaded_only_once_it_is_wanted() {
    let mut store = listed(&[object("a", "u1", 5, None)]);
    assert_eq!(seen(&store, "a"), "not loaded");
    store.subscribe(1, "web".into(), Arc::default());
    store.want(1, [key("a")].iter());
    store.on_reply(object("a", "u1", 5, None).get()).unwrap();
    assert_eq!(seen(&store, "a"), "u1@5");
}

#[test]
fn a_change_wakes_only_its_old_and_new_owner() {
    let mut store = listed(&[ours("u1", 5)]);
    let subscribers = [(1, "web"), (2, "next"), (3, "bystander")].map(|(id, instance)| {
        let wake = Arc::new(Notify::new());
        store.subscribe(id, instance.into(), wake.clone());
        (id, wake)
    });
    store.on_watch(Change::Put(&object("a", "u1", 11, Some("next")))).unwrap();
    let woken = subscribers.each_ref().map(|(_, wake)| wake.notified().now_or_never().is_some());
    assert_eq!(woken, [true, true, false]);
    assert_eq!(subscribers.map(|(id, _)| store.owned(id).len()), [0, 1, 0]);
}

#[test]
fn a_late_reply_during_a_list_does_not_keep_what_the_list_lacks() {
    for known in [vec![ours("u1", 5)], vec![]] {
        let mut store = listed(&known);
        store.on_watch(Change::ListBegan(ResourceVersion::parse("20"))).unwrap();
        store.on_reply(ours("u1", 15).get()).unwrap();
        store.on_reply(object("b", "u2", 21, Some("web")).get()).unwrap();
        store.on_watch(Change::ListEnded).unwrap();
        assert_eq!([seen(&store, "a"), seen(&store, "b")], ["absent", "u2@21"]);
    }
}
