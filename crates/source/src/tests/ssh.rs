use headway_sandbox::git::{SshKey, Sshd};
use headway_sandbox::tools::{SSHD, Toolbox};

use super::*;

pub(super) async fn sshd(world: &World) -> Sshd {
    let [program] = Toolbox::from_env().provide([SSHD]).await.unwrap();
    Sshd::start(&program, &world.folder.path().join("sshd")).await.unwrap()
}

pub(super) fn keyed(key: &str, known_hosts: &str) -> Access {
    let credential = Credential { ssh_private_key: Sensitive::new(key), ..Credential::default() };
    Access { known_hosts: known_hosts.into(), ..with(credential) }
}

#[tokio::test]
async fn an_ssh_key_opens_a_repository_however_its_lines_end() {
    let world = World::new(timing()).await;
    let (commit, sshd) = (world.commit("1").await, sshd(&world).await);
    let (url, known, key) = (sshd.url(&world.repo), sshd.known_as(&sshd.host_key), &sshd.client_key.private);
    for key in [key, key.trim_end(), &key.replace('\n', "\r\n")] {
        assert_eq!(world.outcome(&url, &keyed(key, &known)).await, Ok(commit));
    }
    let locked = SshKey::generate(&world.folder.path().join("locked"), "passphrase").await.unwrap();
    let refusals = [
        (&*sshd.host_key.private, "authentication failed with the Secret \"ours\""),
        ("", "give it an sshPrivateKey"),
        ("rubbish", "not a private key"),
        (&locked.private, "has a passphrase"),
    ];
    for (key, complaint) in refusals {
        says(world.outcome(&url, &keyed(key, &known)).await, complaint);
    }
    let anonymous = Access { known_hosts: known.into(), ..Access::default() };
    says(world.outcome(&url, &anonymous).await, "no repository Secret matches");
}

#[tokio::test]
async fn an_unknown_or_changed_host_key_stops_the_fetch_until_it_is_known() {
    let world = World::new(timing()).await;
    let (commit, sshd) = (world.commit("1").await, sshd(&world).await);
    let (url, key) = (sshd.url(&world.repo), &sshd.client_key.private);
    let changed = keyed(key, &sshd.known_as(&sshd.client_key));
    says(world.outcome(&url, &changed).await, "has changed");
    assert_eq!(world.outcome(&url, &Access { insecure: true, ..changed }).await, Ok(commit));

    let mut main = world.follow_with(&url, "main", &keyed(key, ""));
    let outage = answer(&mut main).await.outage.unwrap();
    let host = format!("[127.0.0.1]:{}", main.remote().port().unwrap());
    assert!(outage.contains(&format!("key of {host} is unknown")) && outage.contains("known-hosts-cm"), "{outage}");
    main.set_access(&keyed(key, &sshd.known_as(&sshd.host_key)));
    until(&mut main, |state| *state == pinned(commit)).await;
}
