use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use headway_model::repository::GitHubApp;
use headway_sandbox::git::{Availability, Clients, GitHub, Https, Proxy, USERNAME};

use super::*;
use crate::git::KeyFolder;
use crate::mirror::folder;

fn key_folders(world: &World) -> Vec<PathBuf> {
    let paths = fs::read_dir(world.folder.path().join("data")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| KeyFolder::is_one(path)).collect()
}

#[tokio::test]
async fn a_password_or_token_opens_a_repository_and_a_refusal_names_the_secret() {
    let world = World::new(timing()).await;
    let (commit, url) = (world.commit("1").await, world.repo.url());
    world.repo.require_password("hunter2");
    let forced = Access { force_basic_auth: true, ..password("hunter2") };
    assert_eq!(world.outcome(url, &forced).await, Ok(commit));
    says(world.outcome(url, &password("HUNTER2")).await, "authentication failed with the Secret \"ours\"");
    says(world.outcome(url, &Access::default()).await, "no repository Secret matches");
    let cloud = with(Credential { unsupported: vec!["gcpServiceAccountKey"], ..Credential::default() });
    says(world.outcome(url, &cloud).await, "sets `gcpServiceAccountKey`, a way to log in that is not supported");

    world.repo.require_authorization("Bearer token");
    let token = |text| with(Credential { bearer_token: Sensitive::new(text), ..Credential::default() });
    assert_eq!(world.outcome(url, &token("token")).await, Ok(commit));
    says(world.outcome(url, &token("token\nX: y")).await, "line break");
}

#[tokio::test]
async fn what_a_credential_fetched_is_not_served_without_it() {
    let world = World::new(timing()).await;
    let commit = world.commit("1").await;
    world.repo.require_password("hunter2");
    let mut owner = world.follow_with(world.repo.url(), "main", &password("hunter2"));
    assert_eq!(answer(&mut owner).await, pinned(commit));
    let mirror = owner.mirror().path().display().to_string();
    for url in [world.repo.url(), &mirror, &format!("file://{mirror}/refs/..")] {
        let mut stranger = world.follow_at(url, &commit.to_string());
        assert_eq!(answer(&mut stranger).await.pin, None, "{url}");
        assert!(content(&stranger, commit).is_err());
    }
    says(world.outcome(&mirror, &Access::default()).await, "Headway's own copy");

    owner.set_access(&Access::default());
    assert_eq!(answer(&mut owner).await.pin, None);
}

#[tokio::test]
async fn a_rotated_password_is_tried_at_once_and_keeps_the_mirror() {
    let hour = Duration::from_hours(1);
    let world = World::new(Timing { first_retry: hour, longest_retry: hour, ..timing() }).await;
    let old = world.commit("1").await;
    world.repo.require_password("old");
    let mut both = [(); 2].map(|()| world.follow_with(world.repo.url(), "main", &password("old")));
    answer(&mut both[0]).await;
    world.repo.require_password("new");
    let new = world.commit("2").await;
    let refused = refreshed(&mut both[0]).await;
    assert!(refused.pin == Some(Ok(old)) && refused.outage.is_some());

    let mirror = both[0].mirror().clone();
    both.iter_mut().for_each(|subscription| subscription.set_access(&password("new")));
    until(&mut both[1], |state| *state == pinned(new)).await;
    assert!(Arc::ptr_eq(&mirror, both[1].mirror()));
}

#[tokio::test]
async fn secrets_reach_no_argument_and_stay_on_no_disk() {
    let world = World::new(timing()).await;
    let commit = world.commit("1").await;
    let https = Https::start(world.server.address(), Clients::Certified).await.unwrap();
    world.repo.require_password("swordfish");
    world.repo.set(Availability::Hung);
    let url = https.url(world.repo.url());
    let mut main =
        world.follow_with(&url.replace("://", &format!("://{USERNAME}:swordfish@")), "main", &certified(&https));
    eventually("the listing", || world.repo.contacts() > 0).await;

    let processes = fs::read_dir("/proc").unwrap().flatten();
    let arguments = processes.filter_map(|process| fs::read_to_string(process.path().join("cmdline")).ok());
    let ours: Vec<String> = arguments.filter(|line| line.contains(url.trim_start_matches("https://"))).collect();
    let header = crate::http::basic(USERNAME, "swordfish");
    let leaks = |text: &str| ["swordfish", &header, "PRIVATE KEY"].iter().any(|secret| text.contains(secret));
    assert!(!ours.is_empty() && !ours.iter().any(|line| leaks(line)), "{ours:?}");
    let mode = |path: PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    let keys = key_folders(&world).pop().unwrap();
    assert_eq!((mode(keys.join("client.key")), mode(keys.clone())), (0o600, 0o700));

    world.repo.set(Availability::Up);
    assert_eq!(answer(&mut main).await, pinned(commit));
    for (file, _) in folder::files(&world.folder.path().join("data")) {
        assert!(!leaks(&String::from_utf8_lossy(&fs::read(&file).unwrap())), "{file:?}");
    }

    // As a killed process leaves it.
    fs::create_dir(&keys).unwrap();
    fs::write(keys.join("client.key"), "key").unwrap();
    Repositories::new(&world.folder.path().join("data"), timing(), world.stop.clone()).unwrap();
    assert_eq!(key_folders(&world), [] as [PathBuf; 0]);
}

