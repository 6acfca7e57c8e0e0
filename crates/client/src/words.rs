//! Lets a command line that was written for `argocd` be parsed.

use std::ffi::OsString;

use anyhow::{Context, Result};
use clap::{Arg, Command};
use headway_model::parse_go_bool;

fn find<'a>(commands: &[&'a Command], word: &str) -> Option<&'a Arg> {
    let name = word.split('=').next().unwrap_or(word);
    commands.iter().rev().flat_map(|command| command.get_arguments()).find(|arg| match name.strip_prefix("--") {
        Some(long) => arg.get_long() == Some(long) || arg.get_all_aliases().is_some_and(|all| all.contains(&long)),
        None => arg.get_short().is_some_and(|short| name == format!("-{short}")),
    })
}

fn takes_next_word(arg: Option<&Arg>, word: &str) -> bool {
    !word.contains('=') && arg.is_some_and(|arg| arg.get_action().takes_values() && !arg.is_require_equals_set())
}

/// Adds `options`, which is `ARGOCD_OPTS`; moves flags that come before the command behind it; and reads
/// `--flag=true` and `--flag=false`. Commands that need no server are left as they are.
pub fn normalize(root: &Command, words: Vec<OsString>, options: &str) -> Result<Vec<OsString>> {
    let connection = <crate::Connection as clap::Args>::augment_args(Command::new("connection"));
    let text = |at: usize| words.get(at).and_then(|word| word.to_str());
    let mut at = 1;
    while let Some((word, arg)) = text(at).and_then(|word| Some((word, find(&[&connection], word)?))) {
        at += if takes_next_word(Some(arg), word) { 2 } else { 1 };
    }
    let group = text(at).and_then(|name| root.find_subcommand(name));
    let Some(group) = group.filter(|group| find(&[group], "--auth-token").is_some()) else { return Ok(words) };

    let options = shlex::split(options).context("ARGOCD_OPTS has a quote that is not closed")?;
    let mut given = words.into_iter();
    let mut result: Vec<_> = given.next().into_iter().collect();
    let mut given: Vec<_> = given.collect();
    result.push(given.remove(at - 1));
    let mut rest = options.into_iter().map(OsString::from).chain(given);
    let mut commands = vec![group];
    while let Some(word) = rest.next() {
        let text = word.to_string_lossy().into_owned();
        let arg = find(&commands, &text);
        let is_switch = arg.is_some_and(|arg| !arg.get_action().takes_values());
        match text.split_once('=').and_then(|(name, value)| Some((name, parse_go_bool(value)?))) {
            Some((name, true)) if is_switch => result.push(name.into()),
            Some((name, false)) if is_switch => result.retain(|earlier| earlier != name),
            _ if text == "--" => result.extend(std::iter::once(word).chain(&mut rest)),
            _ if takes_next_word(arg, &text) => result.extend(std::iter::once(word).chain(rest.next())),
            _ => {
                commands.extend(commands.last().and_then(|command| command.find_subcommand(&text)));
                result.push(word);
            }
        }
    }
    Ok(result)
}

#[cfg(test)]
mod tests {
    use clap::Subcommand;

    use super::*;

    fn root() -> Command {
        crate::Command::augment_subcommands(Command::new("headway")).subcommand(Command::new("serve"))
    }

    fn normalized(line: &str, options: &str) -> String {
        let words = normalize(&root(), line.split(' ').map(Into::into).collect(), options).unwrap();
        words.join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn no_two_flags_of_a_command_clash() {
        root().debug_assert();
    }

    #[test]
    fn flags_may_come_first_or_from_the_environment() {
        assert_eq!(normalized("h --server app app list", "--insecure"), "h app --insecure --server app list");
        assert_eq!(normalized("h serve", "--insecure"), "h serve");
        assert_eq!(normalized("h --server", ""), "h --server");
    }

    #[test]
    fn a_switch_may_have_a_value() {
        assert_eq!(normalized("h app sync a --prune=true --core=false", "--core"), "h app sync a --prune");
        assert_eq!(normalized("h app delete a --cascade=false", ""), "h app delete a --cascade=false");
    }
}
