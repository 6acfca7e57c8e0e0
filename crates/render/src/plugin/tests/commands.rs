//! What holds however a plugin runs.

use headway_model::repository::{Repositories, RepositorySecret};

use super::*;

#[tokio::test]
async fn init_and_generate_run_in_a_private_copy_with_the_variables() {
    for way in BOTH_WAYS {
        let lab = Lab::new();
        let generate = r#"emit "$(cat made)"; emit "$ARGOCD_APP_NAME-$ARGOCD_ENV_A-$PARAM_B"; emit "${PWD##*/}""#;
        let spec = json!({"init": lab.sh("echo noise; cat ../base/*/name >> made"), "generate": lab.sh(generate)});
        let engine = lab.with(way, spec).await;
        let options = json!({
            "name": "p",
            "env": [{"name": "A", "value": "$ARGOCD_APP_NAMESPACE"}],
            "parameters": [{"name": "b", "string": "x"}],
        });
        // A name too long for a plain tar header, and more than one chunk of bytes that do not compress.
        let large: String = (0..20_000_u32).map(|n| Digest::of(n.to_le_bytes()).to_string()).collect();
        let files = [(&*format!("base/{}/name", "n".repeat(200)), "shared"), ("base/large", &large)];
        let order = Arc::new(lab.order(&files, options));
        for reuse in [Reuse::Anything, Reuse::Nothing] {
            assert_eq!(summary(&attempt(&engine, &order, reuse).await), "shared app-ns-x web", "{way:?}");
        }
        let scratch = lab.path(if way == Way::Local { "data/plugins" } else { "work/_cmp_server/p" });
        until(async || fs::read_dir(&scratch).unwrap().next().is_none()).await;
    }
}

#[tokio::test]
async fn files_are_executable_only_where_modes_are_preserved() {
    for (way, preserves) in [(Way::Local, true), (Way::Sidecar, true), (Way::Sidecar, false)] {
        let lab = Lab::new();
        let generate = lab.sh("for file in *; do if test -x $file; then emit $file; fi; done");
        let engine = lab.with(way, json!({"generate": generate, "preserveFileMode": preserves})).await;
        let order = lab.order(&[("web/script", "#!/bin/sh"), ("web/text", "")], json!({"name": "p"}));
        assert_eq!(render(&engine, &order.into()).await, if preserves { "script" } else { "" });
    }
}

#[tokio::test]
async fn each_kind_of_rule_claims_only_its_folders() {
    for way in BOTH_WAYS {
        for rule in 0..3 {
            let lab = Lab::new();
            let rules = [
                json!({"fileName": "./sub/*.cue", "find": {"glob": "ignored"}}),
                json!({"find": {"glob": "**/*.cue"}}),
                json!({"find": lab.sh("find . -name '*.cue' | grep .")}),
            ];
            let engine = lab.with(way, json!({"generate": lab.sh("emit claimed"), "discover": rules[rule]})).await;
            assert_eq!(render(&engine, &lab.unnamed(&[("web/sub/a.cue", "")])).await, "claimed");
            assert_eq!(render(&engine, &lab.unnamed(&[("other/sub/a.cue", "")])).await, "unclaimed");
            assert!(render(&engine, &lab.named("p")).await.contains("rule of the plugin \"p\" does not match"));
            let asks_for_one = render(&engine, &lab.order(&[], json!({})).into()).await;
            assert!(asks_for_one.starts_with("no plugin's `discover` rule matches this folder (installed: p)"));
        }
    }
}

#[tokio::test]
async fn a_plugin_without_a_rule_is_used_only_by_name() {
    let lab = Lab::new();
    let engine = lab.start(&[lab.define("p", &json!({"version": "v1", "generate": lab.sh("emit named")}))]);
    assert_eq!(render(&engine, &lab.unnamed(&[])).await, "unclaimed");
    assert_eq!(render(&engine, &lab.named("p-v1")).await, "named");
    assert!(render(&engine, &lab.named("p")).await.starts_with("there is no plugin \"p\" (installed: p-v1)"));
    assert!(Config::new(&[lab.path("p.yaml"), lab.path("p.yaml")], None).is_err());
}

