//! Where this process is, as far as the other replicas are concerned.

use std::fs;
use std::net::{IpAddr, SocketAddr, UdpSocket};

/// Names the port that this process listens on, uniquely among all machines. Whoever has bound it knows that the last
/// process to have it is gone.
pub fn of(listening: SocketAddr) -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let (network, host) =
        (fs::read_link("/proc/self/ns/net").ok()?, fs::read_to_string("/proc/sys/kernel/hostname").ok()?);
    Some(format!("{} {} {} {listening}", host.trim(), boot.trim(), network.display()))
}

/// In a Pod that listens on every interface, its own address.
pub fn reachable_at(listening: SocketAddr, given: Option<IpAddr>) -> Option<SocketAddr> {
    let specific = Some(listening.ip()).filter(|ip| !ip.is_unspecified());
    Some(SocketAddr::new(given.or(specific).or_else(pod_address)?, listening.port()))
}

/// Connecting a UDP socket sends nothing. It only picks the route.
fn pod_address() -> Option<IpAddr> {
    let server: IpAddr = std::env::var("KUBERNETES_SERVICE_HOST").ok()?.parse().ok()?;
    let socket = UdpSocket::bind(if server.is_ipv4() { "0.0.0.0:0" } else { "[::]:0" }).ok()?;
    socket.connect((server, 443)).ok()?;
    Some(socket.local_addr().ok()?.ip())
}