fn certified(https: &Https) -> Access {
    let credential = Credential {
        tls_client_certificate: https.client_certificate.clone(),
        tls_client_key: Sensitive::new(&https.client_key),
        ..Credential::default()
    };
    Access { ca_certificates: Some(https.authority.as_str().into()), ..with(credential) }
}

#[tokio::test]
async fn https_needs_trust_in_both_directions() {
    let world = World::new(timing()).await;
    let commit = world.commit("1").await;
    let open = Https::start(world.server.address(), Clients::Any).await.unwrap();
    let url = open.url(world.repo.url());
    let trusting = |authority: &str| Access { ca_certificates: Some(authority.into()), ..Access::default() };
    says(world.outcome(&url, &Access::default()).await, "certificate of 127.0.0.1 is not trusted");
    says(world.outcome(&url, &trusting("rubbish")).await, "argocd-tls-certs-cm");
    assert_eq!(world.outcome(&url, &trusting(&open.authority)).await, Ok(commit));
    assert_eq!(world.outcome(&url, &Access { insecure: true, ..Access::default() }).await, Ok(commit));

    let closed = Https::start(world.server.address(), Clients::Certified).await.unwrap();
    let url = closed.url(world.repo.url());
    assert_eq!(world.outcome(&url, &certified(&closed)).await, Ok(commit));
    says(world.outcome(&url, &trusting(&closed.authority)).await, "if it wants a client certificate");
    for (key, complaint) in [("", "needs both"), ("rubbish", "no PEM certificate and its key")] {
        let mut access = certified(&closed);
        access.credential.as_mut().unwrap().tls_client_key = Sensitive::new(key);
        says(world.outcome(&url, &access).await, complaint);
    }
}

#[tokio::test]
async fn a_proxy_is_used_unless_the_host_is_exempt() {
    let world = World::new(timing()).await;
    let commit = world.commit("1").await;
    let https = Https::start(world.server.address(), Clients::Any).await.unwrap();
    let (url, proxy) = (https.url(world.repo.url()), Proxy::start("me:marlin").await.unwrap());
    let through = |login: &str, no_proxy: &str| Access {
        proxy: Sensitive::new(format!("http://{login}@{}", proxy.address())),
        no_proxy: no_proxy.into(),
        ..certified(&https)
    };
    assert_eq!(world.outcome(&url, &through("me:marlin", "a.test,127.0.0.1")).await, Ok(commit));
    says(world.outcome(&url, &through("me:tuna", "")).await, "the proxy refuses the login");
    assert_eq!(proxy.tunnels(), 0);
    assert_eq!(world.outcome(&url, &through("me:marlin", "")).await, Ok(commit));
    assert!(proxy.tunnels() > 0);
}

#[tokio::test]
async fn a_credential_follows_a_redirect_only_within_its_server() {
    let (world, elsewhere) = (World::new(timing()).await, World::new(timing()).await);
    let (commit, public) = (world.commit("1").await, elsewhere.commit("2").await);
    world.repo.require_password("hunter2");
    let old = world.server.add("old").await.unwrap();
    old.redirect_to(world.repo.url());
    assert_eq!(world.outcome(old.url(), &password("hunter2")).await, Ok(commit));

    old.redirect_to(elsewhere.repo.url());
    assert_eq!(world.outcome(old.url(), &Access::default()).await, Ok(public));
    // This one redirects only those who have logged in, and the other server asks for a password too.
    elsewhere.repo.require_password("hunter2");
    let gone = world.server.add("gone").await.unwrap();
    gone.require_password("hunter2");
    gone.redirect_to(elsewhere.repo.url());
    says(world.outcome(gone.url(), &password("hunter2")).await, &format!("redirects to {}", elsewhere.repo.url()));
    assert_eq!(elsewhere.repo.logins(), 0);
}

#[tokio::test]
async fn a_github_app_buys_a_token_and_keeps_it_until_it_is_about_to_expire() {
    let world = World::new(timing()).await;
    let repo = world.server.add("owner/name").await.unwrap();
    let commit = CommitId::parse(&repo.commit(files!["file" => "1"]).await.unwrap()).unwrap();
    let github = GitHub::start(repo.clone()).await.unwrap();
    let app = |id: &str, installation_id: &str, key: &str| {
        let (id, installation_id, private_key) = (id.into(), installation_id.into(), Sensitive::new(key));
        let app = GitHubApp { id, installation_id, private_key, enterprise_base_url: github.url() + "/" };
        with(Credential { github_app: Some(app), ..Credential::default() })
    };
    let (id, installation) = (GitHub::APP_ID, GitHub::INSTALLATION_ID.to_string());
    says(world.outcome(repo.url(), &app("1", &installation, &github.pkcs1_key)).await, "does not accept its key");
    says(world.outcome(repo.url(), &app(id, "1", &github.pkcs1_key)).await, "no such installation");
    says(world.outcome(repo.url(), &app(id, "", "rubbish")).await, "Secret \"ours\" got no token: githubAppPrivateKey");

    for _ in 0..2 {
        assert_eq!(world.outcome(repo.url(), &app(id, &installation, &github.pkcs1_key)).await, Ok(commit));
    }
    assert_eq!(github.tokens_issued(), 1);

    github.set_lifetime(60);
    for _ in 0..2 {
        assert_eq!(world.outcome(repo.url(), &app(id, "", &github.pkcs8_key)).await, Ok(commit));
    }
    assert_eq!(github.tokens_issued(), 3);
}
