//! Measurements, which run only with `--ignored`. They print figures and judge no time.

use super::{play, start};
use crate::world::{NEVER, World};

scenarios![in_a_browser];

async fn in_a_browser(w: &World) {
    let url = start(w, NEVER).await;
    println!("{}", play(w, &url, "benchmarks", &[]).await);
}
