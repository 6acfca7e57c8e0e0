//! Caching, and programs that fail, hang, flood or reach too far. Some tests put a script in helm's place.

use std::os::unix::fs::PermissionsExt;
use std::time::Instant;

use futures::FutureExt;

use super::*;

/// Tells one run from another.
const RANDOM: &str = "r{{ randNumeric 12 }}";
const ENDLESS: &str = "{{ range 2000000000 }}{{ range 2000000000 }}{{ end }}{{ end }}";

impl World {
    /// With a `helm` that runs the chart's `run.sh`, or none at all until [`Self::install`].
    async fn with_a_script() -> Self {
        let mut world = Self::new().await;
        std::fs::create_dir(world.folder.path().join("bin")).unwrap();
        world.options.search_path = Some(world.folder.path().join("bin").into());
        world.restart(timing());
        world.install("helm", "1", "exec bash chart/run.sh").await;
        world
    }

    async fn install(&self, program: &str, version: &str, script: &str) {
        let [draft, path] = ["draft", &format!("bin/{program}")].map(|name| self.folder.path().join(name));
        std::fs::write(&draft, format!("#!/bin/sh\n[ $1 = version ] && exec echo {version}\n{script}\n")).unwrap();
        // Another test's child could inherit a file that this process writes, and keep it from being run.
        let copy = tokio::process::Command::new("install").arg(draft).arg(path).status().await;
        assert!(copy.unwrap().success());
    }

    async fn commit_script(&self, folder: &str, script: &str) {
        self.commit(chart(folder, "unused").into_iter().chain(files![format!("{folder}/run.sh") => script])).await;
    }

    /// How many processes work in a private folder, even one that is gone.
    fn programs_running(&self) -> usize {
        let scratch = self.folder.path().canonicalize().unwrap().join("data/scratch");
        let folders = std::fs::read_dir("/proc").unwrap().flatten().flat_map(|it| it.path().join("cwd").read_link());
        folders.filter(|folder| folder.starts_with(&scratch)).count()
    }

    async fn until_all_is_cleared_up(&self) {
        eventually(|| self.programs_running() == 0 && self.data("scratch").read_dir().unwrap().count() == 0).await;
    }
}

/// A command that prints a manifest with this name, expanded by the shell.
fn print(name: &str) -> String {
    format!("echo \"{}\"", config_map(name))
}

#[tokio::test]
async fn the_same_inputs_are_rendered_once_until_a_hard_refresh() {
    let mut world = World::with_tools().await;
    world.commit(chart("web", RANDOM)).await;
    let (app, twin) = (world.follow_web(Recorded::default()), world.follow_web(Recorded::default()));
    let first = rendered(&app.settled().await);
    assert!(Arc::ptr_eq(&first.manifests, &rendered(&twin.settled().await).manifests));
    world.commit(files!["elsewhere" => "text"]).await;
    assert!(Arc::ptr_eq(&first.manifests, &rendered(&app.refreshed().await).manifests));

    app.feed.refresh(Refresh::Hard);
    let second = rendered(&app.settled().await);
    assert!(second.manifests != first.manifests && second.digest == first.digest);

    let left_by_a_crash = world.data("scratch/render-old/in");
    std::fs::create_dir_all(&left_by_a_crash).unwrap();
    world.restart(timing());
    assert_eq!(rendered(&world.render(json!({"path": "web"})).await), second);
    assert!(!left_by_a_crash.exists());
    assert_eq!(world.data("scratch").metadata().unwrap().permissions().mode() & 0o077, 0);

    for entry in world.data("renders").read_dir().unwrap() {
        std::fs::write(entry.unwrap().path(), config_map("damaged")).unwrap();
    }
    world.restart(timing());
    let third = world.render(json!({"path": "web"})).await;
    assert!(names(&third).starts_with('r') && rendered(&third) != second);

    // A cache that cannot be written to costs only time.
    std::fs::remove_dir_all(world.data("renders")).unwrap();
    std::fs::remove_dir_all(world.data("scratch")).unwrap();
    std::fs::write(world.data("renders"), "").unwrap();
    assert!(is_good(&world.render(json!({"path": "web", "helm": {"releaseName": "other"}})).await));
}

#[tokio::test]
async fn what_one_credential_rendered_is_not_served_under_another() {
    let mut world = World::with_tools().await;
    world.commit(chart("web", RANDOM)).await;
    let (url, source) = (world.repo.url().to_owned(), json!({"path": "web"}));
    let anonymous = names(&world.render(source.clone()).await);
    world.set_secret(&[("url", &url), ("username", "git"), ("password", "first")]);
    let private = names(&world.render(source.clone()).await);
    assert_ne!(private, anonymous);
    world.set_secret(&[("url", &url), ("username", "git"), ("password", "rotated")]);
    assert_eq!(names(&world.render(source).await), private);
}

