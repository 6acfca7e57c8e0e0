//! `headway k8s-auth`: prints a credential for a cloud's cluster, in place of `argocd-k8s-auth`.

use std::process::ExitCode;

use headway_cloud::{Cloud, EksCluster, Environment};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    cloud: Choice,
}

#[derive(clap::Subcommand)]
enum Choice {
    /// For EKS
    Aws {
        /// The cluster's name in EKS
        #[arg(long, value_name = "NAME")]
        cluster_name: String,
        /// A role to assume first
        #[arg(long, value_name = "ARN")]
        role_arn: Option<String>,
        /// A profile of the shared AWS files, or the path of a file with a default profile
        #[arg(long)]
        profile: Option<String>,
    },
    /// For GKE, with Application Default Credentials
    Gcp,
    /// For AKS, by the login method in AAD_LOGIN_METHOD
    Azure,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let cloud = match args.cloud {
        Choice::Aws { cluster_name, role_arn, profile } => Cloud::Aws(EksCluster {
            name: cluster_name,
            role_arn: role_arn.unwrap_or_default(),
            profile: profile.unwrap_or_default(),
        }),
        Choice::Gcp => Cloud::Gcp,
        Choice::Azure => Cloud::Azure,
    };
    let environment = Environment::of_this_process();
    crate::print(&format!("{}\n", cloud.token(&environment).await?.exec_credential(&environment)))
}
