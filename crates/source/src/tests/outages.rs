use headway_sandbox::git::{Availability, USERNAME};
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};

use super::*;

#[tokio::test]
async fn the_pin_stays_in_force_and_recovery_needs_no_polling() {
    let world = World::new(timing()).await;
    let old = world.commit("1").await;
    let mut main = world.follow("main");
    answer(&mut main).await;
    world.repo.set(Availability::Down);
    let new = world.commit("2").await;
    let down = refreshed(&mut main).await;
    assert_eq!(down.pin, Some(Ok(old)));
    assert!(down.outage.as_ref().is_some_and(|it| it.contains(world.repo.url()) && it.contains("503")), "{down:?}");
    assert_eq!(answer(&mut world.follow("main")).await, down);
    world.repo.set(Availability::Up);
    until(&mut main, |state| *state == pinned(new)).await;
}

#[tokio::test]
async fn a_commit_that_cannot_be_fetched_holds_back_only_its_own_ref() {
    let world = World::new(timing()).await;
    let old = world.commit("1").await;
    world.git("branch good").await;
    let (mut bad, mut good) = (world.follow("main"), world.follow("good"));
    answer(&mut bad).await;
    answer(&mut good).await;
    world.commit("lost on the server").await;
    let blob = world.git("rev-parse HEAD:file").await;
    world.git("checkout good").await;
    let new = world.commit("2").await;
    std::fs::remove_file(world.repo.folder().join(format!(".git/objects/{}/{}", &blob[..2], &blob[2..]))).unwrap();

    let state = refreshed(&mut bad).await;
    assert_eq!(state.pin, Some(Ok(old)));
    assert!(state.outage.as_ref().is_some_and(|it| it.starts_with("cannot fetch revision \"main\"")), "{state:?}");
    assert_eq!(refreshed(&mut bad).await, state);
    assert_eq!(answer(&mut good).await, pinned(new));
}

#[tokio::test]
async fn a_commit_on_disk_needs_no_network() {
    let world = World::new(timing()).await;
    let old = world.commit("1").await;
    world.commit("2").await;
    let mut main = world.follow("main");
    answer(&mut main).await;
    let before = world.repo.contacts();
    world.repo.set(Availability::Hung);
    main.refresh();
    eventually("a listing hangs", || world.repo.contacts() > before).await;
    let mut fixed = world.follow(&old.to_string());
    assert_eq!(answer(&mut fixed).await, pinned(old));
    assert_eq!(refreshed(&mut fixed).await, pinned(old));
    assert_eq!(world.repo.contacts(), before + 1);
}

#[tokio::test]
async fn hung_repositories_delay_no_other() {
    let world = World::new(timing()).await;
    let commit = world.commit("1").await;
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = silent.local_addr().unwrap();
    let _hung: Vec<_> = (0..40).map(|n| world.follow_at(&format!("http://{address}/{n}"), "main")).collect();
    assert_eq!(answer(&mut world.follow("main")).await, pinned(commit));
}

#[tokio::test]
async fn a_hung_child_is_killed_on_timeout_drop_and_stop() {
    for ending in ["timeout", "drop", "stop"] {
        let silence = if ending == "timeout" { Duration::from_secs(2) } else { timing().silence };
        let world = World::new(Timing { silence, ..timing() }).await;
        let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut subscription = world.follow_at(&format!("http://{}/a", silent.local_addr().unwrap()), "main");
        // The connection belongs to a grandchild, Git's HTTP helper.
        let (mut connection, _): (TcpStream, _) = timeout(PATIENCE, silent.accept()).await.unwrap().unwrap();
        match ending {
            "timeout" => assert!(answer(&mut subscription).await.outage.unwrap().contains("did not answer in time")),
            "drop" => drop(subscription),
            _ => world.stop.cancel(),
        }
        let closed = timeout(PATIENCE, connection.read_to_end(&mut Vec::new())).await;
        assert!(closed.is_ok(), "{ending}");
    }
}

#[tokio::test]
async fn passwords_open_only_their_own_mirror_and_reach_no_message() {
    let world = World::new(timing()).await;
    let commit = world.commit("1").await;
    world.repo.require_password("hunter2");
    let with = |login: &str| world.repo.url().replace("://", &format!("://{login}@"));
    let mut right = world.follow_at(&with(&format!("{USERNAME}:hunter2")), "main");
    assert_eq!(answer(&mut right).await, pinned(commit));
    for url in [with(&format!("{USERNAME}:HUNTER2")), with("HUNTER2"), world.repo.url().to_owned()] {
        let state = answer(&mut world.follow_at(&url, &commit.to_string())).await;
        assert_eq!(state.pin, None);
        assert!(!state.outage.unwrap().contains("HUNTER2"));
    }
}
