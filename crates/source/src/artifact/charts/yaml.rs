//! Reads an index from the YAML parser's events, so that only what is kept is ever in memory.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::BufRead;
use std::iter;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, Span};

use super::index::{Index, Release};

/// How much text the parser may take in for one event.
const MAX_STEP_BYTES: usize = 16 << 20;
const MAX_KEPT_BYTES: usize = 256 << 20;

pub(super) fn read(text: impl BufRead) -> Result<Index, String> {
    let (step, flaw) = (Cell::new(0), Cell::new(None));
    let mut bytes = text.bytes();
    let mut next_byte = || {
        step.set(step.get() + 1);
        if step.get() > MAX_STEP_BYTES {
            flaw.set(Some("it holds a value of more than 16 MiB"));
            return None;
        }
        bytes.next()?.map_err(|_| flaw.set(Some("its compressed data is damaged"))).ok()
    };
    let characters = iter::from_fn(|| decode(&mut next_byte));
    let options = granit_parser::options! { emit_comments: false };
    let events = Parser::new_from_iter_with_options(characters, options).inspect(|_| step.set(0));
    let index = Reader { events, anchors: HashMap::new(), kept: 0 }.index();
    flaw.get().map_or(index, |flaw| Err(flaw.to_owned()))
}

/// One character of UTF-8. A stray byte in some chart's description must not cost the whole index.
fn decode(next_byte: &mut impl FnMut() -> Option<u8>) -> Option<char> {
    let first = next_byte()?;
    let length = first.leading_ones() as usize;
    if length == 0 {
        return Some(char::from(first));
    }
    let mut sequence = [first; 4];
    let Some(sequence) = sequence.get_mut(..length) else { return Some(char::REPLACEMENT_CHARACTER) };
    for byte in sequence.iter_mut().skip(1) {
        *byte = next_byte()?;
        if byte.is_ascii() {
            return Some(char::from(*byte));
        }
    }
    Some(str::from_utf8(sequence).ok().and_then(|text| text.chars().next()).unwrap_or(char::REPLACEMENT_CHARACTER))
}

/// The beginning of a node, or the end of its parent.
enum Node {
    Text(String),
    /// Null, or an alias of a list or a mapping.
    Nothing,
    List,
    Mapping,
    End,
}

struct Reader<E> {
    events: E,
    /// Those of scalars.
    anchors: HashMap<usize, String>,
    kept: usize,
}

impl<'a, E: Iterator<Item = Result<(Event<'a>, Span), ScanError>>> Reader<E> {
    fn index(mut self) -> Result<Index, String> {
        let mut index = None;
        let root = self.next()?;
        self.fields(root, |reader, key, value| match key {
            "entries" => {
                let Index(charts) = index.get_or_insert_default();
                reader.fields(value, |reader, name, releases| {
                    reader.keep(name.len())?;
                    charts.insert(name.into(), reader.releases(releases)?);
                    Ok(())
                })
            }
            _ => reader.skip(&value),
        })?;
        index.ok_or_else(|| "it has no `entries`; check that the URL is that of a chart repository".to_owned())
    }

    fn releases(&mut self, list: Node) -> Result<Box<[Release]>, String> {
        let mut releases = Vec::new();
        self.items(list, |reader, item| {
            let mut release = Release::default();
            reader.fields(item, |reader, key, value| {
                match key {
                    "version" => release.version = reader.text(value)?.unwrap_or_default(),
                    "digest" => release.digest = reader.text(value)?,
                    "urls" => reader.items(value, |reader, url| {
                        release.url = release.url.take().or(reader.text(url)?);
                        Ok(())
                    })?,
                    _ => reader.skip(&value)?,
                }
                Ok(())
            })?;
            releases.extend(Some(release).filter(|release| !release.version.is_empty()));
            Ok(())
        })?;
        Ok(releases.into())
    }

    /// Visits the fields, if the node is a mapping. The visitor reads or skips each value.
    fn fields(
        &mut self,
        node: Node,
        mut visit: impl FnMut(&mut Self, &str, Node) -> Result<(), String>,
    ) -> Result<(), String> {
        if !matches!(node, Node::Mapping) {
            return self.skip(&node);
        }
        loop {
            let key = self.next()?;
            self.skip(&key)?;
            if matches!(key, Node::End) {
                return Ok(());
            }
            let value = self.next()?;
            match key {
                Node::Text(key) => visit(self, &key, value)?,
                _ => self.skip(&value)?,
            }
        }
    }

    fn items(
        &mut self,
        node: Node,
        mut visit: impl FnMut(&mut Self, Node) -> Result<(), String>,
    ) -> Result<(), String> {
        if !matches!(node, Node::List) {
            return self.skip(&node);
        }
        loop {
            match self.next()? {
                Node::End => return Ok(()),
                item => visit(self, item)?,
            }
        }
    }

    fn text(&mut self, node: Node) -> Result<Option<Box<str>>, String> {
        match node {
            Node::Text(text) => self.keep(text.len()).map(|()| Some(text.as_str().into())),
            other => self.skip(&other).map(|()| None),
        }
    }

    fn skip(&mut self, node: &Node) -> Result<(), String> {
        let mut depth = usize::from(matches!(node, Node::List | Node::Mapping));
        while depth > 0 {
            match self.next()? {
                Node::List | Node::Mapping => depth += 1,
                Node::End => depth -= 1,
                Node::Text(_) | Node::Nothing => {}
            }
        }
        Ok(())
    }

    fn keep(&mut self, bytes: usize) -> Result<(), String> {
        self.kept += bytes + size_of::<Release>();
        if self.kept > MAX_KEPT_BYTES { Err("it lists too many charts and versions".to_owned()) } else { Ok(()) }
    }

    fn next(&mut self) -> Result<Node, String> {
        loop {
            let Some(event) = self.events.next() else { return Ok(Node::End) };
            let (event, _) = event.map_err(|error| format!("it is not YAML, at line {}", error.marker().line()))?;
            return Ok(match event {
                Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. }
                    if matches!(&*value, "" | "~" | "null") =>
                {
                    Node::Nothing
                }
                Event::Scalar { value, anchor_id, .. } => {
                    if anchor_id != 0 {
                        self.keep(value.len())?;
                        self.anchors.insert(anchor_id, value.to_string());
                    }
                    Node::Text(value.into_owned())
                }
                Event::Alias { anchor_id, .. } => {
                    // Counted, so that aliases cannot multiply the work without bound.
                    let text = self.anchors.get(&anchor_id).cloned();
                    self.keep(text.as_ref().map_or(0, String::len))?;
                    text.map_or(Node::Nothing, Node::Text)
                }
                Event::SequenceStart { .. } => Node::List,
                Event::MappingStart { .. } => Node::Mapping,
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => Node::End,
                _ => continue,
            });
        }
    }
}
