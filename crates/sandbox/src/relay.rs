//! A TCP relay that fails as networks do.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use tokio::net::TcpStream;
use tokio::sync::watch;

use crate::Result;
use crate::git::Availability;
use crate::git::listener::Listener;

/// Stops on drop.
pub struct Relay {
    listener: Listener,
    availability: Arc<watch::Sender<Availability>>,
}

impl Relay {
    pub async fn start(target: SocketAddr) -> Result<Self> {
        let availability = Arc::new(watch::Sender::new(Availability::Up));
        let shared = availability.clone();
        Ok(Self {
            listener: Listener::start(move |client| serve(client, target, shared.subscribe())).await?,
            availability,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.listener.address
    }

    /// `Down` closes every connection. `Hung` leaves each open and silent for good, as a lost route does.
    pub fn set(&self, availability: Availability) {
        self.availability.send_replace(availability);
    }

    pub fn open_connections(&self) -> usize {
        self.availability.receiver_count()
    }
}

async fn serve(mut client: TcpStream, target: SocketAddr, mut state: watch::Receiver<Availability>) -> io::Result<()> {
    let carry = async {
        let mut server = TcpStream::connect(target).await?;
        server.set_nodelay(true)?;
        tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
    };
    let is_hung = tokio::select! {
        biased;
        fault = state.wait_for(|state| *state != Availability::Up) => fault.is_ok_and(|it| *it == Availability::Hung),
        result = carry => return result,
    };
    if is_hung {
        tokio::io::copy(&mut client, &mut tokio::io::sink()).await?;
    }
    Ok(())
}
