//! Windows, inherited rules, other namespaces and service accounts.

use std::collections::BTreeMap;
use std::sync::Arc;

use headway_model::application::Application;
use headway_model::project::AppProject;
use headway_model::repository::Repositories;
use headway_model::settings::Settings;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::world::{assert_mentions, merged};
use crate::account::Account;
use crate::admission::{Admission, RegisteredCluster};
use crate::inheritance::effective_project;
use crate::policy::Policy;
use crate::windows::{self, Closed, Request};

const HERE: &str = "https://kubernetes.default.svc";
const AUTOMATED: Request = Request { is_manual: false, began: None };
const MANUAL: Request = Request { is_manual: true, began: None };

fn app(namespace: &str) -> Application {
    let spec =
        json!({"source": {"repoURL": "https://git.example/web"}, "destination": {"server": HERE, "namespace": "shop"}});
    serde_json::from_value(json!({"metadata": {"name": "web", "namespace": namespace}, "spec": spec})).unwrap()
}

fn project(name: &str, rules: Value) -> AppProject {
    let spec = merged(json!({"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}), rules);
    serde_json::from_value(json!({"metadata": {"name": name, "labels": {"tier": name}}, "spec": spec})).unwrap()
}

fn settings(data: &[(&str, &str)]) -> Settings {
    let data = data.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
    Settings { namespace: "argocd".to_owned(), ..Settings::from_config_map(&data) }
}

fn admit(namespace: &str, rules: Value, settings: &Settings) -> Admission {
    Admission::of(&app(namespace), Some(Arc::new(Policy::new(project("default", rules)))), &[], settings)
}

fn faults(admission: &Admission) -> String {
    admission.verdict().err().unwrap_or_default().join("\n")
}

fn window(kind: &str, schedule: &str, duration: &str, more: Value) -> Value {
    merged(json!({"kind": kind, "schedule": schedule, "duration": duration, "applications": ["*"]}), more)
}

fn check(windows: &[Value], request: Request, now: Timestamp) -> Result<(), Closed> {
    let admission = admit("argocd", json!({"syncWindows": windows}), &settings(&[]));
    windows::check(&app("argocd"), admission.verdict().unwrap(), request, now)
}

/// On Wednesday, the 15th of January.
fn at(time: &str) -> Timestamp {
    format!("2025-01-15T{time}Z").parse().unwrap()
}

#[test]
fn a_deny_beats_an_allow_and_an_exception_needs_every_window() {
    let deny = |more| window("deny", "0 10 * * *", "2h", more);
    let allow = |more| window("allow", "0 8 * * *", "3h", more);
    let (plain, by_hand, overrun) = (|| json!({}), || json!({"manualSync": true}), || json!({"syncOverrun": true}));
    let since = |time| Request { began: Some(at(time)), ..AUTOMATED };
    let cases = [
        ("no windows", vec![], AUTOMATED, "10:30", true),
        ("before a deny", vec![deny(plain())], AUTOMATED, "09:59:59", true),
        ("as it opens", vec![deny(plain())], AUTOMATED, "10:00", false),
        ("as it ends", vec![deny(plain())], AUTOMATED, "12:00", true),
        ("in an allow", vec![allow(plain())], AUTOMATED, "09:00", true),
        ("outside it", vec![allow(plain())], MANUAL, "11:00", false),
        ("in one of two", vec![allow(plain()), window("allow", "0 20 * * *", "1h", plain())], AUTOMATED, "09:00", true),
        ("in both kinds", vec![allow(by_hand()), deny(plain())], MANUAL, "10:30", false),
        ("by hand", vec![deny(by_hand())], MANUAL, "10:30", true),
        ("not by hand", vec![deny(by_hand())], AUTOMATED, "10:30", false),
        ("one of two forbids it", vec![deny(by_hand()), deny(plain())], MANUAL, "10:30", false),
        ("by hand outside an allow", vec![allow(by_hand())], MANUAL, "15:00", true),
        ("running into a deny", vec![deny(plain())], since("09:50"), "10:30", false),
        ("overrunning it", vec![deny(overrun())], since("09:50"), "10:30", true),
        ("begun within it", vec![deny(overrun())], since("10:10"), "10:30", false),
        ("overrunning an allow", vec![allow(overrun())], since("10:50"), "11:30", true),
        ("begun before it", vec![allow(overrun())], since("07:50"), "11:30", false),
    ];
    for (story, windows, request, now, is_open) in cases {
        assert_eq!(check(&windows, request, at(now)).is_ok(), is_open, "{story}");
    }
}

#[test]
fn selectors_are_alternatives_unless_they_are_joined_by_and() {
    let cases = [
        (json!({}), false),
        (json!({"andOperator": true}), false),
        (json!({"applications": ["w*"]}), true),
        (json!({"clusters": ["in-cluster"]}), true),
        (json!({"applications": ["db"], "namespaces": ["shop"]}), true),
        (json!({"applications": ["db"], "namespaces": ["shop"], "andOperator": true}), false),
        (json!({"clusters": ["https://kub*"], "namespaces": ["shop"], "andOperator": true}), true),
    ];
    for (selectors, applies) in cases {
        let window = merged(window("deny", "@daily", "24h", json!({"applications": null})), selectors.clone());
        assert_eq!(check(&[window], AUTOMATED, at("12:00")).is_err(), applies, "{selectors}");
    }
}

#[test]
fn a_wait_names_its_window_and_its_end_and_does_not_count_down() {
    let windows = [
        window("deny", "0 10 * * *", "2h", json!({"description": "stocktaking"})),
        window("allow", "0 13 * * *", "1h", json!({})),
    ];
    let closed = check(&windows, AUTOMATED, at("10:05")).unwrap_err();
    assert_eq!(closed.until, Some(at("13:00")));
    assert_mentions(&closed.reason, &["deny \"0 10 * * *\" for 2h, stocktaking", "until 2025-01-15T13:00:00Z"]);
    assert_eq!(check(&windows, AUTOMATED, at("11:55:30.5")), Err(closed));

    let endless = [window("deny", "* * * * *", "1h", json!({}))];
    let [first, later] = ["10:00", "17:31"].map(|now| check(&endless, AUTOMATED, at(now)).unwrap_err());
    assert_eq!(first.reason, later.reason);
    assert!(first.until > Some(at("23:59")));
}

#[test]
fn a_window_goes_by_the_wall_clock_when_the_clocks_change() {
    let cases = [
        ("0 22 * * *", "8h", "2025-03-29T21:00Z", "2025-03-30T04:00Z"),
        ("0 22 * * *", "8h", "2025-10-25T20:00Z", "2025-10-26T05:00Z"),
        // This start is skipped, and the window opens with the jump.
        ("30 2 * * *", "1h", "2025-03-30T01:00Z", "2025-03-30T01:30Z"),
        ("30 2 * * *", "15m", "2025-10-26T00:30Z", "2025-10-26T00:45Z"),
        ("30 2 * * *", "15m", "2025-10-26T01:30Z", "2025-10-26T01:45Z"),
        ("CRON_TZ=Asia/Kolkata 0 9 * * *", "1h", "2025-06-01T03:30Z", "2025-06-01T04:30Z"),
    ];
    for (schedule, duration, start, end) in cases {
        let [start, end]: [Timestamp; 2] = [start, end].map(|time| time.parse().unwrap());
        let until = |kind, now| {
            let window = window(kind, schedule, duration, json!({"timeZone": "Europe/Berlin"}));
            check(&[window], AUTOMATED, now).unwrap_err().until
        };
        assert_eq!(until("allow", start - SignedDuration::from_mins(40)), Some(start), "{schedule}");
        assert_eq!(until("deny", start), Some(end), "{schedule}");
    }
}

#[test]
fn no_opening_is_slept_through() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..20 {
        let mut some_window = || {
            let schedule = format!("{} */{} * * *", random.choice([0, 20, 40]).unwrap(), random.u8(1..9));
            let zone = json!({"timeZone": random.choice(["UTC", "Europe/Berlin", "Europe/London"])});
            window(random.choice(["allow", "deny"]).unwrap(), &schedule, &format!("{}m", 20 * random.u32(1..6)), zone)
        };
        let windows = [some_window(), some_window(), some_window()];
        let evening: Timestamp = random.choice(["2025-03-29T22:00Z", "2025-10-25T22:00Z"]).unwrap().parse().unwrap();
        let times: Vec<_> = (0..24).map(|step| evening + SignedDuration::from_mins(20 * step)).collect();
        let verdicts: Vec<_> = times.iter().map(|time| check(&windows, AUTOMATED, *time)).collect();
        for (index, verdict) in verdicts.iter().enumerate() {
            if let (Err(closed), Some(wait)) = (verdict, verdicts[index..].iter().position(Result::is_ok)) {
                assert_eq!(closed.until, Some(times[index + wait]), "{windows:?} at {}", times[index]);
            }
        }
    }
}

#[test]
fn a_malformed_window_blocks_every_sync_and_says_why() {
    let cases = [
        (json!({"kind": "Deny"}), "`kind`"),
        (json!({"schedule": "0 25 * * *"}), "hour \"25\""),
        (json!({"duration": "8"}), "`duration`"),
        (json!({"duration": null}), "`duration`"),
        (json!({"timeZone": "Mars/Olympus"}), "time zone"),
        (json!({"applications": ["{db"]}), "not a valid glob"),
    ];
    for (slip, cause) in cases {
        let window = merged(window("deny", "0 0 * * *", "1h", json!({"manualSync": true})), slip);
        let closed = check(&[window], MANUAL, at("12:00")).unwrap_err();
        assert_mentions(&closed.reason, &["is invalid", cause]);
        assert_eq!(closed.until, None);
    }
    assert!(check(&[window("deny", "@daily", "99999999999h", json!({}))], AUTOMATED, at("12:00")).is_err());
}

#[test]
fn a_project_inherits_from_the_global_projects_that_select_it() {
    let kinds = json!([{"group": "", "kind": "Secret"}]);
    let base =
        json!({"namespaceResourceBlacklist": kinds, "namespaceResourceWhitelist": [], "sourceNamespaces": ["*"]});
    let all = [("base", base), ("web", json!({})), ("lab", json!({}))];
    let all: BTreeMap<_, _> = all.into_iter().map(|(name, rules)| (name.to_owned(), project(name, rules))).collect();
    let selecting = |global: &str, operator: &str| {
        let selector = json!({"matchExpressions": [{"key": "tier", "operator": operator, "values": ["lab"]}]});
        settings(&[("globalProjects", &json!([{"projectName": global, "labelSelector": selector}]).to_string())])
    };
    let effective =
        |name, global| effective_project(&all[name], &all, &selecting(global, "NotIn"), &Repositories::default());
    let web = effective("web", "base").unwrap().spec;
    assert_eq!(json!(web.namespace_resource_blacklist), kinds);
    assert_eq!((web.namespace_resource_whitelist, web.source_namespaces), (None, None));
    assert_eq!(effective("lab", "base").as_ref(), Ok(&all["lab"]));
    assert_eq!(effective("base", "base").as_ref(), Ok(&all["base"]));
    assert_mentions(&effective("web", "gone").unwrap_err(), &["gone, which does not exist"]);
    assert_mentions(
        &faults(&admit("argocd", json!({}), &selecting("base", "Like"))),
        &["globalProjects", "unknown operator"],
    );
}

#[test]
fn an_application_elsewhere_has_no_place_until_its_project_lists_that_namespace() {
    let admit = |namespace, list| admit(namespace, json!({"sourceNamespaces": list}), &settings(&[]));
    assert_eq!(faults(&admit("argocd", json!([]))), "");
    assert_eq!(faults(&admit("team-a", json!(["team-*"]))), "");
    let refused = admit("team-a", json!(["team-b", "/(/"]));
    assert!(refused.placement().is_err());
    assert_mentions(&faults(&refused), &["'team-a' is not permitted", "not a valid regular expression"]);
}

#[test]
fn a_projects_own_cluster_is_permitted_unless_it_is_vetoed() {
    let faults = |owner: &str, destinations: Value| {
        let cluster =
            RegisteredCluster { server: HERE.into(), name: "here".into(), project: owner.into(), ..Default::default() };
        let policy = Arc::new(Policy::new(project("default", json!({"destinations": destinations}))));
        faults(&Admission::of(&app("argocd"), Some(policy), &[cluster], &settings(&[])))
    };
    assert_eq!(faults("default", json!([])), "");
    assert_mentions(&faults("other", json!([])), &["not permitted"]);
    assert_mentions(&faults("default", json!([{"name": "!here", "namespace": "lab"}])), &["not permitted"]);
    assert_mentions(&faults("default", json!([{"server": "{x", "namespace": "!shop"}])), &["not a valid glob"]);
}

#[test]
fn the_first_matching_service_account_is_used_and_none_means_no_write() {
    let entry =
        |namespace: &str, name: &str| json!({"server": "*", "namespace": namespace, "defaultServiceAccount": name});
    let account = |entries: Value, enabled, enforced| {
        let keys = [
            ("application.sync.impersonation.enabled", enabled),
            ("application.sync.impersonation.enforced", enforced),
        ];
        let admission = admit("argocd", json!({"destinationServiceAccounts": entries}), &settings(&keys));
        admission.verdict().unwrap().account.clone()
    };
    let user = |name: &str| Account::Impersonated(format!("system:serviceaccount:{name}"));
    assert_eq!(account(json!([entry("lab", "a"), entry("sh*", "b"), entry("*", "c")]), "true", ""), user("shop:b"));
    assert_eq!(account(json!([entry("*", "ops:a")]), "true", ""), user("ops:a"));
    assert_eq!(account(json!([entry("*", "a")]), "false", ""), Account::Own);
    assert_eq!(account(json!([entry("lab", "a")]), "true", "false"), Account::Own);
    let lacking = [
        (json!([entry("lab", "a")]), "", "no matching service account"),
        (json!([entry("{lab", "a"), entry("*", "b")]), "false", "not a valid glob"),
        (json!([entry("*", "*")]), "false", "does not name a service account"),
    ];
    for (entries, enforced, cause) in lacking {
        assert_mentions(account(entries, "true", enforced).user().unwrap_err(), &[cause]);
    }
}
