//! The file in which `argocd` keeps its contexts and tokens. Both programs can share it.

use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use headway_model::yaml;
use serde_json::{Value, json};

use crate::fields::Fields;

pub struct Config {
    path: PathBuf,
    pub document: Value,
}

/// A context, with the entries of `servers` and `users` that it names.
#[derive(Clone, Default)]
pub struct Profile {
    pub name: String,
    pub server: Value,
    pub user: Value,
}

fn default_path() -> PathBuf {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let home = env::home_dir().unwrap_or_default();
    let folder = variable("ARGOCD_CONFIG_DIR").or_else(|| Some(home.join(".argocd")).filter(|old| old.exists()));
    let usual = || variable("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("argocd");
    folder.unwrap_or_else(usual).join("config")
}

impl Config {
    /// A missing file is an empty one.
    pub fn read(path: Option<&Path>) -> Result<Self> {
        let path = path.map_or_else(default_path, Path::to_owned);
        let read = || {
            let bytes = match fs::read(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
                result => result?,
            };
            let document = yaml::from_str::<Value>(&yaml::decode(&bytes)?)?;
            let is_list = |key| document.at(key).is_array() || !document.has(key);
            let is_map = document.is_object() || document.is_null();
            ensure!(
                is_map && ["contexts", "servers", "users"].into_iter().all(is_list),
                "it is not a list of contexts"
            );
            Ok(document)
        };
        let document = read().with_context(|| format!("cannot read {}; mend it or remove it", path.display()))?;
        Ok(Self { path, document })
    }

    pub fn current(&self) -> &str {
        self.document.text("current-context")
    }

    pub fn contexts(&self) -> &[Value] {
        self.document.list("contexts")
    }

    fn entry(&self, list: &str, key: &str, name: &str) -> Option<Value> {
        self.document.list(list).iter().find(|entry| entry.text(key) == name).cloned()
    }

    /// What is known of this context and server, with whatever is not made up.
    pub fn profile_for(&self, name: &str, server: &str) -> Profile {
        Profile {
            name: name.to_owned(),
            server: self.entry("servers", "server", server).unwrap_or_else(|| json!({"server": server})),
            user: self.entry("users", "name", name).unwrap_or_else(|| json!({"name": name})),
        }
    }

    pub fn profile(&self, name: &str) -> Result<Profile> {
        let context = self.entry("contexts", "name", name).ok_or_else(|| match name {
            "" => anyhow!("no server is chosen; run `headway login SERVER`, or pass --server or --core"),
            _ => anyhow!("{} has no context {name}; `headway context` lists them", self.path.display()),
        })?;
        Ok(Profile { name: name.to_owned(), ..self.profile_for(context.text("user"), context.text("server")) })
    }

    pub fn store(&mut self, Profile { name, server, user }: &Profile) {
        let mut context = self.entry("contexts", "name", name).unwrap_or_else(|| json!({"name": name}));
        context.set("server", server.text("server"));
        context.set("user", user.text("name"));
        self.document.put("contexts", context, |known| known.text("name") == name);
        self.document.put("servers", server.clone(), |known| known["server"] == server["server"]);
        self.store_user(user);
    }

    pub fn store_user(&mut self, user: &Value) {
        self.document.put("users", user.clone(), |known| known["name"] == user["name"]);
    }

    pub fn remove(&mut self, Profile { name, server, user }: &Profile) {
        self.document.exclude("contexts", |known| known.text("name") == name);
        for (list, key, reference, entry) in [("servers", "server", "server", server), ("users", "name", "user", user)]
        {
            if !self.contexts().iter().any(|context| context[reference] == entry[key]) {
                self.document.exclude(list, |known| known[key] == entry[key]);
            }
        }
        if self.current() == name {
            self.document.set("current-context", "");
        }
    }

    /// Holds the name of the context that `headway context -` goes back to.
    pub fn previous_context_file(&self) -> PathBuf {
        self.path.with_file_name(".prev-ctx")
    }

    /// All at once, and for the owner's eyes only.
    pub fn write(&self) -> Result<()> {
        let write = || -> std::io::Result<()> {
            let path = self.path.canonicalize().or_else(|_| std::path::absolute(&self.path))?;
            let folder = path.parent().unwrap_or(&path);
            fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(yaml::to_string(&self.document).as_bytes())?;
            file.as_file().sync_all()?;
            Ok(file.persist(&path).map(drop)?)
        };
        write().with_context(|| format!("cannot write {}; choose another file with --config", self.path.display()))
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_change_keeps_unknown_fields_and_shared_servers() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("config");
        let text = "later: 1\ncontexts: [{name: a, server: s, user: a}]\nservers: [{server: s, grpc-web: true}]";
        fs::write(&path, text).unwrap();
        let mut config = Config::read(Some(&path)).unwrap();
        config.store(&config.profile_for("b", "s"));
        config.remove(&config.profile("a").unwrap());
        config.write().unwrap();

        let config = Config::read(Some(&path)).unwrap();
        assert_eq!(config.document["later"], 1);
        assert!(config.profile("b").unwrap().server.flag("grpc-web") && config.profile("a").is_err());
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
