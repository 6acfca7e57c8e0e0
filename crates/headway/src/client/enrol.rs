//! Prepares a cluster for `headway cluster add`, with the objects that `argocd` would make.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use headway_client::{Access, Kube};
use headway_cluster::{Api, Path};
use serde_json::{Value, json};

use crate::serve::kubeconfigs;

const ACCOUNT: &str = "argocd-manager";
const ROLE: &str = "argocd-manager-role";
const BINDING: &str = "argocd-manager-role-binding";
const RBAC: &str = "rbac.authorization.k8s.io";
const TOKEN_ATTEMPTS: usize = 60;
const PAUSE: Duration = Duration::from_millis(500);

pub async fn enrol(kube: &Kube, access: Access<'_>) -> Result<Value> {
    let (files, context) = (kubeconfigs(kube.kubeconfig.clone()), kube.kube_context.as_deref());
    ensure!(!files.is_empty(), "there is no kubeconfig; pass --kubeconfig");
    let (config, _) = headway_cluster::configuration(&files, context).await?;
    let token = match access {
        Access::Given => None,
        Access::ExistingAccount { namespace, name } => {
            let (api, _) = headway_cluster::connect_to(&files, context).await?;
            let account = api.get(&Path::collection("", "v1", namespace, "serviceaccounts").join(name)).await;
            account.with_context(|| format!("cannot read the service account {name} in {namespace}"))?;
            Some(token(&api, namespace, name).await?)
        }
        Access::NewAccount { namespace, namespaces } => {
            let (api, _) = headway_cluster::connect_to(&files, context).await?;
            make_account(&api, namespace, namespaces).await?;
            Some(token(&api, namespace, ACCOUNT).await?)
        }
    };
    let authorities = config.root_cert.filter(|_| !config.accept_invalid_certs);
    let authorities = authorities.map(|all| BASE64_STANDARD.encode(all.iter().map(|der| pem(der)).collect::<String>()));
    let tls =
        json!({"insecure": config.accept_invalid_certs, "serverName": config.tls_server_name, "caData": authorities});
    Ok(json!({
        "server": config.cluster_url.to_string().trim_end_matches('/'),
        "config": {"bearerToken": token, "tlsClientConfig": tls},
    }))
}

fn pem(der: &[u8]) -> String {
    let lines: String = der.chunks(48).map(|chunk| BASE64_STANDARD.encode(chunk) + "\n").collect();
    format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
}

/// One that exists is left as it is, since someone may have narrowed its rights.
async fn create(api: &Api, group: &str, kind: &str, namespace: &str, name: &str, mut object: Value) -> Result<()> {
    (object["kind"], object["metadata"]["name"]) = (json!(kind), json!(name));
    object["apiVersion"] = json!(format!("{group}/v1").trim_start_matches('/'));
    match api.create(&Path::collection(group, "v1", namespace, &format!("{}s", kind.to_lowercase())), &object).await {
        Ok(_) => eprintln!("{kind} {name} created"),
        Err(error) if error.is_conflict() => eprintln!("{kind} {name} already exists, and is left as it is"),
        Err(error) => return Err(error).with_context(|| format!("cannot create the {kind} {name} in the cluster")),
    }
    Ok(())
}

async fn make_account(api: &Api, home: &str, namespaces: &[String]) -> Result<()> {
    create(api, "", "ServiceAccount", home, ACCOUNT, json!({})).await?;
    let everything = json!({"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]});
    let (kind, rules, places) = match namespaces {
        [] => ("ClusterRole", json!([everything, {"nonResourceURLs": ["*"], "verbs": ["*"]}]), vec![""]),
        _ => ("Role", json!([everything]), namespaces.iter().map(String::as_str).collect()),
    };
    for namespace in places {
        create(api, RBAC, kind, namespace, ROLE, json!({"rules": rules})).await?;
        let binding = json!({
            "roleRef": {"apiGroup": RBAC, "kind": kind, "name": ROLE},
            "subjects": [{"kind": "ServiceAccount", "name": ACCOUNT, "namespace": home}],
        });
        create(api, RBAC, &format!("{kind}Binding"), namespace, BINDING, binding).await?;
    }
    Ok(())
}

async fn token(api: &Api, namespace: &str, account: &str) -> Result<String> {
    let name = format!("{account}-long-lived-token");
    let annotations = json!({"kubernetes.io/service-account.name": account});
    let secret = json!({"type": "kubernetes.io/service-account-token", "metadata": {"annotations": annotations}});
    create(api, "", "Secret", namespace, &name, secret).await?;
    for _ in 0..TOKEN_ATTEMPTS {
        let secret: Value = api.get(&Path::collection("", "v1", namespace, "secrets").join(&name)).await?.json()?;
        if let Some(token) = secret["data"]["token"].as_str() {
            return Ok(String::from_utf8(BASE64_STANDARD.decode(token)?)?);
        }
        tokio::time::sleep(PAUSE).await;
    }
    bail!("the cluster has put no token in the Secret {name} in {namespace}; check its controller manager")
}
