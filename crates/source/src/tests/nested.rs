use std::fs;

use headway_sandbox::git::{Availability, Repository};
use headway_sandbox::tools::{GIT_LFS, Toolbox};

use super::*;
use crate::mirror::folder;
use crate::{EntryKind, Files};

/// Commits `parent` with these submodules: a path, a URL and a commit each.
async fn link(parent: &Repository, modules: &[(&str, &str, CommitId)]) -> CommitId {
    fs::write(parent.folder().join(".gitmodules"), "").unwrap();
    for (path, url, commit) in modules {
        for (key, value) in [("path", path), ("url", url)].into_iter().filter(|_| !url.is_empty()) {
            parent.git(&["config", "-f", ".gitmodules", &format!("submodule.{path}.{key}"), value]).await.unwrap();
        }
        parent.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{commit},{path}")]).await.unwrap();
    }
    parent.git(&["add", ".gitmodules"]).await.unwrap();
    parent.git(&["commit", "--quiet", "--message", "Link"]).await.unwrap();
    CommitId::parse(&parent.git(&["rev-parse", "HEAD"]).await.unwrap()).unwrap()
}

async fn library(world: &World, name: &str) -> (Arc<ServedRepository>, CommitId) {
    let repo = world.server.add(name).await.unwrap();
    let commit = CommitId::parse(&repo.commit(files!["file" => name]).await.unwrap()).unwrap();
    (repo, commit)
}

async fn pinned_files(subscription: &mut Subscription) -> Arc<dyn Files> {
    let commit = refreshed(subscription).await.pin.unwrap().unwrap();
    subscription.mirror().files(commit)
}

async fn read(files: &Arc<dyn Files>, path: &'static str) -> Result<String, SnapshotError> {
    let files = files.clone();
    let reading = tokio::task::spawn_blocking(move || {
        let mut folder = files.root()?;
        for name in path.split('/') {
            let entry = folder.get(name.as_bytes()).unwrap().clone();
            if entry.kind == EntryKind::File {
                return Ok(String::from_utf8(files.read(entry.id, 200)?).unwrap());
            }
            folder = files.tree(entry.id)?;
        }
        panic!("{path} is a folder");
    });
    reading.await.unwrap()
}

