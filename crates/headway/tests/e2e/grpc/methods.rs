//! Every method that is served, with the requests of the walk over REST.

use std::collections::BTreeSet;

use futures::future::join_all;
use headway_protocol::{Method, decode, encode, methods};
use headway_server::api::{Operation, Rule};
use headway_server::operation_of;
use serde_json::{Value, json};

use super::client::{Grpc, NATIVE, Status, WEB};
use crate::manifests::Edit;
use crate::permissions::{FOR_ANY_LOGIN, HIDDEN, PUBLIC, fill, is_an_empty_list, request};
use crate::world::World;

scenarios![every_method_keeps_to_its_rule_and_its_reply_loses_nothing];

/// What REST says and the protocol has no field for.
const ONLY_IN_REST: [&str; 0] = [];
/// Replies for which the walk's world has nothing to show.
const UNSEEN: [&str; 0] = [];

fn served() -> impl Iterator<Item = (&'static Method, &'static Operation)> {
    methods().iter().filter_map(|method| Some((method, operation_of(method)?)))
}

/// The path, the query and the body of a request for REST, as one message.
fn message(w: &World, operation: &Operation) -> Value {
    let (route, body) = request(w, operation);
    let (path, query) = route.split_once('?').unwrap();
    let parts = operation.route.split('/').zip(path.split('/'));
    let parameters =
        parts.filter_map(|(part, value)| Some(format!("{}={value}&", part.strip_prefix('{')?.strip_suffix('}')?)));
    let parameters = parameters.collect::<String>() + query;
    let body = match operation.body_field {
        Some(field) => json!({field: body}),
        None => body,
    };
    url::form_urlencoded::parse(parameters.as_bytes()).fold(body, |message, (name, value)| {
        let value = value.parse::<i64>().map_or_else(|_| json!(value), Value::from);
        message.with(name.rsplit('.').fold(value, |inner, field| json!({field: inner})))
    })
}

/// Of a stream, its first item. That is null if it has none before its deadline.
async fn first_reply(client: &Grpc, method: &Method, message: &Value) -> Result<Value, Status> {
    if !method.streams_replies {
        return client.open(method, message).await.only().await;
    }
    match client.with("grpc-timeout", "2S").open(method, message).await.next().await {
        Err((0 | 4, _)) => Ok(Value::Null),
        first => first,
    }
}

async fn faults_of_rule(w: &World, client: &Grpc, who: &str, method: &Method, operation: &Operation) -> Option<String> {
    let id = operation.id;
    assert_eq!(operation.rule == Rule::Public, PUBLIC.contains(&id), "{id}");
    assert_eq!(operation.rule == Rule::LoggedIn, FOR_ANY_LOGIN.contains(&id), "{id}");
    let reply = first_reply(client, method, &message(w, operation)).await;
    let code = reply.as_ref().map_or_else(|status| status.0, |_| 0);
    let text = reply.as_ref().ok().filter(|reply| !reply.is_null()).map(Value::to_string).unwrap_or_default();
    let is_right = match (operation.rule, who) {
        (Rule::Public, _) => !text.contains(HIDDEN),
        (_, "nobody" | "unsigned") => code == 16,
        (Rule::LoggedIn, _) => code == 0 && !text.contains(HIDDEN),
        // This shows that the others were refused for who they are, and not for what they asked.
        (Rule::Policy(_, "get"), "reader") => !operation.is_a_read() || ![7, 16].contains(&code),
        _ if id == "AccountService_ListAccounts" => !text.contains(HIDDEN),
        _ => code == 7 || code == 0 && operation.is_a_read() && is_an_empty_list(&text),
    };
    (!is_right).then(|| format!("{} as {} gives {who} {:.300}", method.path, client.media, format!("{reply:?}")))
}

async fn walk(w: &World, who: &str, client: &Grpc) -> Vec<String> {
    let mut faults = Vec::new();
    for (method, operation) in served() {
        faults.extend(faults_of_rule(w, client, who, method, operation).await);
    }
    faults
}

/// The paths of what `sent` has and `received` has not.
fn lost(path: &str, sent: &Value, received: &Value) -> Vec<String> {
    match sent {
        Value::Object(fields) if received.is_object() => {
            fields.iter().flat_map(|(name, it)| lost(&format!("{path}.{name}"), it, &received[name])).collect()
        }
        Value::Array(items) if received.is_array() => {
            items.iter().enumerate().flat_map(|(index, it)| lost(path, it, &received[index])).collect()
        }
        _ if sent.is_null() || sent == received => Vec::new(),
        _ => vec![path.to_owned()],
    }
}

async fn every_method_keeps_to_its_rule_and_its_reply_loses_nothing(w: &World) {
    fill(w).await;
    let (powerless, reader) = (w.account("powerless", "").await, w.account("reader", "g, reader, role:readonly").await);
    let unsigned = format!("{}.AAAA", reader.token.rsplit_once('.').unwrap().0);
    let (mark, mut walks) = (w.audit_mark(), Vec::<(&str, Grpc)>::new());
    for (who, token) in
        [("nobody", ""), ("unsigned", &*unsigned), ("powerless", &*powerless.token), ("reader", &*reader.token)]
    {
        walks.extend([NATIVE, WEB].map(|media| (who, Grpc::new(w.address(), media, token))));
    }
    let faults = join_all(walks.iter().map(|(who, client)| walk(w, who, client))).await.concat();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let is_a_change = |write: &String| !write.contains("/events");
    assert_eq!(w.writes_since(mark).into_iter().filter(is_a_change).collect::<Vec<_>>(), [""; 0]);
    replies_lose_nothing(w).await;
}

/// Each type of reply is also what the methods that change things give, unless theirs is empty or a token.
async fn replies_lose_nothing(w: &World) {
    let (rest, mut faults) = (w.admin().await, Vec::new());
    let (admin, mut seen, mut dropped) =
        (Grpc::new(w.address(), NATIVE, &rest.token), BTreeSet::new(), BTreeSet::new());
    let changes_nothing = ["RepositoryService_GetAppDetails", "ApplicationSetService_Generate"];
    for (method, operation) in served().filter(|(_, it)| it.is_a_read() || changes_nothing.contains(&it.id)) {
        let (route, body) = request(w, operation);
        let over_grpc = first_reply(&admin, method, &message(w, operation)).await;
        let (status, reply) = match (&over_grpc, method.streams_replies) {
            (Ok(Value::Null), true) => continue,
            (Ok(_), true) => {
                let path = route.strip_prefix("GET ").unwrap();
                (200, rest.stream(path).await.next().await.unwrap()["result"].take())
            }
            _ => rest.call(&route, body).await,
        };
        match over_grpc {
            Ok(_) if status == 200 => {
                let received = decode(method.reply, &encode(method.reply, &reply).unwrap()).unwrap();
                dropped.extend(lost(method.reply.name(), &reply, &received));
                seen.insert(method.reply.name());
            }
            Err((code, _)) if reply["code"] == code => eprintln!("DEBUG {} {reply}", method.path),
            other => faults.push(format!("{} gives {other:?}, and REST {reply}", method.path)),
        }
    }
    let has_fields = |method: &&Method| !method.reply.field_names().is_empty();
    let all: BTreeSet<_> = served().map(|(method, _)| method).filter(has_fields).map(|it| it.reply.name()).collect();
    let unseen: Vec<_> = all.difference(&seen).copied().collect();
    assert!(
        faults.is_empty() && dropped.iter().map(String::as_str).eq(ONLY_IN_REST) && unseen == UNSEEN,
        "{faults:#?} {dropped:#?} {unseen:#?}"
    );
}
