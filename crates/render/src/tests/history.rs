use super::*;

/// A manifest, then a commit that overwrites it. Returns both commits.
async fn overwrite(world: &World, content: &str) -> (String, String) {
    let good = world.commit(files!["web/a.yaml" => config_map("a"), "web/b.yaml" => config_map("b")]).await;
    (good, world.commit(files!["web/b.yaml" => content]).await)
}

#[tokio::test]
async fn rubbish_over_a_manifest_fails_until_it_is_mended() {
    let world = World::new().await;
    world.commit(files!["web/a.yaml" => config_map("a"), "web/b.yaml" => config_map("b")]).await;
    let app = world.follow_web(Recorded::default());
    app.settled().await;
    for rubbish in ["{{ broken", "well: formed"] {
        let commit = world.commit(files!["web/b.yaml" => rubbish]).await;
        let desired = app.refreshed().await;
        assert_fault(&desired, &format!("commit {}: web/b.yaml:1: ", &commit[..7]));
        assert_fault(&desired, "+argocd:skip-file-rendering");
    }
    world.commit(files!["web/b.yaml" => "# +argocd:skip-file-rendering\n{{ broken"]).await;
    assert_eq!(names(&app.refreshed().await), "a");
}

#[tokio::test]
async fn a_new_feed_goes_by_what_the_status_records() {
    let world = World::new().await;
    let (good, bad) = overwrite(&world, "well: formed").await;
    assert_fault(&world.follow_web(synced(&good)).settled().await, "web/b.yaml");
    assert_fault(&world.follow_web(compared(&good)).settled().await, "web/b.yaml");

    let app = world.follow_web(synced(&bad));
    assert_eq!(names(&app.settled().await), "a");
    app.feed.set_recorded(synced(&good));
    assert_fault(&app.until(|desired| !is_good(desired)).await, "web/b.yaml");
}

#[tokio::test]
async fn a_recorded_commit_is_fetched_if_need_be() {
    let world = World::new().await;
    let (good, _) = overwrite(&world, "well: formed").await;
    world.git("checkout --orphan rewritten").await;
    world.git("commit -m rewritten").await;
    assert_fault(&world.follow_web(synced(&good)).settled().await, "web/b.yaml");
}

#[tokio::test]
async fn without_the_recorded_commit_only_syntax_errors_fail() {
    let world = World::new().await;
    overwrite(&world, "well: formed").await;
    let app = world.follow_web(synced(&"1".repeat(40)));
    assert_eq!(names(&app.settled().await), "a");
    world.commit(files!["web/c.yaml" => "{{ broken"]).await;
    assert_fault(&app.refreshed().await, "web/c.yaml");
}
