//! Each host's paths, fields and ways to log in, and the filters.

use headway_source::http::basic;

use super::*;

const REPOSITORY: &[&str] = &["organization", "repository", "repository_id", "url", "branch", "sha", "labels"];
const PULL: &[&str] = &["number", "title", "author", "branch", "target_branch", "head_sha", "labels"];

/// `shop` has the branches `main` and `Fix/Cart_2`, `blog` and `old` only `main`, and `new` none.
fn fill_github(world: &World) {
    let repo = |id, name: &str, topics: &[&str]| {
        json!({
            "id": id, "name": name, "owner": {"login": "Acme"}, "default_branch": "main", "topics": topics,
            "archived": name == "old", "ssh_url": format!("git@h:{name}"), "clone_url": format!("https://h/{name}"),
        })
    };
    let repos =
        [repo(1, "shop", &["web", "prod"]), repo(2, "blog", &["web"]), repo(3, "old", &[]), repo(4, "new", &[])];
    world.answer("GET /api/v3/orgs/acme/repos?per_page=100", json!(repos));
    let (main, fix) =
        (json!({"name": "main", "commit": {"sha": SHA}}), json!({"name": "Fix/Cart_2", "commit": {"sha": "f1"}}));
    for (name, branches) in [("shop", json!([main, fix])), ("blog", json!([main])), ("old", json!([main]))] {
        world.answer(&format!("GET /api/v3/repos/Acme/{name}/branches"), branches);
        world.answer(&format!("GET /api/v3/repos/Acme/{name}/branches/main"), main.clone());
    }
    world.answer("GET /api/v3/repos/Acme/new/branches", json!([]));
    world.answer("GET /api/v3/repos/Acme/shop/contents/k8s/base?ref=f1", json!([{"name": "a.yaml"}]));
    world.answer("GET /api/v3/repos/Acme/blog/contents/k8s/base", json!([{"name": "a.yaml"}]));
}

#[tokio::test]
async fn github_gives_every_parameter_of_a_repository_in_both_modes() {
    let mut world = World::new().await;
    fill_github(&world);
    let generator = json!({"github": {"organization": "acme", "tokenRef": token()}});
    let found = world.repositories(generator.clone()).await.unwrap();
    let shop = json!({
        "organization": "Acme", "repository": "shop", "repository_id": 1, "url": "git@h:shop", "branch": "main",
        "branchNormalized": "main", "sha": SHA, "short_sha": "01234567", "short_sha_7": "0123456", "labels": "web,prod",
    });
    assert_eq!((json!(found[0]), found.len()), (shop, 3));
    world.all_had("authorization", "Bearer swordfish");

    world.go_template = false;
    assert_eq!(world.repositories(generator).await.unwrap()[0]["repository_id"], "1");
    let spec = json!({"organization": "acme", "allBranches": true, "excludeArchivedRepos": true});
    let found = world.repositories(json!({"github": spec, "cloneProtocol": "https"})).await;
    let expected = ["https://h/shop main 01234567", "https://h/shop fix-cart-2 f1", "https://h/blog main 01234567"];
    assert_eq!(rows(found, &["url", "branchNormalized", "short_sha"]), expected);
}

#[tokio::test]
async fn filters_choose_repositories_and_then_branches() {
    let world = World::new().await;
    fill_github(&world);
    let search = |filters| {
        world.repositories(json!({"github": {"organization": "acme", "allBranches": true}, "filters": filters}))
    };
    let cases = [
        (json!([{"repositoryMatch": "^b"}, {"labelMatch": "prod"}]), "shop main, shop Fix/Cart_2, blog main"),
        (json!([{"repositoryMatch": "^b", "labelMatch": "prod"}]), ""),
        (json!([{"pathsExist": ["k8s/base/"]}]), "shop Fix/Cart_2, blog main"),
        (
            json!([{"labelMatch": "web", "pathsDoNotExist": ["k8s/base"]}, {"branchMatch": "^Fix"}]),
            "shop main, shop Fix/Cart_2",
        ),
        (json!([{"repositoryMatch": "shop"}, {"branchMatch": "main"}]), "shop main"),
        (json!([{}]), "shop main, shop Fix/Cart_2, blog main, old main"),
    ];
    for (filters, expected) in cases {
        assert_eq!(rows(search(filters.clone()).await, &["repository", "branch"]).join(", "), expected, "{filters}");
    }
    world.server.take_log();
    search(json!([{"repositoryMatch": "blog", "branchMatch": "."}])).await.unwrap();
    let [_repositories, _branches_of_blog] = world.requests();

    says(
        search(json!([{"branchMatch": "("}])).await,
        "the branchMatch \"(\" is no regular expression: unclosed group;",
    );
    world.server.on("GET /api/v3/repos/Acme/blog/contents/k8s/base", Reply::new(403, ""));
    says(search(json!([{"pathsExist": ["k8s/base"]}])).await, "403");
}

