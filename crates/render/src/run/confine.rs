//! What a program may touch. A private folder alone would not keep it from naming any other path.

use std::path::{Path, PathBuf};

use super::programs::Installed;

/// The loader, its libraries, and what Go's standard library looks for.
const SYSTEM: [&str; 8] = [
    "/lib",
    "/lib64",
    "/usr/lib",
    "/usr/lib64",
    "/nix/store",
    "/etc/ld.so.cache",
    "/usr/share/zoneinfo",
    "/dev/urandom",
];
const FOR_SCRIPTS: [&str; 2] = ["/bin", "/usr/bin"];

#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub(super) struct Access {
    readable: Vec<PathBuf>,
    writable: [PathBuf; 2],
}

impl Access {
    pub fn new(private: &Path, programs: &[Installed]) -> Self {
        let mut readable = SYSTEM.map(PathBuf::from).to_vec();
        for installed in programs {
            readable.push(installed.path.clone());
            readable.extend(FOR_SCRIPTS.iter().filter(|_| installed.is_script).map(PathBuf::from));
            // A program that brings its libraries keeps them beside its `bin`.
            let real = installed.path.canonicalize().unwrap_or_default();
            readable.extend(real.parent().filter(|it| it.ends_with("bin")).map(|it| it.with_file_name("lib")));
        }
        Self { readable, writable: [private.to_owned(), "/dev/null".into()] }
    }
}

#[cfg(target_os = "linux")]
pub(super) use linux::limit;

#[cfg(target_os = "linux")]
mod linux {
    use std::io;
    use std::sync::Once;
    use std::time::Duration;

    use landlock::{
        ABI, Access as _, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, RulesetStatus,
        path_beneath_rules,
    };
    use rustix::process::{Pid, Resource, Rlimit, prlimit, setpriority_pgrp};

    /// The first version with rules for TCP. An older kernel enforces what it knows.
    const VERSION: ABI = ABI::V4;
    const MAX_MEMORY_BYTES: u64 = 4 << 30;
    const MAX_WRITTEN_FILE_BYTES: u64 = 1 << 30;
    const NICENESS: i32 = 5;

    impl super::Access {
        /// Binds the calling thread, and the programs that it starts.
        pub fn enforce(&self) -> io::Result<()> {
            static TOLD: Once = Once::new();
            let status = self.restrict().map_err(|error| io::Error::other(format!("Landlock failed: {error}")))?;
            TOLD.call_once(|| match status {
                RulesetStatus::FullyEnforced => tracing::info!("Landlock confines helm and kustomize"),
                RulesetStatus::PartiallyEnforced => {
                    tracing::info!("Landlock confines the files of helm and kustomize; TCP needs Linux 6.7");
                }
                RulesetStatus::NotEnforced => tracing::warn!("no Landlock here: helm and kustomize run unconfined"),
            });
            Ok(())
        }

        fn restrict(&self) -> Result<RulesetStatus, RulesetError> {
            let everything = AccessFs::from_all(VERSION);
            let rules = Ruleset::default()
                .handle_access(everything)?
                .handle_access(AccessNet::from_all(VERSION))?
                .create()?
                .add_rules(path_beneath_rules(&self.readable, AccessFs::from_read(VERSION)))?
                .add_rules(path_beneath_rules(&self.writable, everything))?;
            Ok(rules.restrict_self()?.ruleset)
        }
    }

    /// Keeps a runaway from starving the controller. The bound on processor time also ends it if we crash.
    pub fn limit(leader: Pid, deadline: Duration) {
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as u64;
        let limits = [
            (Resource::Data, MAX_MEMORY_BYTES),
            (Resource::Fsize, MAX_WRITTEN_FILE_BYTES),
            (Resource::Cpu, (deadline.as_secs() + 10) * cores),
            (Resource::Core, 0),
        ];
        // These fail only if the program has ended, or has lower limits already.
        for (resource, most) in limits {
            let _ = prlimit(Some(leader), resource, Rlimit { current: Some(most), maximum: Some(most) });
        }
        let _ = setpriority_pgrp(Some(leader), NICENESS);
    }
}

#[cfg(not(target_os = "linux"))]
impl Access {
    pub fn enforce(&self) -> std::io::Result<()> {
        static TOLD: std::sync::Once = std::sync::Once::new();
        TOLD.call_once(|| tracing::warn!("no Landlock here: helm and kustomize run unconfined"));
        Ok(())
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn limit(_: rustix::process::Pid, _: std::time::Duration) {}
