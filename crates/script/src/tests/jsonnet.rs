use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::jsonnet::{self, Variable};
use crate::{Error, File, Host, Launcher, Limits, Request, Worker};

const LIMITS: Limits = Limits { time: Duration::from_secs(60), memory_bytes: 256 << 20, output_bytes: 1 << 20 };
const ENDLESS: &str = "local r = std.range(1, 1000), each(f) = std.foldl(function(sum, _) sum + f(), r, 0);
    each(function() each(function() each(function() each(function() 1))))";

fn start(limits: Limits) -> Worker {
    Worker::start(&super::launcher(), limits).unwrap()
}

#[derive(Default)]
struct Files<'a> {
    files: &'a [(&'a str, &'a str)],
    asked: Vec<String>,
    cancel_at: Option<Instant>,
}

impl Host for Files<'_> {
    fn import(&mut self, from: Option<&str>, path: &str) -> Result<File, String> {
        self.asked.push(format!("{} > {path}", from.unwrap_or("variable")));
        let (_, content) = self.files.iter().find(|(name, _)| *name == path).ok_or("no such file")?;
        Ok(File { path: path.to_owned(), content: content.as_bytes().to_vec() })
    }

    fn is_cancelled(&self) -> bool {
        self.cancel_at.is_some_and(|time| Instant::now() > time)
    }
}

fn main_file() -> jsonnet::Request {
    jsonnet::Request { file: "main".to_owned(), ..Default::default() }
}

fn evaluate(worker: &mut Worker, source: &str) -> Result<Value, Error> {
    let files = [("broken", "{\n  a: 1\n  b: 2 }"), ("fails", "\nfunction() error 'no'")];
    let answer =
        worker.run(Request::Jsonnet(main_file()), source.into(), &mut Files { files: &files, ..Files::default() })?;
    Ok(serde_json::from_slice(&answer).unwrap())
}

#[test]
fn variables_and_imports_reach_the_program() {
    let main = "function(n, s) [n + 1, s, std.extVar('text'), std.extVar('code'), import 'lib', importbin 'data']";
    let files = [("lib", "importstr 'data'"), ("data", "hi"), ("one", "1")];
    let (text, code) = (|it: &str| Variable::Text(it.into()), |it: &str| Variable::Code(it.into()));
    let request = jsonnet::Request {
        external: [("text".into(), text("1 + 1")), ("code".into(), code("1 + import 'one'"))].into(),
        arguments: [("n".into(), code("41")), ("s".into(), text("41"))].into(),
        ..main_file()
    };
    let mut host = Files { files: &files, ..Files::default() };
    let answer = start(LIMITS).run(Request::Jsonnet(request), main.into(), &mut host).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&answer).unwrap(), json!([42, "41", "1 + 1", 2, "hi", [104, 105]]));
    assert_eq!(host.asked, ["variable > one", "main > lib", "lib > data", "main > data"]);
}

#[test]
fn an_error_names_file_and_line_and_leaves_the_worker_usable() {
    let cases = [
        ("\n{a: b}", "main:2: unknown variable `b`"),
        ("import 'broken'", "broken:3: expected "),
        ("\n\n(import 'fails')()", "fails:2: no (from main:3)"),
        ("\nimportstr 'gone'", "main:2: cannot import \"gone\": no such file"),
        ("{a: std.extVar('x')}", "main:1: the external variable \"x\" is not set"),
        ("function(x) x", "the argument `x` is missing"),
        ("local f(n) = 1 + f(n); f(0)", "main:1: the calls nest too deeply"),
    ];
    let mut worker = start(LIMITS);
    for (source, expected) in cases {
        let error = evaluate(&mut worker, source).unwrap_err();
        assert!(error.to_string().starts_with(expected) && !error.is_transient(), "{source}: {error}");
    }
    let as_deep_as_go_allows = "local f(n) = if n == 0 then 0 else local m = f(n - 1); m + 1; f(499)";
    assert_eq!(evaluate(&mut worker, as_deep_as_go_allows), Ok(json!(499)));
}

#[test]
fn every_limit_ends_a_script() {
    let time = Duration::from_millis(300);
    assert_eq!(evaluate(&mut start(Limits { time, ..LIMITS }), ENDLESS), Err(Error::Time(time)));
    let doubling = |times| format!("std.foldl(function(s, _) s + s, std.range(1, {times}), 'x')");
    assert_eq!(evaluate(&mut start(LIMITS), &doubling(21)), Err(Error::Output(LIMITS.output_bytes)));
    let length = format!("std.length({})", doubling(29));
    assert_eq!(evaluate(&mut start(LIMITS), &length), Err(Error::Memory(LIMITS.memory_bytes)));
    let nested = "{a:".repeat(200_000) + "1" + &"}".repeat(200_000);
    assert_eq!(evaluate(&mut start(LIMITS), &nested), Err(Error::Stack));
}

#[test]
fn a_cancelled_script_is_killed() {
    let cancel_at = Some(Instant::now() + Duration::from_millis(200));
    let mut host = Files { cancel_at, ..Files::default() };
    let mut worker = start(LIMITS);
    assert_eq!(worker.run(Request::Jsonnet(main_file()), ENDLESS.into(), &mut host), Err(Error::Cancelled));
    assert!(matches!(evaluate(&mut worker, "1"), Err(Error::Worker(_))));
}

#[test]
fn a_program_that_is_no_worker_is_a_passing_failure() {
    let launch = |program: &str| Worker::start(&Launcher { program: program.into(), arguments: Vec::new() }, LIMITS);
    assert!(launch("/no/such/program").is_err_and(|error| error.is_transient()));
    assert!(evaluate(&mut launch("/bin/true").unwrap(), "1").is_err_and(|error| error.is_transient()));
}
