//! `cargo xtask dist`, with a file that only looks like the program.

#![cfg(test)]

use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn the_archive_is_the_same_each_time_and_needs_the_ui() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("dist");
    fs::create_dir_all(&folder).unwrap();
    let dist = |content: &str| {
        let header = [b"\x7fELF".as_slice(), &[0; 14], &[0xb7, 0]].concat();
        fs::write(folder.join("binary"), [header.as_slice(), content.as_bytes()].concat()).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
        command.args(["dist", "--binary", "binary", "--completions-from", "/bin/echo"]);
        command.env("CARGO_TARGET_DIR", &folder).current_dir(&folder).output().unwrap()
    };
    assert!(String::from_utf8_lossy(&dist("").stderr).contains("has no web UI"));

    let name = format!("headway-{}-linux-aarch64", env!("CARGO_PKG_VERSION"));
    let archive = folder.join(format!("dist/{name}.tar.gz"));
    let [first, second] = [(); 2].map(|()| {
        let output = dist(include_str!("../../ui/index.html"));
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        fs::read(&archive).unwrap()
    });
    assert!(first == second);
    let mut check = Command::new("sha256sum");
    check.arg("--check").arg(format!("{name}.tar.gz.sha256")).current_dir(folder.join("dist"));
    assert!(check.output().unwrap().status.success());
    let listing = Command::new("tar").arg("--list").arg("--file").arg(&archive).output().unwrap().stdout;
    for file in ["headway", "LICENSE", "docs/running.md", "completions/_headway", "charts/headway/Chart.yaml"] {
        assert!(String::from_utf8_lossy(&listing).contains(&format!("{name}/{file}\n")), "{file}");
    }
}
