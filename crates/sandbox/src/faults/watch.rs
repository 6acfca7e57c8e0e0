//! The faults that befall a watch while it is open.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use futures::SinkExt;
use futures::channel::mpsc;
use http::StatusCode;
use serde_json::json;
use tokio::time::{Instant, interval_at, sleep};
use tokio_util::task::AbortOnDropHandle;

use super::Fault;
use super::proxy::{Shared, status};

const OF_WATCHES: &[Fault] = &[Fault::ExpiredWatch, Fault::DroppedWatch, Fault::StalledWatch];
const BETWEEN_ROLLS: Duration = Duration::from_secs(1);
/// For the last bytes to leave before the connection is cut.
const LINGER: Duration = Duration::from_millis(10);

type Outlet = mpsc::Sender<io::Result<Vec<u8>>>;

pub(super) fn disturbed(events: reqwest::Response, shared: Arc<Shared>, topic: String) -> Body {
    let (outlet, passed_on) = mpsc::channel(0);
    let task = AbortOnDropHandle::new(tokio::spawn(async move { pass_on(events, outlet, &shared, &topic).await }));
    // The body owns the task, which so ends when the client hangs up.
    Body::from_stream(futures::StreamExt::inspect(passed_on, move |_| {
        let _owned = &task;
    }))
}

async fn pass_on(
    mut events: reqwest::Response,
    mut outlet: Outlet,
    shared: &Shared,
    topic: &str,
) -> Result<(), mpsc::SendError> {
    let (mut strikes, mut unfinished) = (shared.strike.subscribe(), Vec::new());
    let mut rolls = interval_at(Instant::now() + BETWEEN_ROLLS / 2, BETWEEN_ROLLS);
    let fault = loop {
        let fault = tokio::select! {
            biased;
            Ok(()) = strikes.changed() => {
                let strike = strikes.borrow().clone().filter(|(_, resource)| topic.ends_with(resource));
                strike.map(|(fault, _)| fault).inspect(|fault| shared.dice.lock().count(*fault))
            }
            _ = rolls.tick() => shared.dice.lock().roll(&format!("open {topic}"), OF_WATCHES),
            chunk = events.chunk() => {
                match chunk {
                    Ok(Some(chunk)) => unfinished.extend_from_slice(&chunk),
                    Ok(None) => return Ok(()),
                    Err(error) => return outlet.send(Err(io::Error::other(error))).await,
                }
                None
            }
        };
        if let Some(fault) = fault {
            break fault;
        }
        // Whole events only, so that one of our own can follow.
        if let Some(end) = unfinished.iter().rposition(|byte| *byte == b'\n') {
            outlet.send(Ok(unfinished.drain(..=end).collect())).await?;
        }
    };
    drop(events);
    match fault {
        Fault::StalledWatch => std::future::pending().await,
        Fault::ExpiredWatch => {
            let event = json!({"type": "ERROR", "object": status(StatusCode::GONE, "too old resource version")});
            outlet.send(Ok(format!("{event}\n").into())).await
        }
        _ => {
            outlet.send(Ok(br#"{"type":"DELETED","object":{"meta"#.into())).await?;
            sleep(LINGER).await;
            outlet.send(Err(io::ErrorKind::ConnectionReset.into())).await
        }
    }
}
