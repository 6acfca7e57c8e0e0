//! Every method that is served, with the requests of the walk over REST.

use futures::future::join_all;
use headway_protocol::{Method, methods};
use headway_server::api::{Operation, Rule};
use headway_server::operation_of;
use serde_json::{Value, json};

use super::client::{Grpc, NATIVE, Status, WEB};
use crate::manifests::Edit;
use crate::permissions::{FOR_ANY_LOGIN, HIDDEN, PUBLIC, fill, is_an_empty_list, request};
use crate::world::World;

scenarios![every_method_keeps_to_its_rule_and_answers_as_rest_does];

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
        (Rule::LoggedIn, _) => ![7, 16].contains(&code) && !text.contains(HIDDEN),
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

async fn every_method_keeps_to_its_rule_and_answers_as_rest_does(w: &World) {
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
    an_admin_gets_what_rest_gives(w).await;
}

/// Last, since it changes things. The client for REST checks that the protocol carries each reply.
async fn an_admin_gets_what_rest_gives(w: &World) {
    let (rest, mut faults) = (w.admin().await, Vec::new());
    let (admin, mut all) = (Grpc::new(w.address(), NATIVE, &rest.token), served().collect::<Vec<_>>());
    all.sort_by_key(|(_, it)| (!it.is_a_read(), it.route.starts_with("DELETE"), it.id.starts_with("Session")));
    for (method, operation) in all {
        let reply = first_reply(&admin, method, &message(w, operation)).await;
        let (code, cause) = reply.err().unwrap_or_default();
        let (route, body) = request(w, operation);
        let over_rest = if method.streams_replies { Value::Null } else { rest.call(&route, body).await.1 };
        let is_right = if operation.is_a_read() && !method.streams_replies {
            over_rest["code"].as_u64().unwrap_or(0) == u64::from(code)
        } else {
            ![12, 13].contains(&code) && !cause.contains("request is malformed")
        };
        if !is_right {
            faults.push(format!("{} gives {code} {cause}", method.path));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
