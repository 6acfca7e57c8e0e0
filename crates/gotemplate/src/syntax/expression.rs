//! Reads pipelines: what is between the delimiters, after any keyword.

use super::lexer::{Kind, Token};
use super::parser::{Parsed, Parser, unexpected};
use super::{Command, Operand, Pipeline, Term, literal};
use crate::error::Outcome;
use crate::functions;

const MAX_VARIABLES: usize = 1000;

impl<'a> Parser<'a> {
    /// Reads up to and including `closer`. Errors call the pipeline `place`.
    pub fn pipeline(&mut self, place: &str, closer: &str) -> Parsed<Pipeline> {
        let mut pipeline = Pipeline { at: self.peek().at, variables: Vec::new(), assigns: false, commands: Vec::new() };
        let mut token = self.declarations(place, &mut pipeline)?;
        while !token.is(closer) {
            let command = self.command(token, place)?;
            if !pipeline.commands.is_empty() && command.head.is_constant() {
                return Err(fault!(Syntax: "non executable command in pipeline; a function must follow |").at(token.at));
            }
            pipeline.commands.push(command);
            self.skip("|");
            token = self.next();
        }
        if pipeline.commands.is_empty() {
            return Err(fault!(Syntax: "missing value for {place}").at(token.at));
        }
        Ok(pipeline)
    }

    /// Reads any `$a :=` or `$a, $b :=`, and returns the token after it.
    fn declarations(&mut self, place: &str, pipeline: &mut Pipeline) -> Parsed<Token<'a>> {
        loop {
            let (token, sign) = (self.next(), self.peek());
            if token.kind != Kind::Variable || !(sign.is(":=") || sign.is("=") || sign.is(",")) {
                let is_unfinished = !pipeline.variables.is_empty() && token.kind != Kind::Variable;
                return if is_unfinished { Err(unexpected(token, "the variables of range")) } else { Ok(token) };
            }
            self.next();
            if !self.variables.contains(&token.text) {
                self.variables.push(token.text);
            }
            if self.variables.len() > MAX_VARIABLES {
                return Err(fault!(Limit: "more than {MAX_VARIABLES} variables are in scope; use a dict").at(token.at));
            }
            pipeline.variables.push(token.text.into());
            pipeline.assigns = sign.is("=");
            if !sign.is(",") {
                return Ok(self.next());
            }
            if place != "range" || pipeline.variables.len() > 1 {
                return Err(fault!(Syntax: "too many declarations in {place}").at(sign.at));
            }
        }
    }

    fn command(&mut self, first: Token<'a>, place: &str) -> Parsed<Command> {
        let mut command = Command { head: self.operand(first, place)?, arguments: Vec::new() };
        while !["|", ")", "}}"].iter().any(|sign| self.peek().is(sign)) {
            let token = self.next();
            if !token.follows_space {
                return Err(unexpected(token, "operand"));
            }
            command.arguments.push(self.operand(token, place)?);
        }
        Ok(command)
    }

    fn operand(&mut self, token: Token<'a>, place: &str) -> Parsed<Operand> {
        let term = if token.is("(") {
            Term::Parenthesized(self.nested(token.at, |parser| parser.pipeline("parentheses", ")"))?.into())
        } else {
            self.term(token).map_err(|fault| fault.at(token.at))?.ok_or_else(|| unexpected(token, place))?
        };
        let field_name = |token: Token| token.text.trim_start_matches('.').into();
        let mut operand = Operand { at: token.at, term, fields: Vec::new() };
        if token.kind == Kind::Field {
            operand.fields.push(field_name(token));
        }
        while self.peek().kind == Kind::Field && !self.peek().follows_space {
            if operand.is_constant() {
                return Err(fault!(Syntax: "unexpected . after term {}", token.text).at(self.peek().at));
            }
            operand.fields.push(field_name(self.next()));
        }
        Ok(operand)
    }

    fn term(&self, Token { kind, text, .. }: Token) -> Outcome<Option<Term>> {
        Ok(Some(match (kind, text) {
            (Kind::Field, _) | (Kind::Sign, ".") => Term::Dot,
            (Kind::Variable, _) if self.variables.contains(&text) => Term::Variable(text.into()),
            (Kind::Variable, _) => return Err(fault!(Syntax: "undefined variable {text:?}; declare it with :=")),
            (Kind::Number, _) => Term::Number(literal::number(text)?),
            (Kind::Character, _) => Term::Number(literal::character(text)?),
            (Kind::Quoted, _) => Term::Text(literal::string(text)?),
            (Kind::Word, "nil") => Term::Nil,
            (Kind::Word, "true" | "false") => Term::Bool(text == "true"),
            (
                Kind::Word,
                "block" | "break" | "continue" | "define" | "else" | "end" | "if" | "range" | "template" | "with",
            )
            | (Kind::Sign | Kind::Text | Kind::End, _) => return Ok(None),
            (Kind::Word, _) => match functions::find(text) {
                Some((name, function)) => Term::Function(name, function),
                None => return Err(fault!(Syntax: "function {text:?} not defined; for a parameter, write .{text}")),
            },
        }))
    }
}