/// Reads again and again, as a render does, until the outcome holds this text.
async fn comes_to(files: &Arc<dyn Files>, path: &'static str, expected: Result<&str, &str>) {
    let deadline = tokio::time::Instant::now() + PATIENCE;
    loop {
        match (read(files, path).await, expected) {
            (Ok(content), Ok(expected)) => return assert_eq!(content, expected, "{path}"),
            (Err(error), Err(expected)) if error.to_string().contains(expected) => return,
            (Err(error), _) if error.is_transient() && tokio::time::Instant::now() < deadline => {}
            (outcome, _) => panic!("{path} gave {outcome:?}, not {expected:?}"),
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

#[tokio::test]
async fn submodules_are_folders_and_share_the_credential_only_on_its_server() {
    let (world, elsewhere) = (World::new(timing()).await, World::new(timing()).await);
    let own = world.commit("own").await;
    let ((near, _), (deep, deep_commit)) = (library(&world, "near").await, library(&world, "deep").await);
    let (far, far_commit) = library(&elsewhere, "far").await;
    let (closed, closed_commit) = library(&elsewhere, "closed").await;
    let near_commit = link(&near, &[("deep", deep.url(), deep_commit)]).await;
    near.commit(files!["file" => "newer than the gitlink"]).await.unwrap();
    [&world.repo, &near, &deep, &closed].iter().for_each(|repo| repo.require_password("hunter2"));
    let (local, unnamed) = (library(&world, "local").await, library(&world, "unnamed").await.1);
    let modules = [
        ("lib/near", "../near.git", near_commit),
        ("far", far.url(), far_commit),
        ("closed", closed.url(), closed_commit),
        ("self", "./", own),
        ("local", local.0.folder().to_str().unwrap(), local.1),
        ("unnamed", "", unnamed),
    ];
    link(&world.repo, &modules).await;

    let mut main = world.follow_with(world.repo.url(), "main", &password("hunter2"));
    let files = pinned_files(&mut main).await;
    let cases = [
        ("lib/near/file", Ok("near")),
        ("lib/near/deep/file", Ok("deep")),
        ("far/file", Ok("far")),
        ("self/file", Ok("own")),
        ("closed/file", Err("without a credential")),
        ("local/file", Err("only a local repository")),
        ("unnamed/file", Err("no URL in .gitmodules")),
    ];
    for (path, expected) in cases {
        comes_to(&files, path, expected).await;
    }
    assert_eq!(far.logins() + closed.logins(), 0);

    let mut on_disk = world.follow_at(world.repo.folder().to_str().unwrap(), "main");
    comes_to(&pinned_files(&mut on_disk).await, "local/file", Ok("local")).await;
}

#[tokio::test]
async fn a_submodule_that_fails_harms_only_its_readers_and_heals() {
    let world = World::new(timing()).await;
    world.commit("own").await;
    let ((hung, hung_commit), (late, _)) = (library(&world, "hung").await, library(&world, "late").await);
    let (unpushed, late_commit) = library(&world, "unpushed").await;
    link(&world.repo, &[("hung", hung.url(), hung_commit), ("late", late.url(), late_commit)]).await;
    hung.set(Availability::Hung);
    let mut main = world.follow("main");
    let files = pinned_files(&mut main).await;
    assert_eq!(hung.contacts(), 0);
    assert_eq!(read(&files, "hung/file").await, Err(SnapshotError::Fetching("the submodule \"hung\"".into())));
    assert_eq!(read(&pinned_files(&mut main).await, "file").await.unwrap(), "own");
    hung.set(Availability::Down);
    comes_to(&files, "hung/file", Err("cannot read the submodule \"hung\": cannot reach")).await;
    hung.set(Availability::Up);
    comes_to(&files, "hung/file", Ok("hung")).await;

    comes_to(&files, "late/file", Err("has no commit")).await;
    late.git(&["fetch", unpushed.folder().to_str().unwrap(), "main:pushed"]).await.unwrap();
    comes_to(&files, "late/file", Ok("unpushed")).await;
}

#[tokio::test]
async fn submodules_nest_only_so_deep() {
    let world = World::new(timing()).await;
    let mut commit = world.commit("own").await;
    for _ in 0..9 {
        commit = link(&world.repo, &[("a", "./", commit)]).await;
    }
    let mut main = world.follow("main");
    let files = pinned_files(&mut main).await;
    comes_to(&files, "a/a/a/a/a/a/a/a/file", Ok("own")).await;
    comes_to(&files, "a/a/a/a/a/a/a/a/a/file", Err("nested more than 8 deep")).await;
}

#[tokio::test]
async fn an_lfs_file_is_its_content_where_that_is_enabled() {
    let (world, elsewhere) = (World::new(timing()).await, World::new(timing()).await);
    let [program] = Toolbox::from_env().provide([GIT_LFS]).await.unwrap();
    for repo in [&world.repo, &elsewhere.repo] {
        repo.git(&["config", "filter.lfs.clean", &format!("'{}' clean -- %f", program.display())]).await.unwrap();
        let (attributes, big) = ("*.lfs filter=lfs\n", "x".repeat(201));
        let files =
            files![".gitattributes" => attributes, "a.lfs" => "A", "b.lfs" => "B", "big.lfs" => big, "file" => "1"];
        repo.commit(files).await.unwrap();
    }
    world.repo.require_password("hunter2");
    let enabled = Access { enable_lfs: true, ..password("hunter2") };
    let [mut plain, mut main] =
        [&password("hunter2"), &enabled].map(|it| world.follow_with(world.repo.url(), "main", it));
    let (pointers, files) = (pinned_files(&mut plain).await, pinned_files(&mut main).await);
    assert!(read(&pointers, "a.lfs").await.unwrap().starts_with("version https://git-lfs"));
    let id = |files: &Arc<dyn Files>| files.root().unwrap().get(b"a.lfs").unwrap().id;
    assert_ne!(id(&pointers), id(&files));
    comes_to(&files, "file", Ok("1")).await;
    comes_to(&files, "big.lfs", Err("has 201 bytes")).await;

    let set_content = |store: &std::path::Path, from: &str, to: &str| {
        let mut stored = folder::files(store).into_iter().map(|(file, _)| file);
        fs::write(stored.find(|file| fs::read(file).unwrap() == from.as_bytes()).unwrap(), to).unwrap();
    };
    set_content(&world.repo.folder().join(".git/lfs"), "A", "Z");
    comes_to(&files, "a.lfs", Err("other content")).await;
    set_content(&world.repo.folder().join(".git/lfs"), "Z", "A");
    comes_to(&files, "a.lfs", Ok("A")).await;
    set_content(&main.mirror().path().join("lfs"), "A", "Z");
    comes_to(&files, "a.lfs", Ok("A")).await;

    world.repo.keep_lfs_files_at(elsewhere.repo.url());
    comes_to(&files, "b.lfs", Ok("B")).await;
    assert_eq!(elsewhere.repo.logins(), 0);
    world.repo.set(Availability::Down);
    assert_eq!(read(&files, "b.lfs").await.unwrap(), "B");

    let sshd = ssh::sshd(&world).await;
    elsewhere.repo.require_authorization("RemoteAuth pass");
    sshd.keep_lfs_files_at(elsewhere.repo.url(), "RemoteAuth pass").unwrap();
    let keyed = Access { enable_lfs: true, ..ssh::keyed(&sshd.client_key.private, &sshd.known_as(&sshd.host_key)) };
    let mut over_ssh = world.follow_with(&sshd.url(&world.repo), "main", &keyed);
    comes_to(&pinned_files(&mut over_ssh).await, "a.lfs", Ok("A")).await;

    let mut on_disk = world.follow_with(world.repo.folder().to_str().unwrap(), "main", &enabled);
    comes_to(&pinned_files(&mut on_disk).await, "a.lfs", Err("only over HTTP")).await;
}
