//! What `diag bench` measures.

/// The names that `--test` takes.
pub const GROUPS: [&str; 10] = [
    "build", "latency", "global", "multiply", "local", "fp32", "fp64", "fp16", "int32", "transfer",
];

pub struct Measurement {
    /// Its field in a JSON report.
    pub key: &'static str,
    pub label: &'static str,
    pub unit: &'static str,
    pub kind: Kind,
}

/// Figures of one kind can be compared with each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Bandwidth,
    Arithmetic,
    Time,
}

const fn row(
    key: &'static str,
    label: &'static str,
    unit: &'static str,
    kind: Kind,
) -> Measurement {
    Measurement { key, label, unit, kind }
}

/// In the order that they are shown.
pub const ALL: [Measurement; 14] = [
    row("global_gbps", "Global memory", "GB/s", Kind::Bandwidth),
    row("multiply_gbps", "Multiply kernel", "GB/s", Kind::Bandwidth),
    row("local_gbps", "Local memory", "GB/s", Kind::Bandwidth),
    row("write_gbps", "Write", "GB/s", Kind::Bandwidth),
    row("read_gbps", "Read", "GB/s", Kind::Bandwidth),
    row("pinned_write_gbps", "Write, pinned", "GB/s", Kind::Bandwidth),
    row("pinned_read_gbps", "Read, pinned", "GB/s", Kind::Bandwidth),
    row("fp32_gflops", "fp32", "GFLOPS", Kind::Arithmetic),
    row("fp64_gflops", "fp64", "GFLOPS", Kind::Arithmetic),
    row("fp16_gflops", "fp16", "GFLOPS", Kind::Arithmetic),
    row("int32_gops", "int32", "GOPS", Kind::Arithmetic),
    row("launch_us", "Launch latency", "us", Kind::Time),
    row("round_trip_us", "Round trip", "us", Kind::Time),
    row("build_ms", "First build", "ms", Kind::Time),
];

impl Measurement {
    /// Whether more is better.
    pub fn is_rate(&self) -> bool {
        self.kind != Kind::Time
    }
}
