//! What a run's report says of the machine and of the process.

use std::fs;
use std::time::{Duration, SystemTime};

use vgpu_crds::Report;

/// The unit of the times in /proc, on every architecture.
const TICKS_PER_SECOND: f64 = 100.0;

pub fn start() -> Report {
    let hardware = field("/proc/cpuinfo", "model name");
    Report { started_at: Some(now()), hardware, ..Report::default() }
}

pub fn finish(report: &mut Report) {
    report.finished_at = Some(now());
    report.cpu_seconds = cpu_seconds();
    let peak = field("/proc/self/status", "VmHWM");
    report.peak_memory_bytes =
        peak.and_then(|text| Some(text.strip_suffix(" kB")?.parse::<i64>().ok()? << 10));
}

/// Adds to a time in seconds, to the microsecond.
pub fn add(seconds: &mut Option<f64>, more: Duration) {
    *seconds = Some(((seconds.unwrap_or(0.0) + more.as_secs_f64()) * 1e6).round() / 1e6);
}

fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}

/// The first `name: value` in a file.
fn field(file: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let mut pairs = text.lines().filter_map(|line| line.split_once(':'));
    pairs.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim().to_owned())
}

/// User and system time, with that of the compiler's processes: fields 14 to 17.
fn cpu_seconds() -> Option<f64> {
    let stat = fs::read_to_string("/proc/self/stat").ok()?;
    let times = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(4);
    Some(times.map(|ticks| ticks.parse::<f64>().ok()).sum::<Option<f64>>()? / TICKS_PER_SECOND)
}