#[tokio::test]
async fn an_overlooked_input_is_found_in_the_whole_tree_and_followed() {
    let mut world = World::with_a_script().await;
    // Without the file it takes longer than a restart may.
    let script = format!("[ -f ../hidden ] || {{ sleep 1; exit 1; }}\n{}", print("$(cat ../hidden)-$$"));
    world.install("kustomize", "1", &script).await;
    world.commit(files!["web/kustomization.yaml" => "resources: []", "hidden" => "one"]).await;
    let app = world.follow_web(Recorded::default());
    assert!(names(&app.settled().await).starts_with("one-"));
    world.commit(files!["hidden" => "two"]).await;
    let second = app.refreshed().await;
    assert!(names(&second).starts_with("two-"));

    // Now the narrow run would time out, and the other would give another name.
    world.limits.deadline = Duration::from_millis(900);
    world.restart(timing());
    assert_eq!(world.render(json!({"path": "web"})).await, second);
}

#[tokio::test]
async fn a_failure_is_told_in_the_programs_words_and_goes_with_its_cause() {
    let world = World::with_tools().await;
    world.commit(files!["web/kustomization.yaml" => "resources: [a.yaml]", "web/a.yaml" => "kind: [A"]).await;
    let app = world.follow_web(Recorded::default());
    let failed = app.settled().await;
    assert_fault(&failed, "`kustomize build` failed: Error: ");
    assert!(!format!("{failed:?}").contains(world.folder.path().to_str().unwrap()), "{failed:?}");
    world.commit(files!["web/a.yaml" => config_map("a")]).await;
    assert_eq!(names(&app.refreshed().await), "a");
}

#[tokio::test]
async fn what_a_program_makes_of_a_wiped_or_full_folder_is_not_believed() {
    let world = World::with_a_script().await;
    world.commit_script("web", &format!("rm chart/Chart.yaml; {}", print("partial"))).await;
    let app = world.follow_web(Recorded::default());
    let is_an_outage = |desired: &Desired, words: &str| match &desired.outcome {
        Some(Err(failure)) => failure.transient && failure.message.contains(words),
        _ => false,
    };
    let wiped = app.settled().await;
    assert!(is_an_outage(&wiped, "lost files while they were rendered"), "{wiped:?}");

    world.commit_script("web", "echo 'write a: no space left on device' >&2; exit 1").await;
    app.refreshed().await;
    app.until(|desired| is_an_outage(desired, "the data folder has no room")).await;
}

#[tokio::test]
async fn a_failure_is_retried_without_a_stir() {
    let world = World::with_a_script().await;
    world.commit_script("web", "sleep 0.1; echo run $$ in $PWD >&2; exit 1").await;
    let app = world.follow_web(Recorded::default());
    assert_fault(&app.settled().await, " in .");
    app.changed.notified().now_or_never();
    let mut runs = std::collections::HashSet::new();
    eventually(|| {
        runs.extend(world.data("scratch").read_dir().unwrap().flatten().map(|folder| folder.file_name()));
        runs.len() > 3
    })
    .await;
    assert_eq!(app.changed.notified().now_or_never(), None);
}

