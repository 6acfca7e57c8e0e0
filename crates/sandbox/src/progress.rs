use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// How often a long step shows a sign of life where there is no terminal to animate.
const PLAIN_INTERVAL: Duration = Duration::from_secs(5);

/// Something slow, shown on stderr: a spinner on a terminal, plain lines elsewhere.
pub struct Step {
    title: String,
    spinner: ProgressBar,
    last_line: Instant,
}

impl Step {
    pub fn begin(title: impl Into<String>) -> Self {
        let title = title.into();
        let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let spinner = ProgressBar::new_spinner()
            .with_style(style)
            .with_message(title.clone())
            .with_finish(ProgressFinish::AndClear);
        if spinner.is_hidden() {
            note(&format!("{title} ..."));
        } else {
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
        Self { title, spinner, last_line: Instant::now() }
    }

    pub(crate) fn detail(&mut self, detail: &str) {
        self.spinner.set_message(format!("{}: {detail}", self.title));
        if self.spinner.is_hidden() && self.last_line.elapsed() >= PLAIN_INTERVAL {
            self.last_line = Instant::now();
            note(&format!("  {detail}"));
        }
    }

    pub fn done(self) {
        self.spinner.finish_and_clear();
        note(&format!("{}: done in {:.1} s", self.title, self.spinner.elapsed().as_secs_f32()));
    }
}

/// Unlike `eprintln!`, does not panic when the terminal has gone.
pub(crate) fn note(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}
