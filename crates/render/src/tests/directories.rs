use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::*;

#[tokio::test]
async fn the_options_choose_the_files() {
    let world = World::new().await;
    let marked = format!("# +argocd:skip-file-rendering\n{}", config_map("marked"));
    let marked_in_utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    world
        .commit(files![
            "root.yaml" => config_map("root"),
            "web/a.yaml" => config_map("a"),
            "web/b.yml" => config_map("b"),
            "web/c.json" => json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}),
            "web/d.txt" => config_map("d"),
            "web/deep/e.yaml" => config_map("e"),
            "web/empty.yaml" => "",
            "web/marked.yaml" => marked,
            "web/marked16.yaml" => marked_in_utf16,
            "web/values.yaml" => "replicas: 2",
            "web/template.yaml" => "{{ never a manifest",
        ])
        .await;
    let web = |directory: Value| json!({"path": "web", "directory": directory});
    let cases = [
        (json!({}), "root"),
        (json!({"path": "."}), "root"),
        (json!({"path": "./web/"}), "a b c"),
        (json!({"path": "web", "helm": {}, "kustomize": {"images": []}}), "a b c"),
        (web(json!({"recurse": true})), "a b c e"),
        (web(json!({"recurse": true, "include": "*.yaml"})), "a e"),
        (web(json!({"recurse": true, "include": "*.yaml", "exclude": "deep/*"})), "a"),
        (web(json!({"exclude": "{a.yaml,c.*}"})), "b"),
        (web(json!({"include": "nothing"})), ""),
    ];
    for (source, expected) in cases {
        assert_eq!(names(&world.render(source.clone()).await), expected, "{source}");
    }
}

#[tokio::test]
async fn links_are_followed_within_the_repository() {
    let world = World::new().await;
    world
        .commit(files![
            "common/v1/a.yaml" => config_map("a"),
            "common/current" => link("v1"),
            "apps/web/a.yaml" => link("../../common/current/a.yaml"),
            "apps/web/folder" => link("../../common"),
            "apps/web/unread.txt" => link("/nowhere"),
            "web" => link("apps/web"),
        ])
        .await;
    let app = world.follow(json!({"path": "web", "directory": {"recurse": true}}), Recorded::default());
    let before = app.settled().await;
    assert_eq!(names(&before), "a");
    world.commit(files!["common/v1/a.yaml" => config_map("changed")]).await;
    let after = app.refreshed().await;
    assert_eq!(names(&after), "changed");
    assert_ne!(rendered(&before).digest, rendered(&after).digest);
}

#[tokio::test]
async fn what_cannot_be_rendered_is_named() {
    let world = World::new().await;
    let half = || format!("# {}\n", "x".repeat(6 << 20));
    world
        .commit(files![
            "file" => "",
            "out/a.yaml" => link("../../a.yaml"),
            "absolute/a.yaml" => link("/a.yaml"),
            "dangling/a.yaml" => link("b"),
            "loop/a.yaml" => link("b"),
            "loop/b" => link("a.yaml"),
            "way-out" => link(".."),
            "broken/a.yaml" => "kind: ConfigMap\napiVersion: v1\nmetadata: a: b\n",
            "helm/Chart.yaml" => "name: a",
            "overrides/.argocd-source-web.yaml" => "directory: [recurse]",
            "lfs/a.yaml" => "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
            "huge/a.yaml" => half() + &half(),
            "heavy/a.yaml" => half(),
            "heavy/b.yaml" => half(),
            format!("deep/{}a.yaml", "a/".repeat(65)) => "",
            "modules/a.yaml" => config_map("a"),
        ])
        .await;
    world.git(&format!("update-index --add --cacheinfo 160000,{},modules/lib", "1".repeat(40))).await;
    world.git("commit -m submodule").await;
    let at = |path: &str| json!({"path": path});
    let below = |path: &str| json!({"path": path, "directory": {"recurse": true}});
    let cases = [
        (at("absent"), "\"absent\" does not exist"),
        (at("file"), "\"file\" is a file"),
        (at("/out"), "\"/out\" leads out of the repository"),
        (at("out/../.."), "\"out/../..\" leads out of the repository"),
        (at("out"), "link \"out/a.yaml\" leads out of the repository"),
        (at("absolute"), "link \"absolute/a.yaml\" leads out of the repository"),
        (at("dangling"), "link \"dangling/a.yaml\" leads to nothing"),
        (at("loop"), "link \"loop/a.yaml\" leads round in a loop"),
        (at("way-out/x"), "link \"way-out\" leads out of the repository"),
        (at("broken"), "broken/a.yaml:3: "),
        (at("overrides"), "\"overrides/.argocd-source-web.yaml\" cannot override"),
        (at("lfs"), "\"lfs/a.yaml\" is a Git LFS pointer"),
        (at("huge"), "\"huge/a.yaml\" the files to read exceed 10 MiB"),
        (at("heavy"), "\"heavy/b.yaml\" the files to read exceed 10 MiB"),
        (below("deep"), "more than 64 levels"),
        (below("modules"), "submodule"),
        (at("modules/lib/x"), "submodule"),
        (json!({"targetRevision": "gone"}), "revision \"gone\""),
        (json!({"targetRevision": "1.x"}), "no tag is in this range"),
        (json!({"plugin": {}, "directory": {"recurse": true}}), "both `directory` and `plugin`"),
        (json!({"directory": {"include": "{a"}}), "`directory.include`"),
        (json!({"ref": "a/b"}), "`ref` is \"a/b\""),
        (json!([{"ref": "a"}, {"ref": "a"}]), "source 2: an earlier source has `ref: a`"),
        (json!({"path": "helm", "helm": {"valueFiles": ["$a/b"]}}), "`ref: a`"),
        (json!({"repoURL": "--help"}), "URL \"--help\""),
        (json!([at("modules"), {"chart": "a"}]), "source 2: `chart` needs a `targetRevision`"),
        (json!([]), "has no source"),
    ];
    for (source, expected) in cases {
        assert_fault(&world.render(source).await, expected);
    }

    let readable = [
        (at("modules"), "a"),
        (json!({"path": "modules", "directory": {"recurse": true, "exclude": "lib/*"}}), "a"),
        (json!({"path": "out", "directory": {"exclude": "a.yaml"}}), ""),
        (below("helm"), ""),
    ];
    for (source, expected) in readable {
        assert_eq!(names(&world.render(source.clone()).await), expected, "{source}");
    }
}

#[tokio::test]
#[cfg_attr(target_os = "macos", ignore = "the file system refuses such names")]
async fn a_file_name_need_not_be_utf8() {
    let world = World::new().await;
    world.repo.commit([(OsStr::from_bytes(b"web/\xff.yaml"), config_map("odd").into())]).await.unwrap();
    assert_eq!(names(&world.render(json!({"path": "web"})).await), "odd");
}

#[tokio::test]
async fn the_number_of_files_has_a_bound() {
    let world = World::new().await;
    world.commit((0..101).map(|n| (format!("hundred/{n}.yaml"), "".into()))).await;
    for copy in 0..100 {
        world.git(&format!("read-tree --prefix=many/{copy} HEAD:hundred")).await;
    }
    world.git("commit -q -m many").await;
    let source = json!({"path": "many", "directory": {"recurse": true}});
    assert_fault(&world.render(source).await, "\"many\" has more than 10000 files to read");
}
