//! `headway version`.

use anyhow::Result;
use serde_json::json;

use crate::api::Route;
use crate::fields::{Fields, either};
use crate::output::Format;
use crate::{Connection, Host};

#[derive(clap::Args)]
pub struct Version {
    /// Ask no server
    #[arg(long)]
    client: bool,
    /// Print only the version numbers
    #[arg(long)]
    short: bool,
    /// The format of the output
    #[arg(long, short, default_value = "wide", value_parser = ["wide", "short", "json", "yaml"])]
    output: String,
}

pub async fn run(args: Version, connection: &Connection, host: &dyn Host) -> Result<()> {
    let format = <Format as clap::ValueEnum>::from_str(&args.output, false).unwrap_or_default();
    let own = concat!("v", env!("CARGO_PKG_VERSION"));
    let mut versions = json!({"client": {"Version": own}});
    if format == Format::Wide {
        say!("headway: {own}");
    }
    if !args.client {
        versions["server"] = connection.open(host).await?.get(Route::new("/api/version")).await?;
    }
    format.print(&versions, || {
        let server = &versions["server"];
        if !server.is_null() {
            say!("headway-server: {}", either(server.text("HeadwayVersion"), server.text("Version")));
        }
        if server.has("HeadwayVersion") && !args.short && args.output != "short" {
            say!("  API of Argo CD: {}", server.text("Version"));
        }
    });
    Ok(())
}
