//! `headway serve`.

use std::env;
use std::net::{IpAddr, TcpListener};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use clap::builder::BoolishValueParser;
use headway_controller::Controller;
use headway_render::Options;
use headway_server::Ui;
use headway_server::auth::Lockout;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::admin::CustomizationFlags;
use crate::metrics::MetricsFlags;
use crate::plugin_server::PluginFlags;
use crate::{logging, place};

pub const DEFAULT_NAMESPACE: &str = "argocd";

#[derive(clap::Args)]
pub struct Args {
    /// The cluster to run against [default: $KUBECONFIG, else the Pod's service account, else ~/.kube/config]
    #[arg(long, env = "HEADWAY_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The namespace of the Applications, projects and settings [default: the Pod's or the context's, else argocd]
    #[arg(long, short, env = "HEADWAY_NAMESPACE")]
    namespace: Option<String>,
    /// Other namespaces that may hold Applications: names, globs or /regular expressions/, with commas between
    /// [default: application.namespaces in argocd-cmd-params-cm]
    #[arg(long, env = "ARGOCD_APPLICATION_NAMESPACES", value_name = "LIST", value_delimiter = ',')]
    application_namespaces: Vec<String>,
    /// Have no cluster-wide rights, and deploy in the own cluster only to these namespaces, with commas between
    #[arg(long, env = "HEADWAY_MANAGED_NAMESPACES", value_name = "LIST", value_delimiter = ',')]
    #[arg(value_parser = crate::install::namespace_name)]
    managed_namespaces: Vec<String>,
    /// The address to serve on
    #[arg(long, env = "HEADWAY_LISTEN", value_name = "ADDR", default_value = "0.0.0.0:8080")]
    listen: String,
    /// The IP address at which other replicas reach this one [default: that of --listen, else the Pod's]
    #[arg(long, env = "HEADWAY_ADVERTISE", value_name = "IP")]
    advertise: Option<IpAddr>,
    /// Where repositories are cached; it may be lost at any time [default: headway/data in the user's cache folder]
    #[arg(long, env = "HEADWAY_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Open a watch anew after this many seconds of silence; lower it if something on the way drops idle connections
    #[arg(long, env = "HEADWAY_WATCH_SILENCE_SECONDS", value_name = "N")]
    #[arg(default_value_t = headway_cluster::WATCH_SILENCE.as_secs(), value_parser = clap::value_parser!(u64).range(1..=3600))]
    watch_silence_seconds: u64,
    #[command(flatten)]
    server: ServerFlags,
    #[command(flatten)]
    plugins: PluginFlags,
    #[command(flatten)]
    metrics: MetricsFlags,
    #[command(flatten)]
    customizations: CustomizationFlags,
    #[command(flatten)]
    logging: logging::Options,
}

#[derive(clap::Args)]
struct ServerFlags {
    /// Serve plain HTTP instead of HTTPS [default: server.insecure in argocd-cmd-params-cm]
    #[arg(long, env = "HEADWAY_INSECURE", value_parser = BoolishValueParser::new())]
    insecure: bool,
    /// Serve below this path [default: server.rootpath in argocd-cmd-params-cm]
    #[arg(long, env = "ARGOCD_SERVER_ROOTPATH", value_name = "PATH")]
    rootpath: Option<String>,
    /// The path that browsers see, where a proxy takes it off [default: server.basehref, else the root path]
    #[arg(long, env = "ARGOCD_SERVER_BASEHREF", value_name = "PATH")]
    basehref: Option<String>,
    /// Serve the web UI from this folder, in place of the one that is built in
    #[arg(long, env = "HEADWAY_UI_DIR", value_name = "DIR", value_parser = built_ui)]
    ui_dir: Option<PathBuf>,
    /// How many wrong passwords in a row lock an account
    #[arg(long, env = "ARGOCD_SESSION_FAILURE_MAX_FAIL_COUNT", value_name = "N", default_value_t = Lockout::default().failures)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    lockout_failures: u32,
    /// For how many seconds after the last of them; 0 is until a restart
    #[arg(long, env = "ARGOCD_SESSION_FAILURE_WINDOW_SECONDS", value_name = "N")]
    #[arg(default_value_t = Lockout::default().window.as_secs())]
    lockout_seconds: u64,
}

