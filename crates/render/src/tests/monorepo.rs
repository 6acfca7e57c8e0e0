//! Random edits to a monorepo: what the feeds hold is always what the programs make of a plain checkout.

use std::collections::BTreeMap;

use headway_model::{Manifest, read_manifest_stream};

use super::*;

const STEPS: usize = 24;

/// Every file that is edited. `#` stands for a value.
const EDITABLE: [(&str, &str); 16] = [
    ("charts/web/values.yaml", "own: v#\nshared: default"),
    ("charts/web/files/a.txt", "a#"),
    ("charts/web/files/deep/b.txt", "b#"),
    ("charts/web/templates/extra.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: extra#}}"),
    ("charts/common/templates/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: common#}}"),
    ("env/prod.yaml", "shared: prod#"),
    ("env/optional.yaml", "own: optional#"),
    ("common/linked.txt", "linked#"),
    ("common/settings.env", "KEY=v#"),
    ("base/a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: base}, data: {a: v#}}"),
    ("base/kustomization.yaml", "{resources: [a.yaml], commonAnnotations: {base: v#}}"),
    ("component/patch.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: base}, data: {patched: v#}}"),
    ("overlays/dev/more.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: more#}}"),
    ("overlays/prod/notes.md", "#"),
    ("docs/a.md", "#"),
    ("README.md", "#"),
];

fn fixed_files() -> impl Iterator<Item = (String, Content)> {
    let data =
        r#"data: {all: {{ list .Values.own .Values.shared (.Files.Glob "files/**").AsConfig | toJson | quote }}}"#;
    let generator = json!({"name": "settings", "envs": ["../../common/settings.env"]});
    let prod =
        json!({"resources": ["../../base"], "components": ["../../component"], "configMapGenerator": [generator]});
    let component = "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, patches: [{path: patch.yaml}]}";
    let files = files![
        "charts/web/files/linked.txt" => link("../../../common/linked.txt"),
        "charts/web/charts/common" => link("../../common"),
        "charts/web/templates/data.yaml" => format!("{}{data}", config_map("data")),
        "charts/common/Chart.yaml" => json!({"apiVersion": "v2", "name": "common", "version": "1.0.0"}),
        "component/kustomization.yaml" => component,
        "overlays/dev/kustomization.yaml" => "{resources: [../../base, more.yaml], namePrefix: dev-}",
        "overlays/prod/kustomization.yaml" => prod,
    ];
    chart("charts/web", "web").into_iter().chain(files)
}

/// Each Application's sources, and the command that renders it in a checkout.
fn applications() -> [(Value, &'static str); 4] {
    let helm = json!({"valueFiles": ["../../env/prod.yaml", "/env/optional.yaml"], "ignoreMissingValueFiles": true});
    [
        (json!({"path": "charts/web", "helm": helm}), "helm template charts/web -f?env/prod.yaml -f?env/optional.yaml"),
        (
            json!([{"path": "charts/web", "helm": {"valueFiles": ["$values/env/prod.yaml"]}}, {"ref": "values"}]),
            "helm template charts/web --values=env/prod.yaml",
        ),
        (json!({"path": "overlays/dev"}), "kustomize build overlays/dev"),
        (json!({"path": "overlays/prod"}), "kustomize build overlays/prod --load-restrictor=LoadRestrictionsNone"),
    ]
}

fn contents(manifests: &[Manifest]) -> Vec<String> {
    let mut contents: Vec<String> = manifests.iter().map(|manifest| manifest.json().to_owned()).collect();
    contents.sort();
    contents
}

impl World {
    /// `-f?FILE` passes the file if it is there. None if the command fails.
    async fn run_in_the_checkout(&self, command: &str) -> Option<Vec<String>> {
        let mut words = command.split(' ').filter_map(|word| match word.strip_prefix("-f?") {
            Some(file) => self.repo.folder().join(file).exists().then(|| format!("--values={file}")),
            None => Some(word.to_owned()),
        });
        let mut command = tokio::process::Command::new(words.next().unwrap());
        command.args(words).current_dir(self.repo.folder()).env_clear().env("HOME", self.folder.path());
        let output = command.env("PATH", self.options.search_path.as_ref().unwrap()).output().await.unwrap();
        let text = output.status.success().then(|| String::from_utf8(output.stdout).unwrap())?;
        Some(contents(&read_manifest_stream("output", &text).ok()?))
    }
}

/// `HEADWAY_SEED` picks another history.
#[tokio::test(flavor = "multi_thread")]
async fn a_cached_render_always_equals_a_fresh_one() {
    let seed = std::env::var("HEADWAY_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (mut random, mut world) = (fastrand::Rng::with_seed(seed), World::with_tools().await);
    world.configure("kustomize.buildOptions", "--load-restrictor LoadRestrictionsNone");
    let with = |(path, text): (&str, &str), value: u8| (path.to_owned(), text.replace('#', &value.to_string()).into());
    world.commit(fixed_files().chain(EDITABLE.map(|file| with(file, 0)))).await;
    let follow = |world: &World| applications().map(|(sources, _)| world.follow(sources, Recorded::default()));
    let (mut apps, mut spoilt, mut outcomes) = (follow(&world), None, [0, 0]);

    for step in 0..STEPS {
        // Values repeat, so that earlier inputs come back. What one step spoils, the next mends.
        let mut edits: BTreeMap<String, Content> = spoilt.take().map(|file| with(file, 0)).into_iter().collect();
        edits.extend((0..random.usize(1..4)).map(|_| with(random.choice(EDITABLE).unwrap(), random.u8(..3))));
        if random.u8(..3) == 0 {
            let file = *spoilt.insert(random.choice(EDITABLE).unwrap());
            edits.insert(file.0.to_owned(), if random.bool() { Content::Deleted } else { "{{ [".into() });
        }
        edits.insert("step".to_owned(), step.to_string().into());
        let story = format!("seed {seed}, step {step}, after {:?}", edits.keys());
        let commit = world.commit(edits).await;
        if random.u8(..6) == 0 {
            world.restart(timing());
            apps = follow(&world);
        }
        apps.iter().for_each(|app| app.feed.refresh(Refresh::Normal));
        for (app, (sources, command)) in apps.iter().zip(applications()) {
            let (fresh, cached) = tokio::join!(world.run_in_the_checkout(command), app.settled());
            let good = cached.outcome.clone().unwrap().ok();
            assert_eq!(good.as_ref().map(|it| contents(&it.manifests)), fresh, "{story}: {sources}: {cached:?}");
            assert!(good.is_none_or(|good| good.revisions[0] == commit), "{story}");
            outcomes[usize::from(fresh.is_some())] += 1;
        }
    }
    assert!(outcomes[1] > outcomes[0], "most renders should succeed: {outcomes:?}");
}
