use aws_lc_rs::hmac;
use axum::http::HeaderName;
use headway_controller::SecretValue;
use headway_model::repository::Sensitive;
use serde_json::{Value, json};

use super::*;

const USED: &str = "git@git.example:Team/App.git";

fn signature(algorithm: hmac::Algorithm, body: &str) -> String {
    let tag = hmac::sign(&hmac::Key::new(algorithm, b"right"), body.as_bytes());
    tag.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Whether a delivery wakes the source at `used`, where every key of `argocd-secret` has this value.
fn wakes(used: &str, headers: &[(&'static str, String)], body: &str, secret: &SecretValue) -> Result<bool, Refusal> {
    let headers: HeaderMap =
        headers.iter().map(|(name, value)| (HeaderName::from_static(name), value.parse().unwrap())).collect();
    let provider = Provider::of(&headers).ok_or(Refusal::UnknownProvider)?;
    provider.verify(&headers, body.as_bytes(), |_| secret.clone())?;
    let (changed, _) = payload::changed_repositories(provider, &headers, body.as_bytes())?;
    Ok(changed.iter().any(|address| address.covers(&Address::of(used).unwrap())))
}

/// A push from each forge: the headers that name it, the one that proves it, and the payload.
fn pushes() -> Vec<(Vec<(&'static str, String)>, Value)> {
    let web = "https://git.example/team/app";
    let github = json!({"repository": {"html_url": web, "ssh_url": null}, "commits": [{"added": ["a"]}]});
    let server = json!({"repository": {"links": {"clone": [{"href": "ssh://git@git.example:7999/team/app.git"}], "self": [null]}}});
    let sha256 = |prefix: &str, body: &Value| format!("{prefix}{}", signature(hmac::HMAC_SHA256, &body.to_string()));
    let sha1 = format!("sha1={}", signature(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, &github.to_string()));
    let event = |name, value: &str| (name, value.to_owned());
    vec![
        (vec![event("x-github-event", "push"), ("x-hub-signature-256", sha256("sha256=", &github))], github.clone()),
        (vec![event("x-github-event", "push"), ("x-hub-signature", sha1)], github.clone()),
        (
            vec![
                event("x-github-event", "push"),
                event("x-gogs-event", "push"),
                ("x-gogs-signature", sha256("", &github)),
            ],
            github,
        ),
        (
            vec![event("x-gitlab-event", "Tag Push Hook"), event("x-gitlab-token", "right")],
            json!({"project": {"web_url": web, "ssh_url": USED, "git_ssh_url": USED}, "repository": {"name": "app"}}),
        ),
        (
            vec![event("x-event-key", "repo:push"), event("x-hook-uuid", "{right}")],
            json!({"repository": {"links": {"html": {"href": web}}, "project": {"key": "T"}}}),
        ),
        (vec![event("x-event-key", "repo:refs_changed"), ("x-hub-signature", sha256("sha256=", &server))], server),
        (
            vec![event("x-vss-activityid", "1"), event("authorization", "Basic cmlnaHQ6cmlnaHQ=")],
            json!({"eventType": "git.push", "resource": {"repository": {"remoteUrl": web}}}),
        ),
    ]
}

#[test]
fn each_forges_push_wakes_its_repository_only_with_the_right_secret() {
    let set = |value: &str| SecretValue::Set(Sensitive::new(value));
    for (headers, body) in pushes() {
        let body = body.to_string();
        assert_eq!(wakes(USED, &headers, &body, &set("right")), Ok(true), "{headers:?}");
        assert_eq!(wakes(USED, &headers, &body, &SecretValue::Unset), Ok(true), "{headers:?}");
        assert_eq!(wakes("https://git.example/team/app-2", &headers, &body, &set("right")), Ok(false), "{headers:?}");
        assert!(matches!(wakes(USED, &headers, &body, &set("wrong")), Err(Refusal::Unverified(_))), "{headers:?}");
        assert!(matches!(wakes(USED, &headers, &body, &SecretValue::Dangling), Err(Refusal::DanglingSecret(_))));
        let unproven = &headers[..headers.len() - 1];
        assert!(matches!(wakes(USED, unproven, &body, &set("right")), Err(Refusal::Unverified(_))), "{unproven:?}");
    }
}

#[test]
fn pings_forms_packages_and_rubbish() {
    let github =
        |used, event: &str, body| wakes(used, &[("x-github-event", event.to_owned())], body, &SecretValue::Unset);
    let form = "payload=%7B%22repository%22%3A+%7B%22html_url%22%3A%22https%3A%2F%2Fgit.example%2Fteam%2Fapp%22%7D%7D";
    let package = r#"{"package": {"name": "charts/web", "owner": {"login": "Team"}}}"#;
    assert_eq!(github(USED, "ping", "{}"), Ok(false));
    assert_eq!(github(USED, "push", form), Ok(true));
    for (used, is_woken) in
        [("ghcr.io/team/charts", true), ("oci://ghcr.io/team/charts/web", true), ("ghcr.io/team/ch", false)]
    {
        assert_eq!(github(used, "package", package), Ok(is_woken), "{used}");
    }
    for body in ["", "[1]", "{}", r#"{"repository": 1}"#] {
        assert_eq!(github(USED, "push", body), Err(Refusal::Malformed), "{body}");
    }
    assert_eq!(wakes(USED, &[], "{}", &SecretValue::Unset), Err(Refusal::UnknownProvider));
}

#[test]
fn spellings_of_one_address_match() {
    let groups: [&[&str]; 4] = [
        &[
            USED,
            "http://me:secret@GIT.example:8443/team/app/",
            "ssh://git@ssh.git.example:443/team/app.git",
            "git.example:team/app",
        ],
        &["git@git.example:2024/app", "https://git.example/2024/app"],
        &["https://org@dev.azure.com/org/My%20Project/_git/app", "git@ssh.dev.azure.com:v3/org/My Project/app"],
        &["registry.example:5000/charts", "oci://registry.example/charts"],
    ];
    for (group, spellings) in groups.iter().enumerate() {
        for spelling in *spellings {
            let matching = groups.iter().position(|other| Address::of(other[0]) == Address::of(spelling));
            assert_eq!(matching, Some(group), "{spelling}");
        }
    }
}

#[test]
fn each_forges_pull_request_is_news_of_its_repository() {
    let (web, clone) = ("https://git.example/team/app", json!([{"href": "ssh://git@git.example:7999/team/app.git"}]));
    let server = json!({"pullRequest": {"id": 1, "toRef": {"repository": {"id": 2, "links": {"clone": clone}}}}});
    let cloud = json!({"repository": {"links": {"html": {"href": web}}}});
    let cases: [(&[_], _, _); 5] = [
        (&[("x-github-event", "pull_request")], json!({"repository": {"id": 2, "html_url": web}}), None),
        (&[("x-gogs-event", "pull_request")], json!({"repository": {"id": "any", "html_url": web}}), None),
        (&[("x-gitlab-event", "Merge Request Hook")], json!({"project": {"id": 7, "web_url": web}}), Some(7)),
        (&[("x-event-key", "pullrequest:fulfilled"), ("x-hook-uuid", "1")], cloud, None),
        (&[("x-event-key", "pr:opened")], server, None),
    ];
    for (headers, body, project_id) in cases {
        let headers = headers.iter().map(|(name, it)| (HeaderName::from_static(name), it.parse().unwrap())).collect();
        let read =
            payload::changed_repositories(Provider::of(&headers).unwrap(), &headers, body.to_string().as_bytes());
        let news =
            headway_generate::News { paths: vec!["team/app".to_owned()], project_id, is_of_a_pull_request: true };
        assert_eq!(read.unwrap().1, news, "{headers:?}");
    }
}
