//! The API's routes for Applications. In a route, `~web` stands for the full name of this world's Application `web`.

pub mod changes;
pub mod consequences;
pub mod objects;
pub mod proposals;

use serde_json::{Value, json};

use crate::client::{Client, Stream};
use crate::world::{NEVER, World};

/// The changes that make an Application wait to be asked.
fn manual() -> Value {
    json!({"spec": {"syncPolicy": null}})
}

fn secret(password: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "stringData": {"password": password}})
}

struct Apps<'a> {
    world: &'a World,
    client: Client<'a>,
}

impl<'a> Apps<'a> {
    async fn admin(world: &'a World) -> Self {
        Self { world, client: world.admin().await }
    }

    /// Starts the product. Each right is `resource, action, object`.
    async fn start_for_account(world: &'a World, rights: &[String]) -> Self {
        world.start_with(NEVER, &[]).await;
        let policy: String = rights.iter().map(|right| format!("p, ci, {right}, allow\n")).collect();
        Self { world, client: world.account("ci", &policy).await }
    }

    fn expand(&self, route: &str) -> String {
        route.replace('~', &self.world.full_name(""))
    }

    /// The parameters that name an object of the destination namespace.
    fn object(&self, group: &str, kind: &str, name: &str) -> String {
        format!("group={group}&version=v1&kind={kind}&namespace={}&resourceName={name}", self.world.namespace)
    }

    async fn send(&self, route: &str, body: Value) -> (u16, Value) {
        self.client.call(&self.expand(route), body).await
    }

    async fn ok(&self, route: &str, body: Value) -> Value {
        self.client.ok(&self.expand(route), body).await
    }

    async fn get(&self, path: &str) -> Value {
        self.client.get(&self.expand(path)).await
    }

    async fn status_of(&self, path: &str) -> u16 {
        self.client.status(&self.expand(&format!("GET {path}"))).await
    }

    async fn refuses(&self, route: &str, body: Value, status: u16, saying: &str) {
        let (got, reply) = self.send(route, body).await;
        assert!(got == status && reply["message"].to_string().contains(saying), "{route}: {got} {reply}");
    }

    /// The short names in a list.
    async fn names(&self, path: &str) -> Vec<String> {
        let name = |app: &Value| app["metadata"]["name"].as_str().unwrap().replace(&self.world.full_name(""), "");
        self.get(path).await["items"].as_array().unwrap().iter().map(name).collect()
    }

    /// Without a login.
    async fn badge(&self, query: &str) -> String {
        self.world.client("").get(&format!("/api/badge?{query}")).await.as_str().unwrap().to_owned()
    }

    async fn stream(&self, path: &str) -> Results {
        Results(self.client.stream(&self.expand(path)).await)
    }
}

struct Results(Stream);

impl Results {
    async fn next(&mut self) -> Value {
        let mut item = self.0.next().await.expect("the stream goes on");
        assert!(item["error"].is_null(), "{item}");
        item["result"].take()
    }

    async fn until(&mut self, is_such: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(result) = Some(self.next().await).filter(&is_such) {
                return result;
            }
        }
    }
}
