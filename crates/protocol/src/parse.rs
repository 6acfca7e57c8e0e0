//! Reads the format that `schema/README.md` describes. An error is the line that is wrong.

use std::collections::BTreeMap;

use crate::records::EXPLICIT_ZERO;
use crate::schema::{Binding, Field, Form, Kind, Link, Message, Method, Type};

type Words = Vec<&'static str>;

/// A line that is not indented, with the indented ones under it.
struct Block {
    package: &'static str,
    keyword: &'static str,
    name: &'static str,
    lines: Vec<Words>,
}

impl Block {
    fn qualify(&self, name: &str) -> String {
        if name.contains('.') { name.to_owned() } else { format!("{}.{name}", self.package) }
    }
}

fn blocks(files: &[&'static str]) -> Result<Vec<Block>, String> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut package = "";
    for line in files.iter().copied().flat_map(str::lines).filter(|line| !line.starts_with('#')) {
        let words: Words = line.split_whitespace().collect();
        match *words.as_slice() {
            [] => {}
            _ if line.starts_with(' ') => blocks.last_mut().ok_or(line)?.lines.push(words),
            ["package", name] => package = name,
            [keyword @ ("message" | "resource" | "method"), name] => {
                blocks.push(Block { package, keyword, name, lines: Vec::new() });
            }
            _ => return Err(line.to_owned()),
        }
    }
    Ok(blocks)
}

pub(crate) fn messages(files: &[&'static str]) -> Result<Vec<Message>, String> {
    let mut blocks = blocks(files)?;
    blocks.retain(|block| block.keyword != "method");
    let links: BTreeMap<_, _> =
        blocks.iter().enumerate().map(|(place, block)| (block.qualify(block.name), Link(place))).collect();
    let message = |block: &Block| -> Result<Message, String> {
        let link = |name: &str| links.get(&block.qualify(name)).copied();
        let fields = block.lines.iter().map(|words| field(words, link).ok_or_else(|| words.join(" ")));
        Ok(Message {
            name: block.qualify(block.name),
            kind: (block.keyword == "resource").then_some(block.name),
            fields: fields.collect::<Result<_, _>>()?,
        })
    };
    blocks.iter().map(message).collect()
}

fn field(words: &[&'static str], link: impl Fn(&str) -> Option<Link>) -> Option<Field> {
    let ([number, name, kind], marks) = words.split_first_chunk::<3>().map(|(first, marks)| (*first, marks))?;
    let between = |open: char, close: char| kind.strip_prefix(open)?.strip_suffix(close);
    let (form, kind) = match (between('[', ']'), between('{', '}'), marks) {
        (Some(item), _, []) => (Form::List, item),
        (_, Some(item), []) => (Form::Map, item),
        (_, _, []) => (Form::Plain, kind),
        (_, _, ["always"]) => (Form::Always, kind),
        (_, _, ["optional"]) => (Form::Optional, kind),
        (_, _, ["required"]) => (Form::Required, kind),
        (_, _, ["inline"]) => (Form::Inline, kind),
        (_, _, ["wrapper"]) => (Form::Wrapper, kind),
        _ => return None,
    };
    let kind = match kind {
        "string" => Kind::String,
        "bool" => Kind::Bool,
        "int32" => Kind::Int32,
        "int64" => Kind::Int64,
        "bytes" => Kind::Bytes,
        "time" => Kind::Time,
        "microtime" => Kind::MicroTime,
        "int-or-string" => Kind::IntOrString,
        "json" => Kind::Json,
        other => match other.strip_prefix("yaml:") {
            Some(message) => Kind::Yaml(link(message)?),
            None => Kind::Message(link(other)?),
        },
    };
    let number = number.parse::<u32>().ok().filter(|number| (1..EXPLICIT_ZERO).contains(number))?;
    Some(Field { number, name: if name == "-" { "" } else { name }, kind, form })
}

pub(crate) fn methods(files: &[&'static str]) -> Result<Vec<Method>, String> {
    let blocks = blocks(files)?;
    let methods = blocks.iter().filter(|block| block.keyword == "method");
    methods.map(|block| method(block).ok_or_else(|| block.name.to_owned())).collect()
}

fn method(block: &Block) -> Option<Method> {
    let side = |line: usize, verb: &str| match *block.lines.get(line)?.as_slice() {
        [word, name] if word == verb => Some((Type::named(&block.qualify(name))?, false)),
        [word, "stream", name] if word == verb => Some((Type::named(&block.qualify(name))?, true)),
        _ => None,
    };
    let ((request, streams_requests), (reply, streams_replies)) = (side(0, "takes")?, side(1, "gives")?);
    let rest = match block.lines.get(2).map(Vec::as_slice) {
        None => None,
        Some(&["rest", verb, path]) => Some(Binding { verb, path, body: None }),
        Some(&["rest", verb, path, body]) => Some(Binding { verb, path, body: Some(body) }),
        Some(_) => return None,
    };
    let (service, name) = block.name.split_once('/')?;
    Some(Method {
        path: format!("/{}", block.name),
        service,
        name,
        request,
        reply,
        streams_requests,
        streams_replies,
        rest,
    })
}