#[tokio::test]
async fn a_program_may_be_installed_and_upgraded_meanwhile() {
    let world = World::with_a_script().await;
    world.commit(files!["web/kustomization.yaml" => "resources: []"]).await;
    let app = world.follow_web(Recorded::default());
    let failure = app.settled().await.outcome.unwrap().unwrap_err();
    assert!(failure.transient && failure.message.contains("there is no `kustomize` on PATH"), "{failure:?}");
    world.install("kustomize", "1", &print("old")).await;
    assert_eq!(names(&app.until(is_good).await), "old");
    world.install("kustomize", "2", &print("new")).await;
    assert_eq!(names(&world.render(json!({"path": "web"})).await), "new");
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
async fn a_render_that_hangs_or_floods_is_ended() {
    let mut world = World::with_tools().await;
    world.commit(chart("endless", ENDLESS).into_iter().chain(chart("flood", "{{ repeat 3000000 \"x\" }}"))).await;
    world.limits.output_bytes = 1 << 20;
    world.restart(timing());
    assert_fault(&world.render(json!({"path": "flood"})).await, "`helm template` printed more than 1 MiB");
    world.limits.deadline = Duration::from_secs(1);
    world.restart(Timing { first_retry: PATIENCE, longest_retry: PATIENCE, ..timing() });
    let app = world.follow(json!({"path": "endless"}), Recorded::default());
    assert_fault(&app.settled().await, "did not finish within 1s");
    world.until_all_is_cleared_up().await;
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
async fn renders_that_hang_hold_up_nothing_and_end_when_they_are_not_wanted() {
    let mut world = World::with_a_script().await;
    world.limits.patience = OFTEN;
    world.restart(timing());
    world.commit_script("web", "sleep 600 & wait").await;
    world.commit_script("sound", &print("sound")).await;
    let follow =
        |n| world.follow(json!({"path": "web", "helm": {"releaseName": format!("r{n}")}}), Recorded::default());
    let mut apps: Vec<App> = (0..5).map(follow).collect();
    eventually(|| world.programs_running() == 10).await;
    let began = Instant::now();
    assert_eq!(names(&world.render(json!({"path": "sound"})).await), "sound");
    assert!(began.elapsed() < world.limits.deadline / 3);

    apps.truncate(1);
    eventually(|| world.programs_running() == 2).await;
    // A commit elsewhere does not make the render begin again.
    let folders = || world.data("scratch").read_dir().unwrap().flatten().map(|it| it.path()).collect::<Vec<_>>();
    eventually(|| folders().len() == 1).await;
    let before = folders();
    world.commit(files!["elsewhere" => "text"]).await;
    world.render(json!({"path": "sound"})).await;
    assert_eq!(folders(), before);

    world.commit_script("web", &print("mended")).await;
    assert_eq!(names(&apps[0].refreshed().await), "mended");
    world.until_all_is_cleared_up().await;

    world.commit_script("web", "sleep 601 & wait").await;
    apps[0].feed.refresh(Refresh::Normal);
    eventually(|| world.programs_running() == 2).await;
    world.stop.cancel();
    world.until_all_is_cleared_up().await;
}

#[tokio::test]
async fn what_goes_in_and_what_comes_out_is_checked() {
    let mut world = World::with_a_script().await;
    (world.limits.input_bytes, world.limits.output_bytes) = (1 << 20, 1 << 20);
    world.restart(timing());
    let cases = [
        ("noise", "yes >&2", "printed more than 1 MiB"),
        ("rubbish", "echo 'a: b'", "the output of helm:1: the object has no `apiVersion`"),
        ("killed", "kill -9 $$", "ended by signal 9"),
        ("mute", "exit 3", "failed: exit status 3"),
        ("heavy", "", "more than 1 MiB of files"),
        ("escape", "", "link \"escape/out\" leads out of the repository"),
    ];
    for (folder, script, _) in cases {
        world.commit_script(folder, script).await;
    }
    world.commit(files!["heavy/a" => "x".repeat(2 << 20), "escape/out" => link("../../bin")]).await;
    for (folder, _, expected) in cases {
        assert_fault(&world.render(json!({"path": folder})).await, expected);
    }
}

#[tokio::test]
async fn a_linked_template_is_an_input_and_is_missed_when_it_goes() {
    let world = World::with_tools().await;
    let links = files!["web/templates/b.yaml" => link("../../common/b.yaml"), "web/round" => link("..")];
    world.commit(chart("web", "a").into_iter().chain(links).chain(files!["common/b.yaml" => config_map("b")])).await;
    let app = world.follow_web(Recorded::default());
    assert_eq!(names(&app.settled().await), "a b");
    world.commit(files!["common/b.yaml" => config_map("c")]).await;
    assert_eq!(names(&app.refreshed().await), "a c");
    world.commit(files!["common/b.yaml" => Content::Deleted]).await;
    assert_fault(&app.refreshed().await, "templates/b.yaml");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_program_reaches_only_its_private_folder() {
    use landlock::{AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr};

    let world = World::with_a_script().await;
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (outside, port) = (world.folder.path().join("outside"), listener.local_addr().unwrap().port());
    std::fs::write(&outside, "text").unwrap();
    let attempts = [
        ("inside", "cat chart/Chart.yaml >$HOME/a && cp $HOME/a $TMPDIR".to_owned()),
        ("inherits", "env | grep -v -e ^HELM_ -e ^HOME= -e ^TMPDIR= -e ^PATH= -e PWD= -e ^SHLVL= -e ^_=".to_owned()),
        ("reads", format!("cat {}", outside.display())),
        ("writes", format!("echo >{}", outside.display())),
        ("connects", format!("echo >/dev/tcp/127.0.0.1/{port}")),
    ];
    let script = attempts.map(|(name, attempt)| format!("({attempt}) >/dev/null && {} && echo ---\n", print(name)));
    world.commit_script("web", &format!("{}true", script.concat())).await;

    let kernel =
        Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(AccessNet::ConnectTcp);
    let done = names(&world.render(json!({"path": "web"})).await);
    if kernel.is_ok() {
        assert_eq!(done, "inside");
    } else {
        eprintln!("this kernel cannot confine a program fully");
        assert!(done.starts_with("inside") && !done.contains("inherits"), "{done}");
    }
}
