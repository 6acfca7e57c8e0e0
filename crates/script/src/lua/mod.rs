//! Lua, for health checks and actions that were written for Argo CD's interpreter, gopher-lua.
//!
//! `environment.lua` and `escapes` make Lua 5.2 behave like it, and `values` converts to and from JSON.

mod escapes;
mod values;

use std::collections::BTreeMap;

use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, LuaOptions, MultiValue, StdLib};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Pool};
use values::Converter;

/// Lua allocates through C, so this limit gives a clearer message than the worker's own.
const MEMORY_BYTES: usize = 96 << 20;
const MAX_ERROR_CHARS: usize = 1000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request {
    /// The global `obj`, in JSON.
    pub object: String,
    /// The global `actionParams`.
    pub parameters: BTreeMap<String, String>,
    /// Adds `string`, `math`, `coroutine` and `os`. Nothing adds files, processes or the network.
    pub open_libraries: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// What the script returned, or its error with the line.
    pub outcome: Result<Value, String>,
    /// If so, the same request may have another outcome later.
    pub read_the_clock: bool,
}

impl Pool {
    pub async fn lua(&self, script: &str, request: Request) -> Result<Answer, Error> {
        self.run(crate::Request::Lua(request), script).await
    }
}

/// The [`Answer`], in JSON. Each run has a state of its own, which is closed before the answer is sent, so that
/// finalizers count against the script that set them.
pub(crate) fn evaluate(request: &Request, script: &[u8]) -> Result<String, String> {
    let answer = answer(request, script).map_err(|error| explain(&error))?;
    serde_json::to_string(&answer).map_err(|error| error.to_string())
}

fn answer(request: &Request, script: &[u8]) -> mlua::Result<Answer> {
    let libraries = StdLib::TABLE | StdLib::STRING | StdLib::MATH | StdLib::COROUTINE | StdLib::OS;
    let lua = Lua::new_with(libraries, LuaOptions::default())?;
    let (protected_call, read_the_clock): (Function, Function) =
        lua.load(include_str!("environment.lua")).set_name("=library").call(request.open_libraries)?;
    let converter = Converter::new(&lua)?;
    let object = serde_json::from_str(&request.object).map_err(mlua::Error::runtime)?;
    lua.globals().set("obj", converter.to_lua(&object)?)?;
    lua.globals().set("actionParams", request.parameters.clone())?;
    lua.set_memory_limit(MEMORY_BYTES)?;
    let run = || {
        let chunk = lua.load(escapes::as_lua_52(script)).set_name("=<string>").set_mode(ChunkMode::Text);
        let (succeeded, mut returned): (bool, MultiValue) = protected_call.call(chunk.into_function()?)?;
        // Of several values, Argo CD takes the last.
        let last = returned.pop_back().unwrap_or(mlua::Nil);
        if succeeded { converter.to_json(&last, 0) } else { Err(mlua::Error::runtime(last.to_string()?)) }
    };
    let outcome = run().map_err(|error| explain(&error));
    lua.set_memory_limit(0)?;
    Ok(Answer { outcome, read_the_clock: read_the_clock.call(())? })
}

fn explain(error: &mlua::Error) -> String {
    let message = match error {
        mlua::Error::RuntimeError(message)
        | mlua::Error::MemoryError(message)
        | mlua::Error::SyntaxError { message, .. } => message.clone(),
        other => other.to_string(),
    };
    if message == "not enough memory" {
        return format!("it needs more than {} MiB of memory", MEMORY_BYTES >> 20);
    }
    let is_closed = ["string", "math", "os"].iter().any(|name| message.contains(&format!("global '{name}' (a nil")))
        || (message.contains("attempt to index") && message.contains("a string value"));
    let message = message.strip_prefix("<string>:").map_or(message.clone(), |rest| format!("line {rest}"));
    let message: String = message.chars().take(MAX_ERROR_CHARS).collect();
    if is_closed { format!("{message}; the string, math and os libraries need useOpenLibs") } else { message }
}