#[tokio::test]
async fn github_gives_every_parameter_of_a_pull_request_in_both_modes() {
    let mut world = World::new().await;
    let mut first = pull(1);
    first["labels"] = json!([{"name": "preview"}, {"name": "big"}]);
    first["head"]["ref"] = "Feature/Make_the-cart-remember-what-was-in-it-when-you-return".into();
    world.answer(PULLS, json!([first, pull(2), pull(3)]));
    let mut generator = github();
    generator["filters"] = json!([{"branchMatch": "-2$", "targetBranchMatch": "main"}, {"titleMatch": "3$"}]);
    assert_eq!(rows(world.pulls(generator).await, &["number"]), ["2", "3"]);

    let mut generator = github();
    generator["github"]["labels"] = json!(["big", "preview"]);
    let mut expected = json!({
        "number": "1", "title": "Change 1", "author": "dev", "branch": first["head"]["ref"],
        "branch_slug": "feature-make-the-cart-remember-what-was-in-it-when", "target_branch": "main",
        "target_branch_slug": "main", "head_sha": SHA, "head_short_sha": "01234567", "head_short_sha_7": "0123456",
        "labels": ["preview", "big"],
    });
    assert_eq!(json!(world.pulls(generator.clone()).await.unwrap()), json!([expected]));
    world.go_template = false;
    expected.as_object_mut().unwrap().remove("labels");
    assert_eq!(json!(world.pulls(generator).await.unwrap()), json!([expected]));
}

