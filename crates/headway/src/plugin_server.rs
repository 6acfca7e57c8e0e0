//! `headway plugin-server`, and the flags by which other commands find plugins.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use headway_render::plugin::{Config, Server};

use crate::logging;
use crate::serve::stop_on_signal;

/// Sidecars start the program under this name.
const ARGO_NAME: &str = "argocd-cmp-server";
const SOCKET_DIR: &str = "/home/argocd/cmp-server/plugins";
const SOCKET_DIR_VARIABLE: &str = "ARGOCD_PLUGINSOCKFILEPATH";

#[derive(clap::Args)]
pub struct PluginFlags {
    /// A plugin.yaml whose commands Headway runs itself; may be repeated
    #[arg(long = "plugin", env = "HEADWAY_PLUGINS", value_name = "FILE", value_delimiter = ',')]
    plugins: Vec<PathBuf>,
    /// Where the sidecars of plugins have their sockets
    #[arg(long, env = SOCKET_DIR_VARIABLE, value_name = "DIR", default_value = SOCKET_DIR)]
    plugin_socket_dir: OsString,
}

impl PluginFlags {
    pub fn config(&self) -> anyhow::Result<Config> {
        Ok(Config::new(&self.plugins, Some(socket_dir(&self.plugin_socket_dir)))?)
    }
}

/// The flags and variables are those of `argocd-cmp-server`.
#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds plugin.yaml
    #[arg(long, value_name = "DIR", default_value = "/home/argocd/cmp-server/config")]
    config_dir_path: PathBuf,
    /// Where to put the socket
    #[arg(long, env = SOCKET_DIR_VARIABLE, value_name = "DIR", default_value = SOCKET_DIR)]
    plugin_socket_dir: OsString,
    /// Where to unpack repositories [default: the temporary folder]
    #[arg(long, env = "ARGOCD_CMP_WORKDIR", value_name = "DIR")]
    work_dir: Option<OsString>,
    /// How long each command may take
    #[arg(long, env = "ARGOCD_EXEC_TIMEOUT", value_name = "DURATION", default_value = "90s", value_parser = duration)]
    exec_timeout: Duration,
    /// The form of log lines
    #[arg(long, env = "ARGOCD_CMP_SERVER_LOGFORMAT", value_name = "FORMAT", default_value = "json")]
    logformat: logging::Format,
    /// The least severe level that is logged: error, warn, info or debug
    #[arg(long, env = "ARGOCD_CMP_SERVER_LOGLEVEL", value_name = "LEVEL", default_value = "info")]
    loglevel: tracing::level_filters::LevelFilter,
    /// Taken so that a sidecar starts unchanged; no traces are sent
    #[arg(long, env = "ARGOCD_CMP_SERVER_OTLP_ADDRESS", hide = true)]
    otlp_address: Option<String>,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true)]
    otlp_insecure: Option<String>,
    #[arg(long, hide = true)]
    otlp_headers: Vec<String>,
    #[arg(long, hide = true)]
    otlp_attrs: Vec<String>,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    logging::start(&logging::Options { log_format: Some(args.logformat), log_level: Some(args.loglevel) });
    if args.otlp_address.is_some_and(|address| !address.is_empty()) {
        tracing::warn!("the OTLP options have no effect: no traces are sent");
    }
    let server = Server {
        file: args.config_dir_path.join("plugin.yaml"),
        socket_dir: socket_dir(&args.plugin_socket_dir),
        work_dir: args.work_dir.filter(|folder| !folder.is_empty()).map_or_else(env::temp_dir, PathBuf::from),
        timeout: args.exec_timeout,
    };
    server.run(stop_on_signal()?).await?;
    Ok(ExitCode::SUCCESS)
}

/// The command line, with the subcommand put in where the program's name stands for it.
pub fn command_line() -> Vec<OsString> {
    let mut words: Vec<_> = env::args_os().collect();
    if words.first().is_some_and(|program| Path::new(program).file_name().is_some_and(|name| name == ARGO_NAME)) {
        words.insert(1, "plugin-server".into());
    }
    words
}

/// An empty variable counts as unset.
fn socket_dir(given: &OsString) -> PathBuf {
    if given.is_empty() { SOCKET_DIR.into() } else { given.into() }
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    headway_model::parse_duration(text).filter(|time| !time.is_zero()).ok_or("write a time such as 90s or 3m")
}
