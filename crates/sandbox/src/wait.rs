use std::time::Duration;

use crate::{Error, Result};

pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Asks until there is an answer, an error or no time left.
pub(crate) async fn wait_for<T, F>(what: &str, limit: Duration, mut ask: impl FnMut() -> F) -> Result<T>
where
    F: Future<Output = Result<Option<T>>>,
{
    let asking = async {
        loop {
            if let Some(answer) = ask().await? {
                return Ok(answer);
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    };
    tokio::time::timeout(limit, asking).await.map_err(|_| Error::Timeout { what: what.to_owned(), limit })?
}
