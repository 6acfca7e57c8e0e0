//! From the parser's events to a value.
//!
//! An alias shares the node that it names and is charged for its full size, so a document is known to be within
//! the limits before any of it is copied.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle, Span, StrInput, Tag};
use serde_json::Value;

use super::scalar::Scalar;
use super::{Error, ErrorKind, MAX_ALIAS_BYTES, MAX_ALIAS_NODES, MAX_DEPTH, repair};

const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

pub(super) enum Failure {
    Refused(Error),
    /// The document may be readable as `text`.
    Repairable {
        error: Error,
        text: String,
    },
}

/// How much a node holds with its aliases expanded.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    nodes: usize,
    bytes: usize,
}

impl Size {
    fn plus(self, other: Self) -> Self {
        Self { nodes: self.nodes + other.nodes, bytes: self.bytes + other.bytes }
    }
}

/// Parses one document. Returns its value, and `aliased` with what its aliases stand for added.
pub(super) fn parse(text: &str, aliased: Size) -> Result<(Value, Size), Failure> {
    let options = granit_parser::options! { emit_comments: false, block_scalar_indent_at_least_one: true };
    let parser = Parser::new_from_str_with_options(text, options);
    let mut builder = Builder { text, parser, anchors: HashMap::new(), aliased, span: Span::default() };
    let mut root = None;
    loop {
        match builder.next_event()? {
            Event::StreamEnd { .. } => break,
            event if !event.is_node() => {}
            event if root.is_none() => root = Some(builder.node(event, 0)?),
            _ => return Err(builder.syntax("text follows the end of the document; put `---` before it")),
        }
    }
    Ok((root.map_or(Value::Null, |root| root.to_value()), builder.aliased))
}

type Entries<'a> = BTreeMap<Rc<Cow<'a, str>>, Rc<Node<'a>>>;

struct Node<'a> {
    shape: Shape<'a>,
    size: Size,
    /// The levels of mappings and lists, this one included.
    height: usize,
}

enum Shape<'a> {
    Scalar(Scalar<'a>),
    List(Vec<Rc<Node<'a>>>),
    Mapping(Entries<'a>),
}

impl<'a> Node<'a> {
    fn new(shape: Shape<'a>) -> Self {
        let (mut size, mut height) = (Size { nodes: 1, bytes: 0 }, 0);
        let mut add = |key_bytes, child: &Node<'_>| {
            size = size.plus(child.size).plus(Size { nodes: 0, bytes: key_bytes });
            height = height.max(child.height);
        };
        match &shape {
            Shape::Scalar(Scalar::Text(text)) => size.bytes = text.len(),
            Shape::Scalar(_) => {}
            Shape::List(items) => items.iter().for_each(|item| add(0, item)),
            Shape::Mapping(entries) => entries.iter().for_each(|(key, value)| add(key.len(), value)),
        }
        let height = height + usize::from(!matches!(shape, Shape::Scalar(_)));
        Self { shape, size, height }
    }

    fn to_value(&self) -> Value {
        match &self.shape {
            Shape::Scalar(scalar) => scalar.to_value(),
            Shape::List(items) => items.iter().map(|item| item.to_value()).collect(),
            Shape::Mapping(entries) => entries.iter().map(|(key, value)| (key.to_string(), value.to_value())).collect(),
        }
    }
}

struct Builder<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Rc<Node<'a>>>,
    aliased: Size,
    /// Of the latest event.
    span: Span,
}

