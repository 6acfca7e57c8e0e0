//! Stands in for the kubelet.

use std::process::Command;

use headway_sandbox::{Process, Product, User, search_path};
use serde_json::Value;

use crate::waiting::eventually;
use crate::world::World;

/// Runs the product with the arguments and the environment of the installed Deployment, until its probes pass.
/// Its volumes are folders of the world, and its ports are free ones on loopback.
pub async fn start(w: &World, account: &User) {
    let deployment = w.get_in(&w.home, "Deployment", "headway").await;
    let container = &deployment["spec"]["template"]["spec"]["containers"][0];
    let list = |field: &str| container[field].as_array().unwrap().clone();
    let mounts = list("volumeMounts");
    let placed =
        |text: &str| match mounts.iter().filter_map(|it| it["mountPath"].as_str()).find(|it| text.ends_with(it)) {
            Some(mount) => {
                let folder = w.launch.folder.join(mount.trim_start_matches('/'));
                std::fs::create_dir_all(&folder).unwrap();
                text.replace(mount, folder.to_str().unwrap())
            }
            None if text.starts_with(':') => "127.0.0.1:0".to_owned(),
            None => text.to_owned(),
        };

    let mut command = Command::new(&w.launch.binary);
    command.env_clear().env("PATH", search_path(&w.launch.programs));
    command.args(list("args").iter().map(|word| placed(word.as_str().unwrap())));
    for variable in list("env") {
        let pod_ip = (variable["valueFrom"]["fieldRef"]["fieldPath"] == "status.podIP").then_some("127.0.0.1");
        command.env(variable["name"].as_str().unwrap(), placed(variable["value"].as_str().or(pod_ip).unwrap()));
    }
    command.env("HEADWAY_KUBECONFIG", account.kubeconfig()).env("HEADWAY_LISTEN", "127.0.0.1:0");
    command.env("ARGOCD_PLUGINSOCKFILEPATH", w.launch.plugin_socket_dir());
    let process = Process::spawn("headway serve", command, &w.launch.log()).unwrap();

    let listening = async || {
        let log = w.log();
        let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        lines.find(|line| line["data_dir"].is_string())?["listen"].as_str()?.parse::<std::net::SocketAddr>().ok()
    };
    w.adopt(Product { address: eventually("it listens", listening).await, process });
    for probe in ["livenessProbe", "readinessProbe"] {
        let path = container[probe]["httpGet"]["path"].as_str().unwrap();
        eventually(probe, async || w.probe(path).await == Some(200)).await;
    }
}
