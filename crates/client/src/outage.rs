//! Waits for a server that has gone away, as one does when it restarts.

use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::time::{Instant, sleep};

use crate::api::Refusal;
use crate::output::Spinner;

const PAUSE: Duration = Duration::from_secs(1);
const LONGEST: Duration = Duration::from_secs(600);

/// The failures since the last success.
#[derive(Default)]
pub struct Outage {
    since: Option<Instant>,
    failures: u32,
}

impl Outage {
    /// Returns when it is time to try again, or fails if that is of no use.
    pub async fn bear(&mut self, error: anyhow::Error, spinner: &Spinner) -> Result<()> {
        ensure!(Refusal::may_pass(&error) && self.since.get_or_insert_with(Instant::now).elapsed() < LONGEST, error);
        self.failures += 1;
        // The first may be no more than a proxy that has closed an idle connection.
        if self.failures == 2 {
            spinner.above(|| note!("warning: trying again for up to {} minutes: {error}", LONGEST.as_secs() / 60));
        }
        spinner.show("waiting for the server");
        sleep(PAUSE).await;
        Ok(())
    }
}
