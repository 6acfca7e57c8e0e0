//! What a process has used, as Linux tells it.

use std::fmt;
use std::fs::read_to_string;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

/// The unit of `/proc`, whatever the kernel's own tick.
const TICKS_PER_SECOND: f64 = 100.0;

#[derive(Clone, Copy)]
pub struct Usage {
    pub cpu_seconds: f64,
    /// Of git, helm and kustomize, once they have ended.
    pub children_cpu_seconds: f64,
    pub resident_mib: f64,
    pub peak_mib: f64,
}

impl Usage {
    pub fn of(process: u32) -> Result<Self> {
        let stat = read_to_string(format!("/proc/{process}/stat"))?;
        let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ');
        let seconds = |first| fields.clone().skip(first).take(2).flat_map(str::parse::<f64>).sum::<f64>();
        let status = format!("/proc/{process}/status");
        Ok(Self {
            cpu_seconds: seconds(11) / TICKS_PER_SECOND,
            children_cpu_seconds: seconds(13) / TICKS_PER_SECOND,
            resident_mib: mib(&status, "VmRSS")?,
            peak_mib: mib(&status, "VmHWM")?,
        })
    }
}

#[derive(Serialize)]
pub struct Machine {
    processor: String,
    cores: usize,
    memory_gib: f64,
    /// Before the benchmark began. Times mean little unless it is near zero.
    load: f64,
}

impl Machine {
    pub fn now() -> Result<Self> {
        Ok(Self {
            processor: field("/proc/cpuinfo", "model name").unwrap_or_else(|_| std::env::consts::ARCH.to_owned()),
            cores: std::thread::available_parallelism()?.get(),
            memory_gib: (mib("/proc/meminfo", "MemTotal")? / 1024.0).round(),
            load: read_to_string("/proc/loadavg")?.split(' ').next().unwrap_or_default().parse()?,
        })
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { processor, cores, memory_gib, load } = self;
        write!(formatter, "{cores} cores of {processor}, {memory_gib} GiB, load {load} at the start")
    }
}

fn field(file: &str, name: &str) -> Result<String> {
    let text = read_to_string(file)?;
    let found = text.lines().filter_map(|line| line.split_once(':')).find(|(key, _)| key.trim() == name);
    Ok(found.with_context(|| format!("{file} has no {name}"))?.1.trim().to_owned())
}

fn mib(file: &str, name: &str) -> Result<f64> {
    Ok(field(file, name)?.trim_end_matches(" kB").parse::<f64>()? / 1024.0)
}

pub fn bytes_below(path: &Path) -> u64 {
    match path.read_dir() {
        Ok(entries) => entries.flatten().map(|entry| bytes_below(&entry.path())).sum(),
        Err(_) => path.symlink_metadata().map_or(0, |file| file.len()),
    }
}
