//! `headway repo` and `headway repocreds`.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::api::Client;
use crate::fields::{Fields, either};
use crate::input;
use crate::output::{Listed, table};

const HEADER: &str = "TYPE,NAME,REPO,INSECURE,OCI,LFS,CREDS,STATUS,MESSAGE,PROJECT";

#[derive(clap::Subcommand)]
pub enum Repo {
    /// Add a repository, after checking that it can be read
    Add(Box<Add>),
    /// List the repositories
    List {
        /// `hard` checks the connections again
        #[arg(long, value_parser = ["hard"])]
        refresh: Option<String>,
        #[command(flatten)]
        listed: Listed,
    },
    /// Show a repository
    Get {
        url: String,
        /// The project that it is scoped to
        #[arg(long)]
        project: Option<String>,
        /// `hard` checks the connection again
        #[arg(long, value_parser = ["hard"])]
        refresh: Option<String>,
        #[command(flatten)]
        listed: Listed,
    },
    /// Remove repositories
    Rm {
        #[arg(required = true, value_name = "URL")]
        urls: Vec<String>,
        /// The project that they are scoped to
        #[arg(long)]
        project: Option<String>,
    },
}

#[derive(clap::Subcommand)]
pub enum Templates {
    /// Add credentials for the repositories whose URL begins with this one
    Add(Box<Credentials>),
    /// List them
    List(Listed),
    /// Remove them
    Rm {
        #[arg(required = true, value_name = "URL")]
        urls: Vec<String>,
    },
}

#[derive(clap::Args)]
pub struct Add {
    #[command(flatten)]
    credentials: Credentials,
    /// What to call it; a Helm repository needs a name
    #[arg(long, required_if_eq("kind", "helm"))]
    name: Option<String>,
    /// Let only this project use it
    #[arg(long)]
    project: Option<String>,
    /// Do not verify its certificate or host key
    #[arg(long, alias = "insecure-ignore-host-key")]
    insecure_skip_server_verification: bool,
    /// Fetch files from Git LFS
    #[arg(long)]
    enable_lfs: bool,
    /// How many commits to fetch
    #[arg(long)]
    depth: Option<u32>,
    #[arg(long, hide = true)]
    webhook_manifest_cache_warm_disabled: bool,
}

#[derive(clap::Args)]
pub struct Credentials {
    url: String,
    /// What it holds
    #[arg(long = "type", default_value = "git", value_parser = ["git", "helm", "oci"])]
    kind: String,
    /// Replace one that exists and differs
    #[arg(long)]
    upsert: bool,
    /// The user to log in as
    #[arg(long)]
    username: Option<String>,
    /// That user's password or token [default: asked for]
    #[arg(long)]
    password: Option<String>,
    /// A bearer token, in place of a password
    #[arg(long, conflicts_with = "password", value_name = "TOKEN")]
    bearer_token: Option<String>,
    /// The key for SSH
    #[arg(long, value_name = "FILE")]
    ssh_private_key_path: Option<String>,
    /// A certificate to show to the repository
    #[arg(long, value_name = "FILE", requires = "tls_client_cert_key_path")]
    tls_client_cert_path: Option<String>,
    /// The key of that certificate
    #[arg(long, value_name = "FILE", requires = "tls_client_cert_path")]
    tls_client_cert_key_path: Option<String>,
    /// The GitHub App to log in as
    #[arg(long, value_name = "ID")]
    github_app_id: Option<i64>,
    /// Its installation
    #[arg(long, value_name = "ID")]
    github_app_installation_id: Option<i64>,
    /// Its key
    #[arg(long, value_name = "FILE")]
    github_app_private_key_path: Option<String>,
    /// The API of GitHub Enterprise
    #[arg(long, value_name = "URL")]
    github_app_enterprise_base_url: Option<String>,
    /// The key of a Google Cloud service account
    #[arg(long, value_name = "FILE")]
    gcp_service_account_key_path: Option<String>,
    /// Log in with the Pod's Azure identity
    #[arg(long)]
    use_azure_workload_identity: bool,
    /// The Azure service principal to log in as
    #[arg(long, value_name = "ID")]
    azure_service_principal_client_id: Option<String>,
    /// Its secret
    #[arg(long, value_name = "SECRET")]
    azure_service_principal_client_secret: Option<String>,
    /// Its tenant
    #[arg(long, value_name = "ID")]
    azure_service_principal_tenant_id: Option<String>,
    /// Where it logs in
    #[arg(long, value_name = "URL")]
    azure_active_directory_endpoint: Option<String>,
    /// The Helm repository is an OCI registry
    #[arg(long)]
    enable_oci: bool,
    /// Reach the OCI registry without TLS
    #[arg(long)]
    insecure_oci_force_http: bool,
    /// Send the password without being asked for it
    #[arg(long)]
    force_http_basic_auth: bool,
    /// Reach it through this proxy
    #[arg(long, alias = "proxy-url", value_name = "URL")]
    proxy: Option<String>,
    /// Hosts to reach without the proxy
    #[arg(long, value_name = "HOSTS")]
    no_proxy: Option<String>,
}