impl<'a> Builder<'a> {
    fn next_event(&mut self) -> Result<Event<'a>, Failure> {
        let next = self.parser.next_event().ok_or_else(|| self.syntax("the document ends too early"))?;
        let (event, span) = next.map_err(|error| match repair::repair(self.text, &error) {
            Some(text) => Failure::Repairable { error: Error::from_parser(self.text, &error), text },
            None => Failure::Refused(Error::from_parser(self.text, &error)),
        })?;
        self.span = span;
        Ok(event)
    }

    fn line(&self) -> usize {
        self.span.start.line().max(1)
    }

    fn refuse(&self, kind: ErrorKind) -> Failure {
        Failure::Refused(kind.at(self.line()))
    }

    fn syntax(&self, message: &str) -> Failure {
        self.refuse(ErrorKind::syntax(message))
    }

    /// The node that starts with `event`, inside `depth` mappings and lists.
    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Rc<Node<'a>>, Failure> {
        let anchor = event.anchor_id();
        let shape = match event {
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id),
            Event::Scalar { value, style, tag, .. } => {
                Shape::Scalar(resolve(value, style, tag.as_deref()).map_err(|kind| self.refuse(kind))?)
            }
            _ if depth >= MAX_DEPTH => return Err(self.refuse(ErrorKind::TooDeep)),
            Event::SequenceStart { .. } => Shape::List(self.items(depth + 1)?),
            Event::MappingStart { .. } => Shape::Mapping(self.entries(depth + 1)?),
            _ => return Err(self.syntax("a value is missing")),
        };
        let node = Rc::new(Node::new(shape));
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, Rc::clone(&node));
        }
        Ok(node)
    }

    /// A node that is not a key, and so has to be something that JSON can hold.
    fn value(&mut self, event: Event<'a>, depth: usize) -> Result<Rc<Node<'a>>, Failure> {
        let node = self.node(event, depth)?;
        match node.shape {
            Shape::Scalar(Scalar::Float(float)) if !float.is_finite() => {
                Err(self.syntax("a number is infinite or not a number, which JSON cannot hold; put it in quotes"))
            }
            _ if depth + node.height > MAX_DEPTH => Err(self.refuse(ErrorKind::TooDeep)),
            _ => Ok(node),
        }
    }

    fn alias(&mut self, anchor: usize) -> Result<Rc<Node<'a>>, Failure> {
        let node = self.anchors.get(&anchor).cloned();
        let node = node.ok_or_else(|| self.syntax("an alias is inside the value that it names; move it out"))?;
        self.aliased = self.aliased.plus(node.size);
        if self.aliased.nodes > MAX_ALIAS_NODES || self.aliased.bytes > MAX_ALIAS_BYTES {
            return Err(self.refuse(ErrorKind::TooManyAliases));
        }
        Ok(node)
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Rc<Node<'a>>>, Failure> {
        let mut items = Vec::new();
        loop {
            match self.next_event()? {
                Event::SequenceEnd { .. } => return Ok(items),
                event => items.push(self.value(event, depth)?),
            }
        }
    }

    /// Whatever comes later wins: a repeated key, and a merge key too.
    fn entries(&mut self, depth: usize) -> Result<Entries<'a>, Failure> {
        let mut entries = Entries::new();
        loop {
            match self.next_event()? {
                Event::MappingEnd { .. } => return Ok(entries),
                event if is_merge_key(&event) => self.merge_into(&mut entries, depth)?,
                event => {
                    let key = self.key(event, depth)?;
                    let event = self.next_event()?;
                    entries.insert(Rc::new(key), self.value(event, depth)?);
                }
            }
        }
    }

    fn key(&mut self, event: Event<'a>, depth: usize) -> Result<Cow<'a, str>, Failure> {
        if let Some((_, ScalarStyle::Plain { .. })) = event.scalar()
            && let Some(text) = self.span.byte_range().and_then(|key| repair::quote_false_key(self.text, key))
        {
            let error = ErrorKind::syntax("a value in brackets ends in `:`; put it in quotes").at(self.line());
            return Err(Failure::Repairable { error, text });
        }
        match &self.node(event, depth)?.shape {
            Shape::Scalar(scalar) => scalar.to_key().map_err(|kind| self.refuse(kind)),
            _ => Err(self.syntax("a key is a mapping or a list; if this is `{{ … }}`, put it in quotes")),
        }
    }

    /// Of several mappings, the first wins.
    fn merge_into(&mut self, entries: &mut Entries<'a>, depth: usize) -> Result<(), Failure> {
        let event = self.next_event()?;
        let node = self.node(event, depth)?;
        let sources = match &node.shape {
            Shape::List(items) => items.as_slice(),
            _ => std::slice::from_ref(&node),
        };
        for source in sources.iter().rev() {
            let Shape::Mapping(merged) = &source.shape else {
                return Err(self.syntax("`<<` takes a mapping or a list of mappings"));
            };
            if depth - 1 + source.height > MAX_DEPTH {
                return Err(self.refuse(ErrorKind::TooDeep));
            }
            entries.extend(merged.iter().map(|(key, value)| (Rc::clone(key), Rc::clone(value))));
        }
        Ok(())
    }
}

fn resolve<'a>(text: Cow<'a, str>, style: ScalarStyle, tag: Option<&Tag>) -> Result<Scalar<'a>, ErrorKind> {
    match tag {
        Some(tag) => Scalar::tagged(&tag.suffix_in_namespace(STANDARD_TAGS).unwrap_or_default(), text),
        None if matches!(style, ScalarStyle::Plain { .. }) => Ok(Scalar::plain(text)),
        None => Ok(Scalar::Text(text)),
    }
}

fn is_merge_key(event: &Event<'_>) -> bool {
    match (event.scalar(), event.tag()) {
        (Some(("<<", style)), None) => matches!(style, ScalarStyle::Plain { .. }),
        (Some(("<<", _)), Some(tag)) => tag.suffix_in_namespace(STANDARD_TAGS).is_some_and(|name| name == "merge"),
        _ => false,
    }
}
