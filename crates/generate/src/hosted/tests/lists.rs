//! A list is whole or an error: paging, conditional requests and rate limits.

use super::*;

const SECOND: &str = "GET /api/v3/repos/acme/shop/pulls?page=2";

fn continued(reply: Reply) -> Reply {
    reply.header("link", r#"</repositories/1/pulls?page=2>; rel="next""#)
}

async fn numbers(world: &World) -> String {
    rows(world.pulls(github()).await, &["number"]).join(" ")
}

#[tokio::test]
async fn a_failure_on_any_page_is_an_error_and_never_a_shorter_list() {
    let world = World::new().await;
    let mut generator = github();
    says(world.pulls(generator.clone()).await, "404 Not Found; check the names");
    generator["continueOnRepoNotFoundError"] = true.into();
    assert_eq!(world.pulls(generator.clone()).await, Ok(Vec::new()));

    world.server.on(PULLS, continued(page_of([2])));
    let cases = [
        (Reply::new(404, ""), "404"),
        (Reply::new(401, r#"{"message": "swordfish is bad"}"#), "401 Unauthorized (*** is bad); check the token"),
        (Reply::new(502, ""), "502"),
        (Reply::new(200, ""), "not the JSON"),
        (Reply::new(200, "[{\"number\": 1"), "not the JSON"),
        (Reply::new(200, "<html>Log in</html>"), "not the JSON"),
        (Reply::json(json!([{"number": 1}])), "not the JSON"),
        (Reply::new(200, vec![b' '; 17 << 20]), "larger than"),
        (Reply::new(304, ""), "304"),
        (continued(page_of([1])), "the list goes on"),
    ];
    for (reply, words) in cases {
        world.server.on(SECOND, reply);
        says(world.pulls(generator.clone()).await, words);
    }
    world.server.in_turn(SECOND, [Reply::new(502, ""), page_of([1])]);
    assert_eq!(numbers(&world).await, "2 1");
}

#[tokio::test]
async fn a_list_that_shifts_between_its_pages_loses_and_repeats_nothing() {
    let world = World::new().await;
    // 4 is closed after the first page is read, which moves 2 to that page.
    world.server.in_turn(PULLS, [continued(page_of([4, 3])), continued(page_of([3, 2]))]);
    world.server.on(SECOND, page_of([1]));
    assert_eq!(numbers(&world).await, "3 2 1");
    // One is opened, which moves 2 to the second.
    world.server.on(SECOND, page_of([2, 1]));
    assert_eq!(numbers(&world).await, "3 2 1");

    world.server.in_turn(PULLS, (5..20).map(|number| continued(page_of([number]))));
    says(world.pulls(github()).await, "kept changing");
}

#[tokio::test]
async fn neither_a_link_nor_a_redirect_takes_the_token_elsewhere() {
    let (world, other) = (World::new().await, ApiServer::start().await.unwrap());
    other.on("GET /pulls", page_of([9]));
    world.server.on(PULLS, page_of([2]).header("link", &format!("<{}>; rel=\"next\"", other.url_of("/pulls?page=2"))));
    world.server.on(SECOND, page_of([1]));
    assert_eq!(numbers(&world).await, "2 1");
    assert!(other.take_log().is_empty());

    world.server.on(PULLS, Reply::redirect("/renamed"));
    world.server.on("GET /renamed", page_of([3]));
    assert_eq!(numbers(&world).await, "3");
    world.all_had("authorization", "Bearer swordfish");

    world.server.on(PULLS, Reply::redirect(&other.url_of("/pulls")));
    says(world.pulls(github()).await, "redirects to another server");
    assert!(other.take_log().iter().all(|asked| !asked.headers.contains_key("authorization")));
}

#[tokio::test]
async fn an_unchanged_page_is_taken_from_memory_for_the_same_credential_alone() {
    let world = World::new().await;
    world.server.on(PULLS, continued(page_of([2])).header("etag", "W/\"a\""));
    world.server.on(SECOND, page_of([1]).header("etag", "W/\"b\""));
    let first = world.pulls(github()).await;
    world.server.take_log();
    assert_eq!(world.pulls(github()).await, first);
    assert!(world.server.take_log().iter().all(|asked| asked.headers.contains_key("if-none-match")));

    let mut generator = github();
    generator["github"]["tokenRef"]["key"] = "other".into();
    world.pulls(generator).await.unwrap();
    assert!(!world.server.take_log()[0].headers.contains_key("if-none-match"));

    world.server.on(SECOND, page_of([0]).header("etag", "W/\"c\""));
    assert_eq!(numbers(&world).await, "2 0");
}

#[tokio::test]
async fn a_page_that_comes_after_a_full_and_unchanged_one_is_noticed() {
    let world = World::new().await;
    world.server.on(PULLS, page_of(1..=100).header("etag", "\"a\""));
    assert_eq!(world.pulls(github()).await.unwrap().len(), 100);
    world.server.on(PULLS, continued(page_of(1..=100)).header("etag", "\"a\""));
    world.server.on(SECOND, page_of([101]));
    assert_eq!(world.pulls(github()).await.unwrap().len(), 101);
}

#[tokio::test]
async fn a_short_rate_limit_is_waited_out_and_a_long_one_is_reported_and_kept() {
    let world = World::new().await;
    let limited = |seconds| Reply::new(429, "").header("retry-after", seconds);
    world.server.in_turn(PULLS, [limited("1"), page_of([1]), limited("900"), page_of([2])]);
    assert_eq!(numbers(&world).await, "1");
    let refused = says(world.pulls(github()).await, "the rate limit of GitHub");
    assert_eq!(refused.retry_after(), Some(Duration::from_mins(15)));
    let [_, _, _] = world.requests();

    let held = says(world.pulls(github()).await, &refused.to_string());
    assert!(held.retry_after().is_some_and(|wait| wait <= Duration::from_mins(15)));
    let [] = world.requests();

    let mut generator = github();
    generator["github"]["tokenRef"]["key"] = "other".into();
    assert_eq!(rows(world.pulls(generator).await, &["number"]), ["2"]);
}

#[tokio::test]
async fn a_link_that_comes_with_an_unchanged_page_is_followed() {
    let world = World::new().await;
    world.server.in_turn(PULLS, [page_of([2]).header("etag", "\"a\""), continued(Reply::new(304, ""))]);
    world.server.on(SECOND, page_of([1]));
    assert_eq!(numbers(&world).await, "2");
    assert_eq!(numbers(&world).await, "2 1");
}
