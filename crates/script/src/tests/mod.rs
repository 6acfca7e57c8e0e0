//! Real workers: this test executable, run again.

mod jq;
mod jsonnet;
mod lua;

use crate::{Launcher, Pool};

#[test]
#[ignore = "the other tests run this as their worker"]
fn worker() {
    _ = crate::serve();
}

fn launcher() -> Launcher {
    let arguments = ["--exact", "tests::worker", "--ignored", "--nocapture"].map(Into::into).into();
    Launcher { program: std::env::current_exe().unwrap(), arguments }
}

fn pool() -> Pool {
    Pool::new(Some(launcher()))
}
