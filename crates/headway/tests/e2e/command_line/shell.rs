//! A user of the command line, with a home of their own.

use std::path::PathBuf;
use std::process::Stdio;

use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use crate::world::World;

pub struct Shell<'a> {
    world: &'a World,
    /// In place of `headway`.
    program: Option<PathBuf>,
    /// They end every command line.
    flags: Vec<String>,
    home: TempDir,
    variables: Vec<(&'static str, String)>,
}

impl<'a> Shell<'a> {
    pub fn new(world: &'a World) -> Self {
        let variables = vec![("PATH", std::env::var("PATH").unwrap())];
        Self { world, program: None, flags: Vec::new(), home: TempDir::new().unwrap(), variables }
    }

    pub async fn logged_in(world: &'a World) -> Self {
        let (shell, address, password) = (Self::new(world), world.address(), world.admin_password().await);
        shell.ok(&format!("login {address} --plaintext --grpc-web --username admin --password={password}")).await;
        shell
    }

    pub fn with(mut self, variable: &'static str, value: &str) -> Self {
        self.variables.push((variable, value.to_owned()));
        self
    }

    pub fn running(self, program: PathBuf, flags: &str) -> Self {
        Self { program: Some(program), flags: flags.split_whitespace().map(str::to_owned).collect(), ..self }
    }

    /// The words of `line` have spaces between them. `<FILE` at its end is standard input.
    pub fn command(&self, line: &str) -> Command {
        let (line, input) = match line.split_once(" <") {
            Some((line, file)) => (line, std::fs::File::open(self.path(file)).unwrap().into()),
            None => (line, Stdio::null()),
        };
        let mut command = Command::new(self.program.as_ref().unwrap_or(&self.world.launch.binary));
        command.env_clear().env("HOME", self.home.path()).env("TMPDIR", self.home.path()).envs(self.variables.clone());
        command.args(line.split(' ')).args(&self.flags).current_dir(self.home.path()).stdin(input).kill_on_drop(true);
        command
    }

    /// Returns standard output followed by standard error.
    pub async fn says(&self, line: &str, code: i32, words: &str) -> String {
        let output = self.command(line).output().await.unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.code() == Some(code) && text.contains(words), "`{line}`, {}:\n{text}", output.status);
        text
    }

    pub async fn ok(&self, line: &str) -> String {
        self.says(line, 0, "").await
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.home.path().join(file)
    }

    pub fn read(&self, file: &str) -> Value {
        headway_model::yaml::from_str(&std::fs::read_to_string(self.path(file)).unwrap()).unwrap()
    }

    pub fn write(&self, file: &str, content: &Value) {
        self.write_text(file, &content.to_string());
    }

    pub fn write_text(&self, file: &str, text: &str) {
        std::fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        std::fs::write(self.path(file), text).unwrap();
    }
}