#[tokio::test]
async fn a_failure_has_the_plugins_own_words_and_no_scratch_path() {
    let cases = [
        (r#"emit partial; echo "no $PWD/é.yaml" >&2; exit 3"#, "`generate` failed (exit status: 3): no web/é.yaml"),
        ("yes", "`generate` printed more than 64 MiB"),
        ("emit a; echo '---'; echo 'kind: Secret'", "line "),
    ];
    for way in BOTH_WAYS {
        let lab = Lab::new();
        let engine = lab.with(way, json!({"generate": lab.sh(". ./script")})).await;
        let fail =
            async |script| render(&engine, &lab.order(&[("web/script", script)], json!({"name": "p"})).into()).await;
        for (script, expected) in cases {
            let message = fail(script).await;
            assert!(message.starts_with(&format!("the plugin \"p\": {expected}")), "{way:?}: {message}");
        }
        let chatty = fail(r#"yes "é $PWD" | head -n 9999 >&2; echo the cause >&2; false"#).await;
        assert!(chatty.ends_with("é web\nthe cause") && chatty.len() < 5000 && !chatty.contains("run-"), "{chatty}");
    }
}

const HANG: &str = r#"echo stuck >&2; trap '' TERM; sleep 600 & echo $! > $LAB/new; mv $LAB/new $LAB/pid; wait"#;

async fn until_killed(lab: &Lab) {
    let stat = format!("/proc/{}/stat", fs::read_to_string(lab.path("pid")).unwrap().trim());
    until(async || fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z "))).await;
}

#[tokio::test]
async fn a_command_that_hangs_is_killed_with_all_that_it_started() {
    let hang = async |way| {
        let mut lab = Lab::new();
        lab.timing.command = Duration::from_secs(2);
        let engine = lab.with(way, json!({"generate": lab.sh(HANG)})).await;
        let message = render(&engine, &lab.named("p")).await;
        assert_eq!(message, "the plugin \"p\": `generate` did not finish within 2s: stuck");
        until_killed(&lab).await;
    };
    tokio::join!(hang(Way::Local), hang(Way::Sidecar));
}

#[tokio::test]
async fn a_render_that_is_no_longer_wanted_is_killed() {
    let abandon = async |way| {
        let mut lab = Lab::new();
        lab.timing.command = 10 * PATIENCE;
        let (engine, order) = (lab.with(way, json!({"generate": lab.sh(HANG)})).await, lab.named("p"));
        tokio::select! {
            message = render(&engine, &order) => panic!("{message}"),
            () = until(async || lab.path("pid").exists()) => {}
        }
        until_killed(&lab).await;
    };
    tokio::join!(abandon(Way::Local), abandon(Way::Sidecar));
}

#[tokio::test]
async fn the_annotation_narrows_the_files_unless_they_are_not_enough() {
    let lab = Lab::new();
    let generate = lab.sh(r#"set -e; cat ../base/a.txt; emit "$(cd ..; echo */* | tr / -)""#);
    let engine = lab.with(Way::Local, json!({"generate": generate})).await;
    let cases = [
        (".; /base/*.txt", "base-a.txt web-w"),
        ("../base", "base-a.txt base-b web-w"),
        ("/missing;../../out;.", "base-a.txt base-b other-c web-w"),
    ];
    for (annotation, expected) in cases {
        let files = [("web/w", ""), ("base/a.txt", ""), ("base/b", ""), ("other/c", "")];
        let mut order = lab.order(&files, json!({"name": "p"}));
        Arc::make_mut(&mut order.request).generate_paths = Some(annotation.to_owned());
        assert_eq!(render(&engine, &order.into()).await, expected, "{annotation}");
    }
}

#[tokio::test]
async fn git_credentials_go_only_to_a_plugin_that_asks_and_never_into_a_message() {
    let ask = r#"fill() { echo url=$1 | GIT_TERMINAL_PROMPT=0 git credential fill 2>/dev/null | grep ^password; }
        echo "own:$(fill http://127.0.0.1:1/other.git) foreign:$(fill http://127.0.0.1:2/repo.git)" >&2; false"#;
    let cases = [
        (true, "password", "own:password=****** foreign:"),
        (false, "password", "own: foreign:"),
        (true, "sshPrivateKey", "so mount a key in the sidecar if it needs one"),
    ];
    for (wants, key, expected) in cases {
        let lab = Lab::new();
        let engine = lab.with(Way::Sidecar, json!({"generate": lab.sh(ask), "provideGitCreds": wants})).await;
        let (mut order, mut repositories) = (lab.order(&[], json!({"name": "p"})), Repositories::default());
        let data = [("url", order.source.repo_url.as_str()), (key, "hunter2")].map(|(k, v)| (k.into(), v.into()));
        repositories.set_secrets([RepositorySecret::new("repo", false, &data.into())]);
        order.surroundings.repositories = Arc::new(repositories);
        let message = render(&engine, &order.into()).await;
        assert!(message.ends_with(expected), "{message}");
    }
}