fn built_ui(folder: &str) -> Result<PathBuf, &'static str> {
    let is_built = |folder: &PathBuf| folder.join("index.html").is_file() && folder.join("assets").is_dir();
    Some(folder.into()).filter(is_built).ok_or("it holds no built UI; run `npm run build` in ui/, and name ui/dist")
}

impl From<ServerFlags> for headway_server::Options {
    fn from(flags: ServerFlags) -> Self {
        let lockout = Lockout { failures: flags.lockout_failures, window: Duration::from_secs(flags.lockout_seconds) };
        let ui = flags.ui_dir.map_or(Ui::Embedded(headway_ui::FILES), Ui::Folder);
        Self {
            is_insecure: flags.insecure,
            root_path: flags.rootpath,
            base_href: flags.basehref,
            lockout,
            ui,
            advertised: None,
            metrics: Default::default(),
        }
    }
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let log = logging::start(&args.logging);
    raise_open_file_limit();
    let customizations = args.customizations.read()?;
    let stop = stop_on_signal()?;
    let (api, own_namespace) = headway_cluster::connect(&kubeconfigs(args.kubeconfig)).await?;
    api.set_watch_silence(Duration::from_secs(args.watch_silence_seconds));
    if !args.managed_namespaces.is_empty() {
        api.confine_to(args.managed_namespaces);
    }
    let namespace = args.namespace.or(own_namespace).unwrap_or_else(|| DEFAULT_NAMESPACE.to_owned());
    anyhow::ensure!(!namespace.is_empty(), "--namespace is empty; name the namespace that holds the Applications");
    let data_dir = args.data_dir.unwrap_or_else(default_data_dir);
    // Go programs read `:8080` as every interface.
    let listen = if args.listen.starts_with(':') { format!("0.0.0.0{}", args.listen) } else { args.listen };
    let listener =
        TcpListener::bind(&listen).with_context(|| format!("cannot listen on {listen}; choose another --listen"))?;
    let rendering = Options { worker: env::current_exe().ok(), plugins: args.plugins.config()?, ..Options::default() };
    headway_source::require_git()?;
    let controller = Controller::new(api, &namespace, &data_dir, rendering, customizations)?;
    controller.set_application_namespaces(&args.application_namespaces);
    tokio::spawn(log.follow(controller.handle()));
    let listening = listener.local_addr()?;
    place::of(listening).iter().for_each(|place| controller.set_place(place));
    let serving = headway_server::Options {
        advertised: place::reachable_at(listening, args.advertise),
        metrics: args.metrics.bind()?,
        ..args.server.into()
    };
    // The port is the proof of our place, so it is kept until the process ends.
    std::mem::forget(listener.try_clone()?);
    tracing::info!(
        version = env!("CARGO_PKG_VERSION"),
        namespace,
        listen = %listening,
        data_dir = %data_dir.display(),
        "starting"
    );
    tokio::select! {
        result = headway_server::serve(listener, serving, controller.handle()) => result.context("the HTTP server failed")?,
        () = controller.run(stop) => tracing::info!("stopped"),
    }
    Ok(ExitCode::SUCCESS)
}

/// Each watch and each Git command takes descriptors, and the usual soft limit of 1,024 exists only for `select`.
pub fn raise_open_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }) {
        tracing::debug!(%error, "cannot raise the limit on open files");
    }
}

pub fn stop_on_signal() -> anyhow::Result<CancellationToken> {
    let stop = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let (mut signals, stop) = (signal(kind).context("cannot handle signals")?, stop.clone());
        tokio::spawn(async move {
            signals.recv().await;
            tracing::info!("stopping");
            stop.cancel();
        });
    }
    Ok(stop)
}

/// None means the Pod's service account.
pub fn kubeconfigs(flag: Option<PathBuf>) -> Vec<PathBuf> {
    if let Some(file) = flag {
        return vec![file];
    }
    if let Some(list) = env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        return env::split_paths(&list).filter(|file| !file.as_os_str().is_empty()).collect();
    }
    let in_a_pod = env::var_os("KUBERNETES_SERVICE_HOST").is_some();
    let in_home = env::home_dir().map(|home| home.join(".kube/config"));
    in_home.into_iter().filter(|file| !in_a_pod && file.is_file()).collect()
}

fn default_data_dir() -> PathBuf {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    cache.or_else(|| Some(env::home_dir()?.join(".cache"))).unwrap_or_else(env::temp_dir).join("headway/data")
}
