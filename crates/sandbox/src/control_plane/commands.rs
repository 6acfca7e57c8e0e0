//! The command lines of the control plane. Each program runs in the sandbox's folder, so file names are relative.

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::ADMIN_KUBECONFIG;
use super::credentials::{ACCOUNTS_KEY, ACCOUNTS_PUBLIC_KEY, CA, CERTIFICATE, KEY, TOKENS};
use crate::scratch::write_file;
use crate::{Result, audit};

const AUDIT_POLICY: &str = "audit-policy.json";
const EGRESS: &str = "egress.json";

/// Those that need no real node, volume or cloud.
const CONTROLLERS: &[&str] = &[
    "clusterrole-aggregation",
    "cronjob",
    "daemonset",
    "deployment",
    "disruption",
    "endpoint",
    "endpointslice",
    "garbagecollector",
    "job",
    "namespace",
    "pv-protection",
    "pvc-protection",
    "replicaset",
    "replicationcontroller",
    "serviceaccount",
    "statefulset",
    "ttl-after-finished",
];

pub(super) fn etcd(program: &Path, folder: &Path, clients: SocketAddr, peers: SocketAddr) -> Command {
    let mut command = isolated(program, folder);
    command.args([
        // A second attempt must not find the member list of the first.
        format!("--data-dir=etcd-{}", peers.port()),
        "--unsafe-no-fsync".into(),
        format!("--listen-client-urls=https://{clients}"),
        format!("--advertise-client-urls=https://{clients}"),
        format!("--listen-peer-urls=https://{peers}"),
        format!("--initial-advertise-peer-urls=https://{peers}"),
        format!("--initial-cluster=default=https://{peers}"),
    ]);
    // Other users of the machine can reach loopback too.
    for side in ["", "peer-"] {
        command.args([
            format!("--{side}cert-file={CERTIFICATE}"),
            format!("--{side}key-file={KEY}"),
            format!("--{side}trusted-ca-file={CA}"),
            format!("--{side}client-cert-auth"),
        ]);
    }
    if cfg!(target_arch = "aarch64") {
        command.env("ETCD_UNSUPPORTED_ARCH", "arm64");
    }
    command
}

pub(super) fn api_server(program: &Path, folder: &Path, address: SocketAddr, etcd: SocketAddr) -> Result<Command> {
    write_file(&folder.join(AUDIT_POLICY), audit::policy().to_string())?;
    // The addresses of Services and Pods are made up, and may be someone's on a real network. Calls to them
    // (webhooks, aggregated APIs) go to the simulated node, which refuses them at once.
    let egress = json!({
        "apiVersion": "apiserver.k8s.io/v1beta1",
        "kind": "EgressSelectorConfiguration",
        "egressSelections": [{"name": "cluster", "connection": {
            "proxyProtocol": "HTTPConnect",
            "transport": {"uds": {"udsName": crate::node::logs::SOCKET}},
        }}],
    });
    write_file(&folder.join(EGRESS), egress.to_string())?;

    let mut command = isolated(program, folder);
    command.args([
        format!("--etcd-servers=https://{etcd}"),
        format!("--etcd-cafile={CA}"),
        format!("--etcd-certfile={CERTIFICATE}"),
        format!("--etcd-keyfile={KEY}"),
        format!("--bind-address={}", address.ip()),
        format!("--advertise-address={}", address.ip()),
        format!("--secure-port={}", address.port()),
        format!("--tls-cert-file={CERTIFICATE}"),
        format!("--tls-private-key-file={KEY}"),
        format!("--client-ca-file={CA}"),
        format!("--token-auth-file={TOKENS}"),
        format!("--service-account-key-file={ACCOUNTS_PUBLIC_KEY}"),
        format!("--service-account-signing-key-file={ACCOUNTS_KEY}"),
        format!("--service-account-issuer=https://{address}"),
        format!("--audit-policy-file={AUDIT_POLICY}"),
        format!("--audit-log-path={}", audit::LOG),
        format!("--egress-selector-config-file={EGRESS}"),
    ]);
    command.args([
        "--cert-dir=.",
        "--authorization-mode=RBAC",
        "--allow-privileged=true",
        "--service-cluster-ip-range=10.96.0.0/16",
        // Endpoints may not hold a loopback address.
        "--endpoint-reconciler-type=none",
        // Pods need no token, and nothing would lift the taint of a new Node.
        "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
        // In megabytes. Rotating the log would move the marks in it.
        "--audit-log-maxsize=4096",
        "--audit-log-maxbackup=1",
    ]);
    Ok(command)
}

pub(super) fn controller_manager(program: &Path, folder: &Path) -> Command {
    let mut command = isolated(program, folder);
    command.arg(format!("--kubeconfig={ADMIN_KUBECONFIG}")).arg(format!("--controllers={}", CONTROLLERS.join(",")));
    command.args(["--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=1000"]);
    command
}

/// Without the user's `ETCD_*`, `KUBERNETES_*` and proxy variables, which these programs would obey.
fn isolated(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env_clear().env("TMPDIR", folder);
    // The shims of version managers need these.
    command.envs(["PATH", "HOME"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    command
}
