//! Structured logs on standard error.

use std::io::IsTerminal;

use clap::ValueEnum;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(clap::Args)]
pub struct Options {
    /// The form of log lines
    #[arg(long, env = "HEADWAY_LOG_FORMAT", value_name = "FORMAT", default_value = "auto")]
    pub log_format: Format,
    /// The least severe level that is logged: error, warn, info or debug
    #[arg(long, env = "HEADWAY_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    pub log_level: LevelFilter,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Text on a terminal, and JSON elsewhere
    Auto,
    Json,
    Text,
}

pub fn start(options: &Options) {
    // Libraries log each failed request, and at their finer levels what requests hold. We report causes ourselves.
    let ours = Targets::new().with_target("headway", options.log_level);
    let is_terminal = std::io::stderr().is_terminal();
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines = match options.log_format {
        Format::Text | Format::Auto if is_terminal => lines.boxed(),
        Format::Text => lines.with_ansi(false).boxed(),
        Format::Json | Format::Auto => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines.with_filter(ours)).init();
}
