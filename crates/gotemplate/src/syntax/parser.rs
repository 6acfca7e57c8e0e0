//! Reads the structure of a template: its text, actions, branches, loops and definitions.

use std::collections::HashMap;
use std::iter::Peekable;

use super::lexer::{Kind, Token, tokenize};
use super::{Node, Tree, literal};
use crate::error::Located;
use crate::value::Bytes;

/// More than an object in Kubernetes can hold.
const MAX_TEMPLATE_BYTES: usize = 2 << 20;

/// How deep blocks and parentheses may nest, together.
const MAX_NESTING: usize = 100;

pub(super) type Parsed<T> = Result<T, Located>;

pub fn parse(text: &str) -> Parsed<Tree> {
    if text.len() > MAX_TEMPLATE_BYTES {
        return Err(fault!(Limit: "the template is longer than {MAX_TEMPLATE_BYTES} bytes; split it").at(0));
    }
    let mut parser = Parser {
        tokens: tokenize(text)?.into_iter().peekable(),
        end: Token { kind: Kind::End, text: "", at: text.len(), follows_space: false },
        variables: vec!["$"],
        is_in_range: false,
        nesting: 0,
        definitions: HashMap::new(),
    };
    match parser.nodes()? {
        (root, closer) if closer.kind == Kind::End => Ok(Tree { root, definitions: parser.definitions }),
        (_, closer) => Err(fault!(Syntax: "unexpected {{{{{}}}}}: no block is open", closer.text).at(closer.at)),
    }
}

pub(super) struct Parser<'a> {
    tokens: Peekable<std::vec::IntoIter<Token<'a>>>,
    end: Token<'a>,
    /// Those in scope.
    pub variables: Vec<&'a str>,
    is_in_range: bool,
    nesting: usize,
    definitions: HashMap<Bytes, Vec<Node>>,
}

pub(super) fn unexpected(token: Token, place: &str) -> Located {
    fault!(Syntax: "unexpected {:?} in {place}", token.text).at(token.at)
}

