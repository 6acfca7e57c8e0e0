//! Walks the tree of a template and writes its output.

mod expression;

pub use expression::apply;

use crate::budget::Buffer;
use crate::error::{Located, Outcome};
use crate::functions::Context;
use crate::syntax::{Node, Pipeline, Tree};
use crate::value::Value;
use crate::{format, unicode};

/// How deep blocks, parentheses and calls of templates may nest, together. An unoptimised build then uses less than
/// half of a stack of 2 MiB.
const MAX_DEPTH: usize = 250;

type Evaluated<T> = Result<T, Located>;

pub fn run(tree: &Tree, context: &Context) -> Evaluated<String> {
    let dot = &context.data.root;
    let mut machine =
        Machine { tree, context, out: context.budget.buffer(), variables: vec![("$", dot.clone())], depth: 0 };
    machine.nodes(&tree.root, dot)?;
    let output = unicode::decode(machine.out.bytes());
    context.budget.check_text(output.len()).map_err(|fault| fault.at(0))?;
    Ok(output.into_owned())
}

#[derive(PartialEq)]
enum Flow {
    Onward,
    Break,
    Continue,
}

struct Machine<'a> {
    tree: &'a Tree,
    context: &'a Context<'a>,
    out: Buffer<'a>,
    /// The innermost is last.
    variables: Vec<(&'a str, Value)>,
    depth: usize,
}

impl<'a> Machine<'a> {
    fn step(&self, at: usize) -> Evaluated<()> {
        self.context.budget.step(1).map_err(|fault| fault.at(at))
    }

    fn nested<T>(&mut self, at: usize, run: impl FnOnce(&mut Self) -> Evaluated<T>) -> Evaluated<T> {
        if self.depth == MAX_DEPTH {
            return Err(fault!(Limit: "templates call each other too deeply; end the recursion sooner").at(at));
        }
        self.step(at)?;
        self.depth += 1;
        let result = run(self);
        self.depth -= 1;
        result
    }

    /// Variables that `run` declares end with it.
    fn scoped(&mut self, run: impl FnOnce(&mut Self) -> Evaluated<Flow>) -> Evaluated<Flow> {
        let outer = self.variables.len();
        let flow = run(self);
        self.variables.truncate(outer);
        flow
    }

    fn variable(&mut self, name: &str) -> Outcome<&mut Value> {
        self.context.budget.scan(self.variables.len().saturating_mul(name.len()))?;
        let found = self.variables.iter_mut().rev().find(|(known, _)| *known == name);
        found.map(|(_, value)| value).ok_or_else(|| fault!("undefined variable {name:?}; declare it with :="))
    }

    fn nodes(&mut self, nodes: &'a [Node], dot: &Value) -> Evaluated<Flow> {
        for node in nodes {
            let flow = self.node(node, dot)?;
            if flow != Flow::Onward {
                return Ok(flow);
            }
        }
        Ok(Flow::Onward)
    }

    fn node(&mut self, node: &'a Node, dot: &Value) -> Evaluated<Flow> {
        match node {
            Node::Text { at, text } => self.out.push(&**text).map(|()| Flow::Onward).map_err(|fault| fault.at(*at)),
            Node::Action(pipeline) => self.action(pipeline, dot).map(|()| Flow::Onward),
            Node::Choice { moves_dot, branches, otherwise } => {
                self.scoped(|machine| machine.choice(*moves_dot, branches, otherwise, dot))
            }
            Node::Range { over, body, otherwise } => self.scoped(|machine| machine.range(over, body, otherwise, dot)),
            Node::Template { at, name, data } => self.template(*at, name, data.as_ref(), dot),
            Node::Break => Ok(Flow::Break),
            Node::Continue => Ok(Flow::Continue),
        }
    }

    fn block(&mut self, at: usize, nodes: &'a [Node], dot: &Value) -> Evaluated<Flow> {
        self.nested(at, |machine| machine.nodes(nodes, dot))
    }

    fn action(&mut self, pipeline: &'a Pipeline, dot: &Value) -> Evaluated<()> {
        let written = match self.pipeline(pipeline, dot)? {
            _ if !pipeline.variables.is_empty() => Ok(()),
            Value::Missing => self.out.push(format::NO_VALUE),
            value => format::print(&mut self.out, &value),
        };
        written.map_err(|fault| fault.at(pipeline.at))
    }

    fn choice(
        &mut self,
        moves_dot: bool,
        branches: &'a [(Pipeline, Vec<Node>)],
        otherwise: &'a [Node],
        dot: &Value,
    ) -> Evaluated<Flow> {
        for (condition, body) in branches {
            let value = self.pipeline(condition, dot)?;
            if value.is_true() {
                return self.block(condition.at, body, if moves_dot { &value } else { dot });
            }
        }
        self.block(branches.first().map_or(0, |(condition, _)| condition.at), otherwise, dot)
    }

    fn range(&mut self, over: &'a Pipeline, body: &'a [Node], otherwise: &'a [Node], dot: &Value) -> Evaluated<Flow> {
        let value = self.pipeline(over, dot)?;
        let mut turns = self.turns(&value, over.variables.len()).map_err(|fault| fault.at(over.at))?.peekable();
        if turns.peek().is_none() {
            // In Go a `break` here ends only this `range`, though it belongs to the one around it.
            let flow = self.block(over.at, otherwise, dot)?;
            return Ok(if flow == Flow::Break { Flow::Onward } else { flow });
        }
        for (key, item) in turns {
            for (name, value) in over.variables.iter().rev().zip([item.clone(), key]) {
                *self.variable(name).map_err(|fault| fault.at(over.at))? = value;
            }
            if self.scoped(|machine| machine.block(over.at, body, &item))? == Flow::Break {
                break;
            }
        }
        Ok(Flow::Onward)
    }

    fn turns<'v>(&self, value: &'v Value, variables: usize) -> Outcome<Box<dyn Iterator<Item = (Value, Value)> + 'v>> {
        Ok(match value {
            Value::Missing => Box::new(std::iter::empty()),
            Value::List(list) => Box::new((0..).map(Value::int).zip(list.items.iter().cloned())),
            Value::Map(map) => {
                Box::new(map.snapshot(&self.context.budget)?.into_iter().map(|(key, item)| (Value::Text(key), item)))
            }
            Value::Int(..) if variables > 1 => return Err(fault!("range over a number takes only one variable")),
            Value::Int(count, of_type) => {
                Box::new((0..*count).map(|turn| (Value::Missing, Value::Int(turn, *of_type))))
            }
            other => return Err(fault!("range can't iterate over a {}", other.type_name())),
        })
    }

    fn template(&mut self, at: usize, name: &[u8], data: Option<&'a Pipeline>, dot: &Value) -> Evaluated<Flow> {
        self.context.budget.scan(name.len()).map_err(|fault| fault.at(at))?;
        let body = self.tree.definitions.get(name);
        let body = body.ok_or_else(|| fault!("template {:?} not defined", unicode::decode(name)).at(at))?;
        let dot = data.map_or(Ok(Value::Missing), |data| self.pipeline(data, dot))?;
        let outer = std::mem::replace(&mut self.variables, vec![("$", dot.clone())]);
        let flow = self.block(at, body, &dot);
        self.variables = outer;
        flow
    }
}
