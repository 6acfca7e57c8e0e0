//! `cargo xtask dist`: the release archive. It needs GNU tar, gzip and sha256sum.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const CONTENTS: [&str; 6] = ["ARCHITECTURE.md", "CONTRIBUTING.md", "LICENSE", "README.md", "charts", "docs"];
const COMPLETIONS: [(&str, &str); 3] = [("bash", "headway.bash"), ("fish", "headway.fish"), ("zsh", "_headway")];
/// From `ui/index.html`, which is embedded as it is.
const SIGN_OF_THE_UI: &[u8] = br#"<div id="root">"#;

#[derive(Default)]
struct Options {
    binary: Option<PathBuf>,
    completions_from: Option<PathBuf>,
    out: Option<PathBuf>,
}

pub fn run(arguments: impl Iterator<Item = OsString>) -> Result<()> {
    let options = Options::read(arguments)?;
    let root = crate::root();
    let target = env::var_os("CARGO_TARGET_DIR").map_or_else(|| root.join("target"), |folder| root.join(folder));
    let binary = options.binary.map_or_else(|| build(&target), Ok)?;
    let program = fs::read(&binary).map_err(|error| format!("cannot read {}: {error}", binary.display()))?;
    let name = format!("headway-{}-linux-{}", env!("CARGO_PKG_VERSION"), architecture(&program)?);
    if !program.windows(SIGN_OF_THE_UI.len()).any(|window| window == SIGN_OF_THE_UI) {
        return Err(format!("{} has no web UI; build it with HEADWAY_UI=require", binary.display()).into());
    }

    let out = options.out.unwrap_or_else(|| target.join("dist"));
    let stage = target.join("dist-stage");
    if stage.exists() {
        fs::remove_dir_all(&stage)?;
    }
    let folder = stage.join(&name);
    fs::create_dir_all(folder.join("completions"))?;
    fs::write(folder.join("headway"), program)?;
    fs::set_permissions(folder.join("headway"), fs::Permissions::from_mode(0o755))?;
    output_of(Command::new("cp").arg("-R").args(CONTENTS).arg(&folder).current_dir(&root))?;
    let runnable = options.completions_from.unwrap_or_else(|| folder.join("headway"));
    for (shell, file) in COMPLETIONS {
        let script = output_of(Command::new(&runnable).args(["completion", shell]));
        let script =
            script.map_err(|error| format!("{error}; for another machine's binary, add --completions-from"))?;
        fs::write(folder.join("completions").join(file), script)?;
    }

    fs::create_dir_all(&out)?;
    let archive = format!("{name}.tar.gz");
    pack(&stage, &name, &out.join(&archive))?;
    let sum = output_of(Command::new("sha256sum").arg(&archive).current_dir(&out))?;
    fs::write(out.join(format!("{archive}.sha256")), sum)?;
    fs::remove_dir_all(&stage)?;
    println!("{}", out.join(archive).display());
    Ok(())
}

impl Options {
    fn read(mut arguments: impl Iterator<Item = OsString>) -> Result<Self> {
        let mut options = Self::default();
        while let Some(flag) = arguments.next() {
            let place = match flag.to_str() {
                Some("--binary") => &mut options.binary,
                Some("--completions-from") => &mut options.completions_from,
                Some("--out") => &mut options.out,
                _ => return Err(format!("{} is not an option\n\n{}", flag.display(), crate::USAGE).into()),
            };
            let path = arguments.next().ok_or_else(|| format!("{} needs a path", flag.display()))?;
            *place = Some(std::path::absolute(path)?);
        }
        Ok(options)
    }
}

fn build(target: &Path) -> Result<PathBuf> {
    let mut cargo = crate::cargo();
    cargo.args(["build", "--locked", "--release", "--package", "headway", "--target-dir"]).arg(target);
    output_of(cargo.env("HEADWAY_UI", "require"))?;
    Ok(target.join("release/headway"))
}

/// From the ELF header.
fn architecture(program: &[u8]) -> Result<&'static str> {
    match program.get(18..20).filter(|_| program.starts_with(b"\x7fELF")) {
        Some([0x3e, 0]) => Ok("x86_64"),
        Some([0xb7, 0]) => Ok("aarch64"),
        _ => Err("the binary is not a Linux program for x86_64 or aarch64".into()),
    }
}

/// The same files give the same bytes, whoever packs them and when.
fn pack(stage: &Path, name: &str, archive: &Path) -> Result<()> {
    let last_commit = || {
        let time = output_of(Command::new("git").args(["log", "-1", "--format=%ct"]).current_dir(crate::root()));
        String::from_utf8(time.ok()?).ok()
    };
    let time = env::var("SOURCE_DATE_EPOCH").ok().or_else(last_commit).unwrap_or_else(|| "0".to_owned());
    let mut tar = Command::new("tar");
    tar.args(["--create", "--format=gnu", "--sort=name", "--owner=0", "--group=0", "--numeric-owner"]);
    tar.args(["--mode=u=rwX,go=rX,a-s", "--use-compress-program=gzip --no-name --best"]);
    tar.arg(format!("--mtime=@{}", time.trim())).arg("--file").arg(archive).arg("--directory").arg(stage).arg(name);
    output_of(&mut tar).map(drop)
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output().map_err(|error| format!("cannot run {program}: {error}"))?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(format!("{program} failed ({})", output.status).into())
    }
}
