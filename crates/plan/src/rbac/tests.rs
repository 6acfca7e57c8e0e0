use serde_json::json;

use super::*;

fn policy(data: &[(&str, &str)]) -> Policy {
    Policy::read(&data.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect())
}

/// `who` is a user and its groups with `+` between, and `question` a resource, an action and an object.
fn may(policy: &Policy, project: Option<&ProjectRoles>, who: &str, question: &str) -> bool {
    let names: Vec<_> = who.split('+').map(str::to_owned).collect();
    let [resource, action, object] = question.split(' ').collect::<Vec<_>>()[..] else { panic!("{question}") };
    policy.grants(&names[0], &names[1..], project).allow(Resource::named(resource).unwrap(), action, object)
}

#[track_caller]
fn check(policy: &Policy, project: Option<&ProjectRoles>, cases: &[(&str, &str, bool)]) {
    for (who, question, expected) in cases {
        assert_eq!(may(policy, project, who, question), *expected, "{who}: {question}");
    }
}

#[test]
fn the_user_and_each_group_are_judged_alone() {
    let lines = "# comment\n\
        p, role:dev, applications, *, shop/*, allow\n\
        p, role:dev, applications, delete*, shop/db, deny\r\n\
        p, bob, logs, get, */*, allow\n\
        g, role:a, role:b\ng, role:b, role:a\ng, role:b, role:dev\n\
        g, ann, role:a\ng, \"cn=ops,dc=\"\"x\"\"\", role:admin\ng, eve, role:readonly";
    let policy = policy(&[("policy.csv", lines), ("policy.more.csv", "g, devs, role:dev"), ("other.csv", "nonsense")]);
    assert_eq!(policy.faults, [""; 0]);
    let cases = [
        ("ann", "applications sync shop/ns/web", true),
        ("ann", "applications sync shopping/web", false),
        ("ann", "applications delete shop/db", false),
        ("ann+cn=ops,dc=\"x\"", "applications delete shop/db", true),
        ("joe+devs", "applications delete/apps/Deployment/ns/web shop/web", true),
        ("joe+devs", "logs get shop/web", false),
        ("bob", "logs get shop/web", true),
        ("joe+bob", "logs get shop/web", false),
        ("eve", "clusters get https://edge", true),
        ("eve", "exec create shop/web", false),
        ("admin", "applications action/apps/Deployment/restart shop/web", true),
        ("admin", "projects get shop", true),
        ("", "applications get shop/web", false),
    ];
    check(&policy, None, &cases);
}

#[test]
fn what_the_default_role_allows_cannot_be_denied() {
    let policy = policy(&[("policy.default", "role:readonly"), ("policy.csv", "p, ann, *, *, *, deny")]);
    check(
        &policy,
        None,
        &[("ann", "projects get a", true), ("", "projects get a", true), ("", "projects update a", false)],
    );
}

#[test]
fn regular_expressions_leave_the_built_in_roles_whole() {
    let policy = policy(&[("policy.matchMode", "regex"), ("policy.csv", "p, ann, ^logs$, get, ^team-[0-9]+/, allow")]);
    let cases =
        [("ann", "logs get team-12/a", true), ("ann", "logs get team-x/a", false), ("admin", "logs get a/b", true)];
    check(&policy, None, &cases);
}

#[test]
fn a_malformed_policy_allows_no_more_than_was_meant() {
    for broken in ["p, ann, projects, get, secret", "x, a, b", "g, \"ann, role:admin", "g, a\"b, c"] {
        let policy =
            policy(&[("policy.default", "role:readonly"), ("policy.csv", &format!("g, ann, role:admin\n{broken}"))]);
        assert!(policy.faults[0].starts_with("line 2 of policy.csv"), "{:?}", policy.faults);
        check(&policy, None, &[("ann", "projects get a", false), ("admin", "projects update a", true)]);
    }
    let lines = "g, ann, role:readonly\np, ann, projects, get, {a, deny\np, ann, logs, get, a/*, Deny\n\
        p, ann, clusters, update, [, allow\np, ann, clusters, delete, *, allow # why";
    let policy = policy(&[("policy.csv", lines)]);
    assert_eq!(policy.faults.len(), 4);
    let denied = ["projects get b", "logs get a/b", "clusters update [", "clusters delete a"];
    check(&policy, None, &denied.map(|question| ("ann", question, false)));
    check(&policy, None, &[("ann", "logs get b/b", true)]);
}

#[test]
fn a_projects_roles_reach_only_its_own_objects() {
    let policy = policy(&[("policy.csv", "p, proj:other:ci, applications, get, *, allow")]);
    let role = json!({"name": "ci", "groups": ["devs"], "policies": ["p, proj:shop:ci, applications, sync, *, allow"]});
    let project = serde_json::from_value(json!({"metadata": {"name": "shop"}, "spec": {"roles": [role]}})).unwrap();
    let cases = [
        ("proj:shop:ci", "applications sync shop/web", true),
        ("proj:shop:ci", "projects get shop", true),
        ("proj:shop:ci", "projects update shop", false),
        ("joe+devs", "applications sync shop/web", true),
        ("proj:other:ci", "applications get shop/web", false),
    ];
    check(&policy, Some(&policy.roles_of(&project)), &cases);
    check(&policy, None, &[("joe+devs", "applications sync other/web", false)]);
    assert_eq!(Resource::Logs.project_of("shop/ns/web"), Some("shop"));
    assert_eq!(Resource::Accounts.project_of("shop/web"), None);
}

#[test]
fn a_roles_line_stays_within_the_role_and_the_project() {
    let cases = [
        ("p, proj:shop:ci, applications, action/apps/*, shop/ns/web-*, allow", true),
        ("p, proj:shop:ci, applications, get, */*, allow", false),
        ("p, proj:shop:ci, applications, get, shopping/*, allow", false),
        ("p, role:admin, applications, get, shop/*, deny", false),
        ("p, proj:shop:ci, projects, update, shop/*, allow", false),
        ("p, proj:shop:ci, applications, action/\nx, shop/*, allow", false),
        ("g, me, role:admin", false),
    ];
    for (line, is_valid) in cases {
        assert_eq!(check_role_line("shop", "ci", line).is_ok(), is_valid, "{line}");
    }
}
