use std::fs;
use std::sync::Arc;
use std::time::Duration;

use headway_sandbox::git::{Availability, Content, GitServer, Repository, ServedRepository};
use headway_sandbox::{Result, Scratch, files};

use crate::eventually;

struct Forge {
    origin: Arc<ServedRepository>,
    client: Repository,
    _server: GitServer,
    _folder: Scratch,
}

impl Forge {
    async fn start() -> Self {
        let folder = Scratch::new("headway-test-").unwrap();
        let server = GitServer::start(&folder.path().join("served")).await.unwrap();
        let origin = server.add("team/deploy").await.unwrap();
        origin.commit(files!["README.md" => "hello"]).await.unwrap();
        let client = Repository::init(&folder.path().join("client")).await.unwrap();
        Self { origin, client, _server: server, _folder: folder }
    }

    async fn list(&self, credentials: &str) -> Result<String> {
        self.client.git(&["ls-remote", &self.origin.url().replace("://", &format!("://{credentials}"))]).await
    }
}

#[tokio::test]
async fn what_is_committed_can_be_fetched() {
    let Forge { origin, client, .. } = &Forge::start().await;
    let changes = files![
        "a/bytes" => vec![0xff_u8, 0],
        "a/link" => Content::Symlink("../elsewhere".into()),
        "README.md" => Content::Deleted,
    ];
    let commit = origin.commit(changes).await.unwrap();
    client.git(&["pull", "--depth=1", origin.url(), "main"]).await.unwrap();

    assert_eq!(client.git(&["rev-parse", "HEAD"]).await.unwrap(), commit);
    assert_eq!(client.git(&["ls-files"]).await.unwrap(), "a/bytes\na/link");
    assert_eq!(fs::read(client.folder().join("a/bytes")).unwrap(), [0xff, 0]);
    assert_eq!(fs::read_link(client.folder().join("a/link")).unwrap().to_str(), Some("../elsewhere"));
    assert_eq!(origin.contacts(), 1);
}

#[tokio::test]
async fn a_fetch_of_many_refs_which_git_compresses_is_served() {
    let Forge { origin, client, .. } = &Forge::start().await;
    for n in 0..30 {
        origin.commit(files!["n" => n.to_string()]).await.unwrap();
        origin.git(&["tag", &format!("v{n}")]).await.unwrap();
    }
    client.git(&["fetch", "--tags", origin.url()]).await.unwrap();
    assert_eq!(client.git(&["tag"]).await.unwrap().lines().count(), 30);
}

#[tokio::test]
async fn a_repository_can_be_down_or_hung_and_come_back() {
    let forge = Forge::start().await;
    forge.origin.set(Availability::Down);
    assert!(forge.list("").await.unwrap_err().to_string().contains("503"));

    forge.origin.set(Availability::Hung);
    let mut listing = Box::pin(forge.list(""));
    tokio::select! {
        answer = &mut listing => panic!("answered while hung: {answer:?}"),
        () = eventually("the request arrives", async || forge.origin.contacts() == 2) => {}
    }
    assert!(tokio::time::timeout(Duration::from_millis(300), &mut listing).await.is_err());
    forge.origin.set(Availability::Up);
    assert!(listing.await.unwrap().contains("refs/heads/main"));
}

#[tokio::test]
async fn a_repository_can_require_a_password() {
    let forge = Forge::start().await;
    forge.origin.require_password("right");
    assert!(forge.list("").await.is_err());
    assert!(forge.list("git:wrong@").await.unwrap_err().to_string().contains("Authentication failed"));
    assert!(forge.list("git:right@").await.unwrap().contains("refs/heads/main"));
}
