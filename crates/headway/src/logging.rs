//! Structured logs on standard error.

use std::io::IsTerminal;

use clap::ValueEnum;
use headway_controller::Handle;
use headway_model::settings::Parameters;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, Registry, reload};

#[derive(Clone, Copy, clap::Args)]
pub struct Options {
    /// The form of log lines [default: controller.log.format in argocd-cmd-params-cm, else auto]
    #[arg(long, env = "HEADWAY_LOG_FORMAT", value_name = "FORMAT")]
    pub log_format: Option<Format>,
    /// The least severe level that is logged: error, warn, info or debug [default: the finest *.log.level in
    /// argocd-cmd-params-cm, else info]
    #[arg(long, env = "HEADWAY_LOG_LEVEL", value_name = "LEVEL")]
    pub log_level: Option<LevelFilter>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Text on a terminal, and JSON elsewhere
    Auto,
    Json,
    Text,
}

type Lines = Box<dyn Layer<Registry> + Send + Sync>;

pub struct Log {
    flags: Options,
    lines: reload::Handle<Lines, Registry>,
}

pub fn start(options: &Options) -> Log {
    let (layer, lines) = reload::Layer::new(lines(options, &Parameters::default()));
    tracing_subscriber::registry().with(layer).init();
    Log { flags: *options, lines }
}

impl Log {
    /// Lets `argocd-cmd-params-cm` decide where the flags are silent, from when all that a start has to say is said.
    pub async fn follow(self, controller: Handle) {
        let mut changes = controller.parameter_changes();
        controller.started().await;
        changes.mark_changed();
        while changes.changed().await.is_ok() {
            // It fails only once the log is gone.
            let _ = self.lines.reload(lines(&self.flags, &controller.settings().parameters));
        }
    }
}

fn lines(flags: &Options, parameters: &Parameters) -> Lines {
    let level = flags.log_level.or_else(|| parameters.log_level()?.parse().ok()).unwrap_or(LevelFilter::INFO);
    let format = flags.log_format.or_else(|| Format::from_str(parameters.log_format()?, true).ok());
    // Libraries log each failed request, and at their finer levels what requests hold. We report causes ourselves.
    let ours = Targets::new().with_target("headway", level);
    let is_terminal = std::io::stderr().is_terminal();
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines: Lines = match format.unwrap_or(Format::Auto) {
        Format::Text | Format::Auto if is_terminal => lines.boxed(),
        Format::Text => lines.with_ansi(false).boxed(),
        Format::Json | Format::Auto => lines.json().flatten_event(true).boxed(),
    };
    lines.and_then(ours).boxed()
}
