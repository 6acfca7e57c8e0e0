//! Everything that the commands print goes through here.

use std::borrow::Cow;
use std::io::{IsTerminal, Write, stderr, stdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use headway_model::yaml;
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use serde_json::Value;

/// Prints a line on standard output.
macro_rules! say {
    () => { $crate::output::write("\n") };
    ($($format:tt)+) => { $crate::output::write(&(format!($($format)+) + "\n")) };
}

/// Prints a line on standard error.
macro_rules! note {
    ($($format:tt)+) => { $crate::output::write_note(&(format!($($format)+) + "\n")) };
}

macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}

static IS_CLOSED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Wide,
    Json,
    Yaml,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ListFormat {
    #[default]
    Wide,
    Json,
    Yaml,
    /// Only what identifies each item
    #[value(aliases = ["url", "server", "id"])]
    Name,
}

#[derive(clap::Args)]
pub struct Shown {
    /// The format of the output
    #[arg(long, short, default_value = "wide")]
    pub output: Format,
}

#[derive(clap::Args)]
pub struct Listed {
    /// The format of the output
    #[arg(long, short, default_value = "wide")]
    pub output: ListFormat,
}

impl Format {
    /// Prints `value` as data, or else leaves it to `wide`.
    pub fn print(self, value: &Value, wide: impl FnOnce()) {
        match self {
            Self::Json => say!("{value:#}"),
            Self::Yaml => write(&yaml::to_string(value)),
            Self::Wide => wide(),
        }
    }
}

impl ListFormat {
    pub fn print_one(self, value: &Value, name: &str, wide: impl FnOnce()) {
        match self {
            Self::Json => Format::Json.print(value, wide),
            Self::Yaml => Format::Yaml.print(value, wide),
            Self::Name => say!("{name}"),
            Self::Wide => wide(),
        }
    }

    /// The cell at `name` identifies an item.
    pub fn print(self, items: &[Value], header: &str, name: usize, row: impl Fn(&Value) -> Vec<String>) {
        match self {
            Self::Json => Format::Json.print(&items.into(), || ()),
            Self::Yaml => Format::Yaml.print(&items.into(), || ()),
            Self::Name => items.iter().filter_map(|it| row(it).into_iter().nth(name)).for_each(|it| say!("{it}")),
            Self::Wide => table(header, items.iter().map(row)),
        }
    }
}

pub fn write(text: &str) {
    if stdout().is_terminal() { write_raw(&harmless(text)) } else { write_raw(text) }
}

/// A reader that has gone does not stop a command, whose exit code still counts.
fn write_raw(text: &str) {
    match stdout().write_all(text.as_bytes()) {
        Ok(()) => {}
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => IS_CLOSED.store(true, Ordering::Relaxed),
        Err(error) => {
            write_note(&format!("error: cannot write the output: {error}\n"));
            std::process::exit(crate::TROUBLE.into());
        }
    }
}

pub fn write_note(text: &str) {
    drop(stderr().write_all(harmless(text).as_bytes()));
}

pub fn is_closed() -> bool {
    IS_CLOSED.load(Ordering::Relaxed)
}

/// Text from a server or a Pod must not move the cursor or retitle the window.
fn harmless(text: &str) -> Cow<'_, str> {
    let is_harmful = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    match text.contains(is_harmful) {
        true => text.replace("\r\n", "\n").replace(is_harmful, "\u{fffd}").into(),
        false => text.into(),
    }
}

pub fn one_line(text: &str) -> String {
    harmless(text).replace(['\n', '\t'], " ")
}

#[derive(Clone, Copy)]
pub enum Colour {
    Red = 31,
    Green = 32,
    Cyan = 36,
}

fn has_colour() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    stdout().is_terminal() && !is_set("NO_COLOR") && std::env::var("TERM").is_ok_and(|term| term != "dumb")
}

pub fn say_in(colour: Colour, line: &str) {
    match has_colour() {
        true => write_raw(&format!("\x1b[{}m{}\x1b[0m\n", colour as u8, harmless(line))),
        false => say!("{line}"),
    }
}

/// For a line that may bring colours of its own.
pub fn say_coloured(line: &str) {
    if stdout().is_terminal() { write_raw(&(only_colours(line, has_colour()) + "\n")) } else { say!("{line}") }
}

/// Like [`harmless`], but colours are kept until the end of the line, or else left out.
fn only_colours(line: &str, keeps: bool) -> String {
    let mut pieces = line.split("\x1b[");
    let mut result = harmless(pieces.next().unwrap_or_default()).into_owned();
    let is_colour = |codes: &str| codes.bytes().all(|byte| byte.is_ascii_digit() || byte == b';');
    let mut ending = "";
    for piece in pieces {
        match piece.split_once('m').filter(|(codes, _)| is_colour(codes)) {
            Some((codes, text)) if keeps => {
                result += &format!("\x1b[{codes}m{}", harmless(text));
                ending = "\x1b[0m";
            }
            Some((_, text)) => result += &harmless(text),
            None => result += &format!("\u{fffd}[{}", harmless(piece)),
        }
    }
    result + ending
}

/// `header` has commas between its columns.
pub fn table(header: &str, rows: impl IntoIterator<Item = Vec<String>>) {
    write(&align(std::iter::once(header.split(',').map(str::to_owned).collect()).chain(rows)));
}

pub fn align(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: Vec<Vec<_>> = rows.into_iter().map(|row| row.iter().map(|cell| one_line(cell)).collect()).collect();
    let width =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|it: &String| it.chars().count()).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let pad = |(cell, width): (&String, &usize)| cell.clone() + &" ".repeat(width + 2 - cell.chars().count());
        row.iter().zip(&widths).map(pad).collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

pub fn field(label: &str, value: impl std::fmt::Display) {
    say!("{label:<20}{value}");
}

/// As Go prints a time.
pub fn time(text: &str) -> String {
    text.parse::<Timestamp>().map_or_else(|_| "<nil>".to_owned(), |it| it.strftime("%F %T +0000 UTC").to_string())
}

pub fn unix_time(seconds: i64) -> String {
    Timestamp::from_second(seconds).map_or_else(|_| seconds.to_string(), |time| time.to_string())
}

pub fn abbreviated(revision: &str) -> &str {
    let is_commit = revision.len() >= 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    revision.get(..7).filter(|_| is_commit).unwrap_or(revision)
}

/// A line on standard error that says what is being waited for. It shows only on a terminal.
pub struct Spinner(ProgressBar);

impl Spinner {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
        let bar = ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Self(bar)
    }

    pub fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    pub fn show(&self, message: &str) {
        self.0.set_message(one_line(message));
    }

    pub fn above(&self, print: impl FnOnce()) {
        self.0.suspend(print);
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_may_colour_its_line_and_do_nothing_else() {
        let line = "\x1b[1;31mfailed\x1b[2Jm\x07";
        assert_eq!(only_colours(line, true), "\x1b[1;31mfailed\u{fffd}[2Jm\u{fffd}\x1b[0m");
        assert_eq!(only_colours(line, false), "failed\u{fffd}[2Jm\u{fffd}");
    }

    #[test]
    fn a_cell_stays_on_its_line_and_in_its_column() {
        let rows = [row!["NAME", "MESSAGE", "X"], row!["é", "a\nb\x1b[2J", ""]];
        assert_eq!(align(rows), "NAME  MESSAGE  X\né     a b\u{fffd}[2J\n");
    }
}
