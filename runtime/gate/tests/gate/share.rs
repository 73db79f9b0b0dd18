//! The compute share. These kernels take a fixed time by the clock, so load can only lower a
//! tenant's part. `e2e/gpu` measures how close to its share it gets.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use vgpu_grant::{Backend, Card, GATE_VAR, Grant};
use vgpu_ledger::CardUsage;

use crate::{CASES, DIST, KERNELS, SCRATCH, exec, passes};

/// A slice with a ledger that the test can read, on a "card" of its own: tenants of one driver
/// file take each other to be sharing it.
struct Slice {
    folder: TempDir,
    share_millis: u32,
}

impl Slice {
    fn new(share_millis: u32) -> Self {
        let slice = Self { folder: tempfile::tempdir_in(SCRATCH).unwrap(), share_millis };
        let root = slice.folder.path();
        fs::create_dir(root.join("lib")).unwrap();
        fs::copy(DIST.join("lib/libcuda.so.1"), root.join("lib/libcuda.so.1")).unwrap();
        std::os::unix::fs::symlink(DIST.join("libexec"), root.join("libexec")).unwrap();
        vgpu_ledger::create(&slice.ledger()).unwrap();
        slice
    }

    fn ledger(&self) -> PathBuf {
        self.folder.path().join("ledger")
    }

    fn usage(&self) -> CardUsage {
        vgpu_ledger::read(&self.ledger()).unwrap().cards[0].clone()
    }

    fn case(&self, name: &str) -> Command {
        let card =
            Card { uuid: "GPU-0".into(), memory_bytes: 1 << 28, share_millis: self.share_millis };
        let (backend, ledger) = (Backend::Gpu, Some(self.ledger()));
        let grant = Grant { backend, cards: vec![card], ledger, ..Grant::default() };
        let driver = self.folder.path().join("lib/libcuda.so.1");
        let mut command = exec(&["--driver", driver.to_str().unwrap()]);
        command.env("XDG_CACHE_HOME", self.folder.path());
        command.args(["env", &format!("{GATE_VAR}={}", grant.to_json())]);
        command.arg(&*CASES).args([name, KERNELS]);
        command
    }

    /// The part of the time in which a tenant's kernels run, when it never waits for them.
    fn busy_part(&self, way: &str) -> f64 {
        let mut tenant = self.case("tenant");
        tenant.envs([("WAY", way), ("KERNEL", "linger"), ("STEPS", "3000"), ("DURATION", "1")]);
        passes(&mut tenant).0.trim().parse::<f64>().unwrap() * 0.003
    }
}

macro_rules! ways {
    ($($name:ident: $way:literal,)*) => {$(
        #[test]
        fn $name() {
            let slice = Slice::new(100);
            let (part, usage) = (slice.busy_part($way), slice.usage());
            assert!(part > 0.0 && part < 0.25, "{part}");
            assert!(usage.throttled_time.as_millis() > 100, "{usage:?}");
        }
    )*};
}

ways! {
    launches_keep_to_the_share: "legacy",
    extended_launches_keep_to_the_share: "extended",
    graphs_keep_to_the_share: "graph",
    per_thread_streams_keep_to_the_share: "per-thread",
    launches_beside_a_capture_keep_to_the_share: "beside-capture",
}

#[test]
fn a_full_share_is_never_held_back_until_the_node_caps_it() {
    let slice = Slice::new(1000);
    let mut tenant = slice.case("tenant");
    tenant.envs([("WAY", "stream"), ("KERNEL", "linger"), ("STEPS", "30000"), ("WAIT", "1")]);
    passes(tenant.env("DURATION", "0.3"));
    let usage = slice.usage();
    assert!(usage.throttled_time.is_zero() && usage.kernel_time.as_millis() > 30, "{usage:?}");

    vgpu_ledger::cap(&slice.ledger(), 0, Some(100)).unwrap();
    let part = slice.busy_part("stream");
    assert!(part < 0.25, "{part}");
}

#[test]
fn faults_and_refusals_are_counted() {
    let slice = Slice::new(1000);
    passes(&mut slice.case("fault"));
    passes(&mut slice.case("every_way_to_a_function_meets_the_quota"));
    let usage = slice.usage();
    assert_eq!((usage.launches, usage.faults, usage.refusals, usage.memory_bytes), (1, 1, 13, 0));
}
