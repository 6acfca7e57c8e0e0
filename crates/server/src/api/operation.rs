//! One operation of the API: its name, its route, its permission rule and its handler.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt, stream};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::limits::Share;
use super::{Call, Code, Error, Input, Result, session};
use crate::auth::{Caller, Login, Resource};

/// How soon a silent stream notices that its token no longer holds.
const RECHECK: Duration = Duration::from_secs(2);

/// Who may call an operation. There is no way to declare one without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Anyone, with or without a login.
    Public,
    /// Any caller with a login. The handler touches only what is the caller's own.
    LoggedIn,
    /// The handler asks the policy for this action, on the object or on each item.
    Policy(Resource, &'static str),
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Empty {}

/// A stream that is pulled by its reader, so a slow reader holds nothing but its place.
pub type Items<T> = BoxStream<'static, Result<T>>;

/// As JSON.
pub enum Reply {
    One(Vec<u8>),
    Stream(Items<Vec<u8>>),
}

type Handler = Arc<dyn Fn(Call, Input) -> BoxFuture<'static, Result<Reply>> + Send + Sync>;

#[derive(Clone)]
pub struct Operation {
    /// As in Argo CD's swagger document, such as `ApplicationService_List`.
    pub id: &'static str,
    /// The method and the path, such as `GET /api/v1/applications/{name}`. A parameter names a field of the request.
    pub route: &'static str,
    /// The field of the request that the body is. None where the body is the request.
    pub body_field: Option<&'static str>,
    /// Whether the last parameter of the route may be empty or have slashes.
    pub has_open_end: bool,
    /// Whether the request is all in the URL, though the method may have a body.
    pub(crate) ignores_body: bool,
    pub rule: Rule,
    pub(crate) is_stream: bool,
    pub(super) request: fn(&mut SchemaGenerator) -> Schema,
    handler: Handler,
}

fn encode(reply: &impl Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(reply).map_err(|error| Code::Internal.error(format!("cannot encode the reply: {error}")))
}

impl Operation {
    pub fn new<Q, R, F>(id: &'static str, route: &'static str, rule: Rule, handler: fn(Call, Q) -> F) -> Self
    where
        Q: DeserializeOwned + JsonSchema + Send + 'static,
        R: Serialize + 'static,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        let handler: Handler = Arc::new(move |call, input: Input| {
            async move { Ok(Reply::One(encode(&handler(call, input.read()?).await?)?)) }.boxed()
        });
        Self {
            id,
            route,
            body_field: None,
            has_open_end: false,
            ignores_body: false,
            rule,
            is_stream: false,
            request: Q::json_schema,
            handler,
        }
    }

    pub fn streaming<Q, R, F>(id: &'static str, route: &'static str, rule: Rule, handler: fn(Call, Q) -> F) -> Self
    where
        Q: DeserializeOwned + JsonSchema + Send + 'static,
        R: Serialize + 'static,
        F: Future<Output = Result<Items<R>>> + Send + 'static,
    {
        let handler: Handler = Arc::new(move |call, input: Input| {
            async move { Ok(Reply::Stream(handler(call, input.read()?).await?.map(|item| encode(&item?)).boxed())) }
                .boxed()
        });
        Self {
            id,
            route,
            body_field: None,
            has_open_end: false,
            ignores_body: false,
            rule,
            is_stream: true,
            request: Q::json_schema,
            handler,
        }
    }

    #[must_use]
    pub fn with_body(self, field: &'static str) -> Self {
        Self { body_field: Some(field), ..self }
    }

    #[must_use]
    pub fn without_body(self) -> Self {
        Self { ignores_body: true, ..self }
    }

    #[must_use]
    pub fn with_open_end(self) -> Self {
        Self { has_open_end: true, ..self }
    }

    pub fn is_a_read(&self) -> bool {
        self.route.starts_with("GET ")
    }

    /// Who a caller is whose login has been refused.
    pub(crate) fn stranger(&self, refusal: Error) -> Result<Caller> {
        if self.rule == Rule::Public { Ok(Caller::default()) } else { Err(refusal) }
    }

    /// A caller that hangs up must not leave a change half made, or made and not recorded.
    pub(crate) async fn run_to_its_end(&'static self, call: Call, input: Input) -> Result<Reply> {
        let run = self.run(call, input);
        if self.is_a_read() || self.id == session::CREATE {
            return run.await;
        }
        tokio::spawn(run).await.map_err(|_| Code::Internal.error("the call was cut short"))?
    }

    pub async fn run(&self, call: Call, input: Input) -> Result<Reply> {
        let began = Instant::now();
        let reply = self.answer(call, input).await;
        crate::metrics::calls::count(self, reply.as_ref().err(), began);
        reply
    }

    /// A handler that forgets to ask the policy gives no reply.
    async fn answer(&self, call: Call, input: Input) -> Result<Reply> {
        if self.rule != Rule::Public && call.caller.login == Login::Nobody {
            return Err(Code::Unauthenticated.error("no session information"));
        }
        let reply = (self.handler)(call.clone(), input).await?;
        if matches!(self.rule, Rule::Policy(..)) && !call.has_asked.load(Ordering::Relaxed) {
            return Err(Code::Internal.error(format!("{} did not check the caller's permissions", self.id)));
        }
        Ok(match reply {
            Reply::Stream(items) => {
                let open = call.api.limits.open_stream(&call.caller.username)?;
                Reply::Stream(while_logged_in(items, call, open))
            }
            one => one,
        })
    }
}

fn while_logged_in(items: Items<Vec<u8>>, call: Call, open: Share) -> Items<Vec<u8>> {
    stream::unfold(Some((items, call, open)), |state| async move {
        let (mut items, call, open) = state?;
        loop {
            let next = tokio::time::timeout(RECHECK, items.next()).await;
            match (call.api.auth.check(&call.caller), next) {
                (Err(error), _) => return Some((Err(error), None)),
                (Ok(()), Ok(item)) => return Some((item?, Some((items, call, open)))),
                (Ok(()), Err(_)) => {}
            }
        }
    })
    .boxed()
}
