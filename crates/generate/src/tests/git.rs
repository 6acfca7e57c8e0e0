use headway_sandbox::files;
use headway_sandbox::git::Content;

use super::*;

fn git(fields: &str) -> String {
    format!("git: {{repoURL: $REPO, revision: main, {fields}}}")
}

#[tokio::test]
async fn folders_are_matched_level_by_level_and_exclusion_wins() {
    let mut world = World::new().await;
    let files = files![
        "apps/My_App/a" => "", "apps/old/a" => "", "apps/.hidden/a" => "", "apps/web/inner/a" => "", "apps/file" => "",
        "apps/link" => Content::Symlink("web".into()),
    ];
    world.repo.commit(files).await.unwrap();
    let all = "directories: [{path: apps/old, exclude: true}, {path: 'apps/*'}, {path: apps/web}]";
    let cases: &[(&str, &str, &[&str])] = &[
        (
            all,
            "{{.path.path}} {{.path.basenameNormalized}} {{index .path.segments 0}}",
            &["apps/My_App my-app apps", "apps/web web apps"],
        ),
        (all, "plain:{{path}} {{path.basename}} {{path[1]}}", &["apps/My_App My_App My_App", "apps/web web web"]),
        ("directories: [{path: '*/*/*'}], pathParamPrefix: p", "{{.p.path.basename}}", &["inner"]),
        (
            "directories: [{path: '*/*/*'}], pathParamPrefix: p, values: {v: '{{p.path[1]}}'}",
            "plain:{{values.v}}",
            &["web"],
        ),
        ("directories: [{path: 'none/*'}]", "a", &[]),
    ];
    for (fields, text, expected) in cases {
        assert_eq!(world.fill(&git(fields), text).await.unwrap(), *expected, "{fields}");
    }
    assert_fails(
        world.fill(&git("directories: [{path: 'apps/[a'}]"), "a").await,
        &["git.directories[0].path", "not closed"],
    );
    assert_fails(world.fill(&git(""), "a").await, &["neither `directories` nor `files`"]);
    assert_fails(world.fill(&git(all).replace("main", "gone"), "a").await, &["no such branch", "`revision`"]);

    world.set_parameter("reposerver.include.hidden.directories", "true");
    assert_eq!(world.fill(&git("directories: [{path: 'apps/.*'}]"), "{{.path.basename}}").await.unwrap(), [".hidden"]);
}

#[tokio::test]
async fn files_give_an_object_or_a_list_of_them() {
    let mut world = World::new().await;
    let files = files![
        "envs/eu/c.json" => "\u{feff}{\r\n\t\"env\": {\"name\": \"eu\", \"zones\": [1, 2]}\r\n}",
        "envs/us/east/c.json" => "- env: {name: us1}\n- env: {name: us2}",
        "envs/old/c.json" => "not: [valid",
        "envs/same/c.json" => Content::Symlink("../../shared/x".into()),
        "shared/x" => "env: {name: linked}",
        "Top_File.yaml" => "# nothing\n",
    ];
    world.repo.commit(files).await.unwrap();
    let envs = "files: [{path: 'envs/*/c.json'}, {path: envs/old, exclude: true}]";
    let cases: &[(&str, &str, &[&str])] = &[
        (envs, "{{.env.name}} {{.path.basename}}", &["eu eu", "linked same", "us1 east", "us2 east"]),
        (
            "files: [{path: ./envs/eu/c.json}]",
            "plain:{{env.zones.1}} {{path}} {{path.filename}}",
            &["2 envs/eu c.json"],
        ),
        ("files: [{path: '*.yaml'}]", "{{.path.path}} {{.path.filenameNormalized}}", &[". top-file.yaml"]),
    ];
    for (fields, text, expected) in cases {
        assert_eq!(world.fill(&git(fields), text).await.unwrap(), *expected, "{fields}");
    }
    world.set_parameter("applicationsetcontroller.enable.new.git.file.globbing", "true");
    let strict = "files: [{path: 'envs/*/c.json'}, {path: '**/old/*', exclude: true}]";
    assert_eq!(world.fill(&git(strict), "{{.env.name}}").await.unwrap(), ["eu", "linked"]);
}

#[tokio::test]
async fn one_file_that_cannot_be_read_fails_the_generator() {
    let world = World::new().await;
    let files = files![
        "good" => "a: b", "syntax" => "a: b\nc: [d\ne: f: g", "text" => "words", "mixed" => "[{a: b}, c]",
        "outside" => Content::Symlink("../good".into()), "absolute" => Content::Symlink("/good".into()),
        "loop" => Content::Symlink("loop".into()),
    ];
    let commit = world.repo.commit(files).await.unwrap();
    let link = "it does not lead to a file in the repository";
    let cases = [
        ("syntax", "line "),
        ("text", "it holds neither"),
        ("mixed", "item 2"),
        ("outside", link),
        ("absolute", link),
        ("loop", link),
    ];
    for (file, cause) in cases {
        let outcome = world.fill(&git(&format!("files: [{{path: good}}, {{path: {file}}}]")), "a").await;
        assert_fails(outcome, &["spec.generators[0].git", &format!("at commit {commit:.7}: {file}: {cause}")]);
    }
}

#[tokio::test]
async fn the_second_generator_of_a_matrix_may_name_another_revision_for_each_row() {
    let world = World::new().await;
    world.repo.commit(files!["apps/old/a" => ""]).await.unwrap();
    world.repo.git(&["branch", "stable"]).await.unwrap();
    world.repo.commit(files!["apps/new/a" => ""]).await.unwrap();
    let second = git("directories: [{path: 'apps/*'}]").replace("main", "'{{.branch}}'");
    let matrix = format!(
        "matrix: {{generators: [{{list: {{elements: [{{branch: main}}, {{branch: stable}}]}}}}, {{{second}}}]}}"
    );
    let filled = world.fill(&matrix, "{{.branch}}-{{.path.basename}}").await.unwrap();
    assert_eq!(filled, ["main-new", "main-old", "stable-old"]);
}