#[tokio::test]
async fn gitlab_gives_projects_and_merge_requests() {
    let world = World::new().await;
    let project = |id, path: &str| {
        world.answer(
            &format!("GET /api/v4/projects/{id}/repository/branches/release%2F1"),
            json!({"name": "release/1", "commit": {"id": "c1"}}),
        );
        json!({
            "id": id, "path": path, "namespace": {"full_path": "acme/web"}, "default_branch": "release/1",
            "topics": [], "tag_list": ["go"], "ssh_url_to_repo": "git@h", "http_url_to_repo": "https://h",
        })
    };
    let list = "GET /api/v4/groups/acme%2Fweb/projects?include_subgroups=true&with_shared=true&topic=go";
    world.answer(&format!("{list}&archived=false"), json!([]));
    world.server.on(list, Reply::json(json!([project(1, "file")])).header("x-next-page", "2"));
    world.server.on(&format!("{list}&page=2"), Reply::json(json!([project(2, "neither")])).header("x-next-page", ""));
    world.answer(&format!("{list}&archived=true"), json!([project(3, "folder")]));
    world.answer("GET /api/v4/projects/1/repository/files/a%2Fb?ref=c1", json!({"file_name": "b"}));
    world.answer("GET /api/v4/projects/2/repository/tree?path=a/b", json!([]));
    world.answer("GET /api/v4/projects/3/repository/tree?path=a/b&ref=c1", json!([{"name": "c"}]));
    let mut spec = json!({"group": "acme/web", "includeSubgroups": true, "includeArchivedRepos": true, "topic": "go", "tokenRef": token()});
    let found = world.repositories(json!({"gitlab": spec, "filters": [{"pathsExist": ["a/b"]}]})).await;
    assert_eq!(
        rows(found, REPOSITORY),
        ["acme/web file 1 git@h release/1 c1 go", "acme/web folder 3 git@h release/1 c1 go"]
    );
    spec["includeArchivedRepos"] = false.into();
    let found = world.repositories(json!({"gitlab": spec, "filters": [{"pathsExist": ["a/b"]}]})).await;
    assert_eq!(rows(found, REPOSITORY), ["acme/web file 1 git@h release/1 c1 go"]);

    let request = json!({
        "id": 900, "iid": 7, "title": "T", "author": {"username": "dev"}, "source_branch": "s", "target_branch": "t",
        "sha": "c1", "labels": ["a", "b"],
    });
    world.answer("GET /api/v4/projects/acme%2Fshop/merge_requests?labels=a,b&state=opened", json!([request]));
    let api = world.server.url_of("/api/v4/");
    let spec = json!({"project": "acme/shop", "api": api, "labels": ["a", "b"], "pullRequestState": "opened", "tokenRef": token()});
    assert_eq!(rows(world.pulls(json!({"gitlab": spec})).await, PULL), [r#"7 T dev s t c1 ["a","b"]"#]);
    world.all_had("private-token", TOKEN);
}

#[tokio::test]
async fn gitea_gives_repositories_and_pull_requests() {
    let world = World::new().await;
    let repo = |id, name, empty| json!({"id": id, "name": name, "default_branch": "main", "empty": empty, "html_url": "https://h"});
    world.answer("GET /api/v1/orgs/acme/repos", json!([repo(1, "shop", false), repo(2, "new", true)]));
    world.answer("GET /api/v1/repos/acme/shop/labels", json!([{"name": "deploy"}]));
    world.answer("GET /api/v1/repos/acme/shop/branches/main", json!({"name": "main", "commit": {"id": "c1"}}));
    world.answer("GET /api/v1/repos/acme/shop/contents/a/b?ref=c1", json!({"type": "file"}));
    let spec = json!({"owner": "acme", "repo": "shop", "api": world.api(), "tokenRef": token()});
    let filters = json!([{"labelMatch": "deploy", "pathsExist": ["a/b"]}]);
    let found = world.repositories(json!({"gitea": spec, "filters": filters, "cloneProtocol": "https"})).await;
    assert_eq!(rows(found, REPOSITORY), ["acme shop 1 https://h main c1 deploy"]);

    // Its pages are shorter than was asked for, and some lists have no links.
    world
        .server
        .on("GET /api/v1/repos/acme/shop/pulls?state=open&page=1", page_of([3, 2]).header("x-total-count", "3"));
    world.server.on("GET /api/v1/repos/acme/shop/pulls?state=open&page=2", page_of([1]).header("x-total-count", "3"));
    assert_eq!(rows(world.pulls(json!({"gitea": spec})).await, &["number"]), ["3", "2", "1"]);
    world.all_had("authorization", "token swordfish");
}

#[tokio::test]
async fn bitbucket_cloud_gives_repositories_and_pull_requests() {
    let world = World::new().await;
    let links = json!({"clone": [{"name": "https", "href": "https://h"}, {"name": "ssh", "href": "git@h"}]});
    let repo = |slug, main| json!({"uuid": format!("{{{slug}}}"), "slug": slug, "links": links, "mainbranch": main});
    let next = world.server.url_of("/repositories/acme?page=opaque");
    world.answer("GET /repositories/acme?role=member", json!({"values": [repo("new", json!(null))], "next": next}));
    world.answer(
        "GET /repositories/acme?role=member&page=opaque",
        json!({"values": [repo("shop", json!({"name": "a/b"}))]}),
    );
    world.answer("GET /repositories/acme/shop/refs/branches/a/b", json!({"name": "a/b", "target": {"hash": "c1"}}));
    world.answer("GET /repositories/acme/shop/src/c1/k8s?format=meta", json!({"type": "commit_directory"}));
    let spec = json!({"owner": "acme", "user": "cd", "appPasswordRef": token()});
    let found = world.repositories(json!({"bitbucket": spec, "filters": [{"pathsExist": ["k8s"]}]})).await;
    assert_eq!(rows(found, REPOSITORY), ["acme shop {shop} git@h a/b c1 "]);
    world.all_had("authorization", &basic("cd", TOKEN));

    let end = |name| json!({"branch": {"name": name}, "commit": {"hash": "c1"}});
    let pull =
        json!({"id": 7, "title": "T", "author": {"nickname": "dev"}, "source": end("s"), "destination": end("t")});
    world.answer("GET /repositories/acme/shop/pullrequests?state=OPEN", json!({"values": [pull]}));
    let spec = json!({"owner": "acme", "repo": "shop", "bearerToken": {"tokenRef": token()}});
    assert_eq!(rows(world.pulls(json!({"bitbucket": spec})).await, PULL), ["7 T dev s t c1 []"]);
    world.all_had("authorization", "Bearer swordfish");
}

#[tokio::test]
async fn bitbucket_server_gives_repositories_and_pull_requests() {
    let world = World::new().await;
    let links = json!({"clone": [{"name": "http", "href": "https://h"}]});
    let repo =
        |id, name, slug| json!({"id": id, "name": name, "slug": slug, "project": {"key": "ACME"}, "links": links});
    let last = |values| json!({"values": values, "isLastPage": true});
    let head = |name| json!({"id": format!("refs/heads/{name}"), "displayId": name, "latestCommit": "c1"});
    let repos = "GET /rest/api/1.0/projects/ACME/repos";
    world.answer(repos, json!({"values": [repo(1, "New", "new")], "isLastPage": false, "nextPageStart": 25}));
    world.answer(&format!("{repos}?start=25"), last(json!([repo(2, "The Shop", "the-shop")])));
    world.server.on(&format!("{repos}/new/branches/default"), Reply::new(204, ""));
    world.answer(&format!("{repos}/the-shop/branches/default"), head("main"));
    world.answer(&format!("{repos}/the-shop/branches"), last(json!([head("main"), head("dev")])));
    world.answer(&format!("{repos}/the-shop/browse/k8s?at=c1&type=true"), json!({"type": "DIRECTORY"}));
    let login = json!({"username": "cd", "passwordRef": token()});
    let mut spec =
        json!({"project": "ACME", "repo": "the-shop", "api": world.api(), "allBranches": true, "basicAuth": login});
    says(world.repositories(json!({"bitbucketServer": spec})).await, "\"The Shop\" has no URL for the cloneProtocol");
    let generator = json!({"bitbucketServer": spec, "cloneProtocol": "https", "filters": [{"pathsExist": ["k8s"]}]});
    let expected = ["ACME The Shop 2 https://h main c1 ", "ACME The Shop 2 https://h dev c1 "];
    assert_eq!(rows(world.repositories(generator).await, REPOSITORY), expected);

    let pull =
        json!({"id": 7, "title": "T", "author": {"user": {"name": "dev"}}, "fromRef": head("s"), "toRef": head("t")});
    world.answer(&format!("{repos}/the-shop/pull-requests"), last(json!([pull])));
    spec["api"] = world.server.url_of("/rest").into();
    assert_eq!(rows(world.pulls(json!({"bitbucketServer": spec})).await, PULL), ["7 T dev s t c1 []"]);
    world.answer(&format!("{repos}/the-shop/pull-requests"), json!({"values": [pull], "isLastPage": false}));
    says(world.pulls(json!({"bitbucketServer": spec})).await, "the list goes on");
    world.all_had("authorization", &basic("cd", TOKEN));
}

#[tokio::test]
async fn azure_devops_gives_repositories_and_pull_requests() {
    let world = World::new().await;
    let repos = "GET /acme/Web%20Shop/_apis/git/repositories";
    let repo = |id, off| json!({"id": id, "name": "shop", "defaultBranch": "refs/heads/main", "remoteUrl": "https://h", "isDisabled": off});
    world.answer(
        repos,
        json!({"count": 3, "value": [repo("u1", false), repo("u2", true), {"id": "u3", "name": "new"}]}),
    );
    let heads = |name, sha| Reply::json(json!({"value": [{"name": format!("refs/heads/{name}"), "objectId": sha}]}));
    world.server.on(&format!("{repos}/u1/refs"), heads("main-old", "c0").header("x-ms-continuationtoken", "more"));
    world.server.on(&format!("{repos}/u1/refs?continuationToken=more"), heads("main", "c1"));
    let mut spec = json!({"organization": "acme", "teamProject": "Web Shop", "accessTokenRef": token()});
    assert_eq!(
        rows(world.repositories(json!({"azureDevOps": spec})).await, REPOSITORY),
        ["acme shop u1 https://h main c1 "]
    );
    spec["allBranches"] = true.into();
    let generator = json!({"azureDevOps": spec, "filters": [{"pathsExist": ["k8s"]}]});
    world.answer(&format!("{repos}/u1/items?path=k8s&versionDescriptor.version=c0"), json!({"isFolder": true}));
    says(world.repositories(generator.clone()).await, "404");
    world.server.on(&format!("{repos}/u1/items"), Reply::new(404, r#"{"typeKey": "GitItemNotFoundException"}"#));
    assert_eq!(rows(world.repositories(generator).await, &["branch"]), ["main-old"]);

    let pull = |id, label| {
        json!({"value": [{
            "pullRequestId": id, "title": "T", "createdBy": {"uniqueName": "dev@a.test"}, "labels": [{"name": label}],
            "sourceRefName": "refs/heads/s", "targetRefName": "refs/heads/t", "lastMergeSourceCommit": {"commitId": "c1"},
        }]})
    };
    let pulls = format!("{repos}/shop/pullrequests?searchCriteria.status=active");
    world.answer(&pulls, pull(8, "draft"));
    world.answer(&format!("{pulls}&$skip=1"), pull(7, "go"));
    world.answer(&format!("{pulls}&$skip=2"), json!({"value": []}));
    let spec =
        json!({"organization": "acme", "project": "Web Shop", "repo": "shop", "labels": ["go"], "tokenRef": token()});
    assert_eq!(rows(world.pulls(json!({"azuredevops": spec})).await, PULL), [r#"7 T dev s t c1 ["go"]"#]);
    world.server.on(&pulls, Reply::new(203, "<html>Sign in</html>"));
    says(world.pulls(json!({"azuredevops": spec})).await, "check the token");
    world.all_had("authorization", &basic("", TOKEN));
}

#[tokio::test]
async fn what_is_not_supported_is_named() {
    let world = World::new().await;
    says(world.repositories(json!({"awsCodeCommit": {}})).await, "awsCodeCommit is not supported");
    says(world.repositories(json!({"cloneProtocol": "ftp"})).await, "cloneProtocol \"ftp\"");
    says(world.pulls(json!({})).await, "names no service");
    says(world.pulls(json!({"gitea": {"owner": "a", "repo": "b", "api": ""}})).await, "api is no http");
}
