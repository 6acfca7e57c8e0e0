//! The `process_*` metrics of Prometheus' own libraries. Where there is no `/proc`, there are none.

use std::fs;

use crate::Page;

/// `USER_HZ`, which is the same on every architecture that Kubernetes runs on.
const TICKS: f64 = 100.0;

pub fn write(page: &mut Page<'_>) {
    let read = |file: &str| fs::read_to_string(format!("/proc/{file}")).unwrap_or_default();
    let (stat, status) = (read("self/stat"), read("self/status"));
    // The second field is the program's name, in brackets, and may hold anything.
    let fields = stat.rsplit_once(')').map_or("", |(_, fields)| fields);
    let seconds = |field: usize| Some(fields.split_whitespace().nth(field - 3)?.parse::<f64>().ok()? / TICKS);
    if let Some((user, system)) = seconds(14).zip(seconds(15)) {
        page.counter("process_cpu_seconds_total", "Processor time used, without child processes.").value(user + system);
    }
    let started = number_after(&read("stat"), "btime").zip(seconds(22)).map(|(boot, since)| boot + since);
    let bytes = |name: &str| number_after(&status, name).map(|kibibytes| kibibytes * 1024.0);
    let open = fs::read_dir("/proc/self/fd").ok().map(|entries| entries.count() as f64);
    for (name, help, value) in [
        ("process_start_time_seconds", "When the process started, since 1970.", started),
        ("process_resident_memory_bytes", "Resident memory.", bytes("VmRSS:")),
        ("process_virtual_memory_bytes", "Virtual memory.", bytes("VmSize:")),
        ("process_threads", "Threads.", number_after(&status, "Threads:")),
        ("process_open_fds", "Open file descriptors.", open),
        ("process_max_fds", "The limit on file descriptors.", number_after(&read("self/limits"), "Max open files")),
    ] {
        if let Some(value) = value {
            page.gauge(name, help).value(value);
        }
    }
}

fn number_after(text: &str, name: &str) -> Option<f64> {
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}
