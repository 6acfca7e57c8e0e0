//! Says on standard error how far a check has come.

use std::convert::Infallible;
use std::io::{IsTerminal, Write, stderr};
use std::time::Duration;

use headway_controller::{Progress, Stage};
use tokio::sync::watch;
use tokio::time::Instant;

const TICK: Duration = Duration::from_millis(100);
/// Off a terminal, a stage gets one line at its start and one after each of these.
const LOG_INTERVAL: Duration = Duration::from_secs(10);
const WIPE: &str = "\r\x1b[K";

/// A line of a terminal, which is wiped when this is dropped.
struct Line;

impl Drop for Line {
    fn drop(&mut self) {
        let _ = write!(stderr(), "{WIPE}");
    }
}

pub async fn show(news: watch::Receiver<Progress>) -> Infallible {
    let (line, began) = (stderr().is_terminal().then(|| Line), Instant::now());
    let mut logged: Option<(Stage, Instant)> = None;
    loop {
        let progress = *news.borrow();
        let text = format!("{} ({} s)", describe(progress), began.elapsed().as_secs());
        if line.is_some() {
            let _ = write!(stderr(), "{WIPE}{text}");
        } else if logged.is_none_or(|(stage, at)| stage != progress.stage || at.elapsed() >= LOG_INTERVAL) {
            logged = Some((progress.stage, Instant::now()));
            let _ = writeln!(stderr(), "{text}");
        }
        tokio::time::sleep(TICK).await;
    }
}

fn describe(Progress { stage, done, total }: Progress) -> String {
    match stage {
        Stage::Reading => "Reading the installation".to_owned(),
        Stage::Comparing => format!("Rendering and comparing Applications: {done} of {total}"),
        Stage::Confirming => format!("Checking Applications against each other: {done} of {total}"),
        Stage::Generating => format!("Generating ApplicationSets: {done} of {total}"),
    }
}