impl<'a> Parser<'a> {
    pub fn peek(&mut self) -> Token<'a> {
        self.tokens.peek().copied().unwrap_or(self.end)
    }

    pub fn next(&mut self) -> Token<'a> {
        self.tokens.next().unwrap_or(self.end)
    }

    pub fn skip(&mut self, text: &str) -> bool {
        self.tokens.next_if(|token| token.is(text)).is_some()
    }

    fn close_action(&mut self, keyword: Token) -> Parsed<()> {
        if self.skip("}}") { Ok(()) } else { Err(unexpected(self.peek(), keyword.text)) }
    }

    pub fn nested<T>(&mut self, at: usize, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return Err(fault!(Limit: "blocks and parentheses nest more than {MAX_NESTING} deep; flatten them").at(at));
        }
        self.nesting += 1;
        let read = read(self);
        self.nesting -= 1;
        read
    }

    /// The nodes up to an `end`, an `else` or the end of the text, and that token.
    fn nodes(&mut self) -> Parsed<(Vec<Node>, Token<'a>)> {
        let mut nodes = Vec::new();
        loop {
            let token = self.next();
            match token.kind {
                Kind::End => return Ok((nodes, token)),
                Kind::Text => nodes.push(Node::Text { at: token.at, text: token.text.into() }),
                _ if self.peek().is("end") || self.peek().is("else") => return Ok((nodes, self.next())),
                _ if self.nesting == 0 && self.peek().is("define") => self.nested(token.at, Self::define)?,
                _ => nodes.push(self.nested(token.at, Self::action)?),
            }
        }
    }

    fn action(&mut self) -> Parsed<Node> {
        let word = self.peek();
        match if word.kind == Kind::Word { word.text } else { "" } {
            "if" | "with" => self.scoped(Self::choice),
            "range" => self.scoped(Self::range),
            "template" | "block" => self.template(),
            "break" => self.jump(Node::Break),
            "continue" => self.jump(Node::Continue),
            _ => self.pipeline("command", "}}").map(Node::Action),
        }
    }

    fn scoped(&mut self, read: fn(&mut Self) -> Parsed<Node>) -> Parsed<Node> {
        let outer = self.variables.len();
        let node = read(self);
        self.variables.truncate(outer);
        node
    }

    fn choice(&mut self) -> Parsed<Node> {
        let (keyword, mut branches) = (self.next(), Vec::new());
        loop {
            let condition = self.pipeline(keyword.text, "}}")?;
            let (body, closer) = self.nodes()?;
            branches.push((condition, body));
            if !(closer.is("else") && self.skip(keyword.text)) {
                let otherwise = self.otherwise(keyword, closer)?;
                return Ok(Node::Choice { moves_dot: keyword.is("with"), branches, otherwise });
            }
        }
    }

    fn range(&mut self) -> Parsed<Node> {
        let keyword = self.next();
        let over = self.pipeline("range", "}}")?;
        let was_in_range = std::mem::replace(&mut self.is_in_range, true);
        let (body, closer) = self.nodes()?;
        self.is_in_range = was_in_range;
        Ok(Node::Range { over, body, otherwise: self.otherwise(keyword, closer)? })
    }

    /// What is left of the block that `keyword` began, after its body ended at `closer`.
    fn otherwise(&mut self, keyword: Token, closer: Token<'a>) -> Parsed<Vec<Node>> {
        let (nodes, closer) = if closer.is("else") {
            self.close_action(closer)?;
            self.nodes()?
        } else {
            (Vec::new(), closer)
        };
        self.end_block(keyword, closer).map(|()| nodes)
    }

    fn end_block(&mut self, keyword: Token, closer: Token) -> Parsed<()> {
        match closer.text {
            "end" => self.close_action(closer),
            "else" => Err(fault!(Syntax: "expected {{{{end}}}}; found {{{{else}}}}").at(closer.at)),
            _ => Err(fault!(Syntax: "unexpected EOF: this {} has no {{{{end}}}}", keyword.text).at(keyword.at)),
        }
    }

    fn jump(&mut self, node: Node) -> Parsed<Node> {
        let keyword = self.next();
        if !self.is_in_range {
            return Err(fault!(Syntax: "{{{{{}}}}} outside {{{{range}}}}", keyword.text).at(keyword.at));
        }
        self.close_action(keyword).map(|()| node)
    }

    fn template_name(&mut self, keyword: Token) -> Parsed<Bytes> {
        match self.next() {
            name if name.kind == Kind::Quoted => literal::string(name.text).map_err(|fault| fault.at(name.at)),
            other => Err(unexpected(other, keyword.text)),
        }
    }

    fn template(&mut self) -> Parsed<Node> {
        let keyword = self.next();
        let name = self.template_name(keyword)?;
        let has_data = keyword.is("block") || !self.skip("}}");
        let data = if has_data { Some(self.pipeline(keyword.text, "}}")?) } else { None };
        if keyword.is("block") {
            self.definition(keyword, name.clone())?;
        }
        Ok(Node::Template { at: keyword.at, name, data })
    }

    fn define(&mut self) -> Parsed<()> {
        let keyword = self.next();
        let name = self.template_name(keyword)?;
        self.close_action(keyword)?;
        self.definition(keyword, name)
    }

    fn definition(&mut self, keyword: Token, name: Bytes) -> Parsed<()> {
        let outer = (std::mem::replace(&mut self.variables, vec!["$"]), std::mem::take(&mut self.is_in_range));
        let (body, closer) = self.nodes()?;
        (self.variables, self.is_in_range) = outer;
        self.end_block(keyword, closer)?;
        let is_blank =
            |nodes: &[Node]| nodes.iter().all(|node| matches!(node, Node::Text { text, .. } if text.trim().is_empty()));
        let known = self.definitions.entry(name).or_default();
        if is_blank(known) {
            *known = body;
        } else if !is_blank(&body) {
            return Err(fault!(Syntax: "multiple definition of this template; rename one").at(keyword.at));
        }
        Ok(())
    }
}