impl Credentials {
    fn request(self, url_key: &str) -> Result<Value> {
        let password = match self.username {
            Some(_) if self.bearer_token.is_none() => Some(input::secret(self.password, "Password")?),
            _ => self.password,
        };
        let is_web = self.url.starts_with("http://") || self.url.starts_with("https://");
        ensure!(!is_web || self.ssh_private_key_path.is_none(), "--ssh-private-key-path needs an SSH URL");
        Ok(json!({
            url_key: self.url,
            "type": self.kind,
            "username": self.username,
            "password": password,
            "bearerToken": self.bearer_token,
            "sshPrivateKey": input::optional_text(&self.ssh_private_key_path)?,
            "tlsClientCertData": input::optional_text(&self.tls_client_cert_path)?,
            "tlsClientCertKey": input::optional_text(&self.tls_client_cert_key_path)?,
            "githubAppID": self.github_app_id,
            "githubAppInstallationID": self.github_app_installation_id,
            "githubAppPrivateKey": input::optional_text(&self.github_app_private_key_path)?,
            "githubAppEnterpriseBaseUrl": self.github_app_enterprise_base_url,
            "gcpServiceAccountKey": input::optional_text(&self.gcp_service_account_key_path)?,
            "useAzureWorkloadIdentity": self.use_azure_workload_identity,
            "azureServicePrincipalClientId": self.azure_service_principal_client_id,
            "azureServicePrincipalClientSecret": self.azure_service_principal_client_secret,
            "azureServicePrincipalTenantId": self.azure_service_principal_tenant_id,
            "azureActiveDirectoryEndpoint": self.azure_active_directory_endpoint,
            "enableOCI": self.enable_oci,
            "insecureOCIForceHttp": self.insecure_oci_force_http,
            "forceHttpBasicAuth": self.force_http_basic_auth,
            "proxy": self.proxy,
            "noProxy": self.no_proxy,
        }))
    }
}

pub async fn repo(command: Repo, client: &Client) -> Result<()> {
    match command {
        Repo::Add(add) => {
            let route = route!("repositories").with("upsert", add.credentials.upsert);
            let mut request = add.credentials.request("repo")?;
            request.set("name", add.name);
            request.set("project", add.project);
            request.set("insecure", add.insecure_skip_server_verification);
            request.set("enableLfs", add.enable_lfs);
            request.set("depth", add.depth);
            request.set("webhookManifestCacheWarmDisabled", add.webhook_manifest_cache_warm_disabled);
            say!("Repository '{}' added", client.post(route, &request.without_nulls()).await?.text("repo"));
        }
        Repo::List { refresh, listed } => {
            let repositories = client.items(route!("repositories").with("forceRefresh", refresh.is_some())).await?;
            listed.output.print(&repositories, HEADER, 2, row);
        }
        Repo::Get { url, project, refresh, listed } => {
            let route = route!("repositories", url).with_all("appProject", project);
            let repository = client.get(route.with("forceRefresh", refresh.is_some())).await?;
            listed.output.print_one(&repository, repository.text("repo"), || table(HEADER, [row(&repository)]));
        }
        Repo::Rm { urls, project } => {
            for url in urls {
                client.confirm(&format!("Remove {url}"))?;
                client.delete(route!("repositories", url).with_all("appProject", &project)).await?;
                say!("Repository '{url}' removed");
            }
        }
    }
    Ok(())
}

fn credential_kinds(item: &Value) -> Vec<&str> {
    item.texts("headwayCredentials")
}

fn row(repository: &Value) -> Vec<String> {
    let credentials = match repository.flag("inheritedCreds") {
        true => "inherited".to_owned(),
        false => (!credential_kinds(repository).is_empty()).to_string(),
    };
    row![
        either(repository.text("type"), "git"),
        repository.text("name"),
        repository.text("repo"),
        repository.flag("insecure") || repository.flag("insecureIgnoreHostKey"),
        repository.flag("enableOCI"),
        repository.flag("enableLfs"),
        credentials,
        repository.text("connectionState.status"),
        repository.text("connectionState.message"),
        repository.text("project"),
    ]
}

pub async fn templates(command: Templates, client: &Client) -> Result<()> {
    match command {
        Templates::Add(credentials) => {
            let route = route!("repocreds").with("upsert", credentials.upsert);
            let added = client.post(route, &credentials.request("url")?.without_nulls()).await?;
            say!("Repository credentials for '{}' added", added.text("url"));
        }
        Templates::List(Listed { output }) => {
            let row = |it: &Value| {
                row![
                    it.text("url"),
                    either(it.text("username"), "-"),
                    credential_kinds(it).contains(&"ssh"),
                    credential_kinds(it).contains(&"tls")
                ]
            };
            output.print(&client.items(route!("repocreds")).await?, "URL PATTERN,USERNAME,SSH_CREDS,TLS_CREDS", 0, row);
        }
        Templates::Rm { urls } => {
            for url in urls {
                client.confirm(&format!("Remove the credentials for {url}"))?;
                client.delete(route!("repocreds", url)).await?;
                say!("Repository credentials for '{url}' removed");
            }
        }
    }
    Ok(())
}
