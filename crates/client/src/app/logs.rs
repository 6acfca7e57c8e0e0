//! `headway app logs`.

use std::collections::HashMap;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::OneApp;
use crate::api::{Client, Route, Stream};
use crate::fields::Fields;
use crate::outage::Outage;
use crate::output::{self, Spinner};

/// The time of each Pod's last line.
type Printed = HashMap<String, Timestamp>;

#[derive(clap::Args)]
pub struct Logs {
    #[command(flatten)]
    app: OneApp,
    /// Only the Pods of resources in this API group
    #[arg(long)]
    group: Option<String>,
    /// Only the Pods of resources of this kind
    #[arg(long)]
    kind: Option<String>,
    /// Only the Pods in this namespace
    #[arg(long)]
    namespace: Option<String>,
    /// Only the Pods of the resource with this name
    #[arg(long)]
    name: Option<String>,
    /// This container of each Pod
    #[arg(long, short)]
    container: Option<String>,
    /// Go on printing new lines
    #[arg(long, short)]
    follow: bool,
    /// The log of the container's previous run
    #[arg(long, short)]
    previous: bool,
    /// Only this many of the last lines
    #[arg(long, value_name = "LINES", allow_negative_numbers = true)]
    tail: Option<i64>,
    /// Only lines that are newer than this
    #[arg(long, value_name = "SECONDS")]
    since_seconds: Option<u64>,
    /// Only lines from before this time, as in 2030-01-31T12:00:00Z
    #[arg(long, value_name = "TIME")]
    until_time: Option<String>,
    /// Only lines that hold this text
    #[arg(long)]
    filter: Option<String>,
    /// Mind the case of --filter
    #[arg(long, short)]
    match_case: bool,
}

impl Logs {
    /// From where the lines so far have ended, if there are any.
    fn route(&self, printed: &Printed) -> Route {
        let texts = [
            ("group", &self.group),
            ("kind", &self.kind),
            ("namespace", &self.namespace),
            ("resourceName", &self.name),
            ("container", &self.container),
            ("untilTime", &self.until_time),
            ("filter", &self.filter),
        ];
        let route =
            texts.into_iter().fold(self.app.id().route().join("logs"), |it, (key, text)| it.with_all(key, text));
        let route =
            route.with("follow", self.follow).with("previous", self.previous).with("matchCase", self.match_case);
        match printed.values().min() {
            Some(oldest) => route.with("sinceTime.seconds", oldest.as_second()),
            None => route.with_all("tailLines", self.tail).with_all("sinceSeconds", self.since_seconds),
        }
    }
}

pub async fn run(args: Logs, client: &Client) -> Result<()> {
    let (mut printed, spinner) = (Printed::new(), Spinner::hidden());
    let mut stream = client.stream(args.route(&printed)).await?;
    loop {
        let mut error = match print(stream, &mut printed, output::say_coloured).await {
            Err(error) if args.follow => error,
            result => return result,
        };
        let mut outage = Outage::default();
        stream = loop {
            outage.bear(error, &spinner).await?;
            match client.stream(args.route(&printed)).await {
                Ok(stream) => break stream,
                Err(next) => error = next,
            }
        };
    }
}

async fn print(mut stream: Stream, printed: &mut Printed, mut say: impl FnMut(&str)) -> Result<()> {
    let earlier = printed.clone();
    loop {
        let entry = stream.next().await?.context("the server has ended the log early")?;
        if entry.flag("last") || output::is_closed() {
            return Ok(());
        }
        let (pod, time) = (entry.text("podName"), entry.text("timeStampStr").parse::<Timestamp>().ok());
        if time.zip(earlier.get(pod)).is_none_or(|(time, last)| time > *last) {
            say(entry.text("content"));
            printed.extend(time.map(|time| (pod.to_owned(), time)));
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::StreamExt;
    use serde_json::json;

    use super::*;

    fn stream(lines: &[(&str, u8)], is_whole: bool) -> Stream {
        let entry = |(pod, second): &(&str, u8)| json!({"podName": pod, "timeStampStr": format!("2030-01-01T00:00:0{second}.5Z"), "content": format!("{pod}{second}")});
        let entries = lines.iter().map(entry).chain(is_whole.then(|| json!({"last": true})));
        let text: String = entries.map(|entry| json!({"result": entry}).to_string() + "\n").collect();
        Stream::new(futures::stream::iter([Ok(text.into())]).boxed_local())
    }

    #[tokio::test]
    async fn a_log_that_is_taken_up_again_loses_and_repeats_no_line() {
        let (mut printed, mut said) = (Printed::new(), Vec::new());
        let broken = stream(&[("a", 1), ("b", 3), ("b", 3)], false);
        assert!(print(broken, &mut printed, |line| said.push(line.to_owned())).await.is_err());
        let resumed = stream(&[("a", 1), ("a", 2), ("b", 3), ("b", 4)], true);
        print(resumed, &mut printed, |line| said.push(line.to_owned())).await.unwrap();
        assert_eq!(said, ["a1", "b3", "b3", "a2", "b4"]);
    }
}
