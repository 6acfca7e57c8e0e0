//! Ports for programs that cannot be handed an open socket.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use crate::{Error, Result};

const ATTEMPTS: usize = 5;

/// Different loopback addresses that were free a moment ago.
pub(crate) fn free_addresses<const N: usize>() -> Result<[SocketAddr; N]> {
    let mut addresses = [SocketAddr::from((Ipv4Addr::LOCALHOST, 0)); N];
    let mut held = Vec::new();
    for address in &mut addresses {
        let listener = TcpListener::bind(*address).map_err(Error::Listen)?;
        *address = listener.local_addr().map_err(Error::Listen)?;
        held.push(listener);
    }
    Ok(addresses)
}

/// Starts again if someone took a port between our choosing it and the program's listening on it.
pub(crate) async fn retry_if_taken<T, F: Future<Output = Result<T>>>(mut start: impl FnMut() -> F) -> Result<T> {
    for _ in 1..ATTEMPTS {
        match start().await {
            Err(Error::Exited { log, .. }) if log.to_lowercase().contains("address already in use") => {}
            outcome => return outcome,
        }
    }
    start().await
}

#[cfg(test)]
mod tests {
    use std::future::ready;
    use std::process::ExitStatus;

    use super::*;

    #[tokio::test]
    async fn only_a_taken_port_is_retried_and_not_for_ever() {
        for (log, expected) in [("listen tcp: bind: address already in use", ATTEMPTS), ("unknown flag", 1)] {
            let mut attempts = 0;
            let outcome: Result<()> = retry_if_taken(|| {
                attempts += 1;
                ready(Err(Error::Exited { program: "etcd".into(), status: ExitStatus::default(), log: log.into() }))
            })
            .await;
            assert!(outcome.is_err());
            assert_eq!(attempts, expected, "{log}");
        }
    }
}
