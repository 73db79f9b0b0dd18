//! Gives a test's node a driver, whose NVML is `tests/fake-nvml.c`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::fixture::{Node, Plugin};
use crate::mock_kubelet::{Connection, Kubelet};

/// Where the plugin is told that the driver is on the node.
pub const DRIVER_ROOT: &str = "/opt/nvidia";
const LIBRARIES: &str = "driver/usr/lib64";

static NVML: LazyLock<PathBuf> = LazyLock::new(|| {
    let built = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fake-nvml.so");
    let draft = built.with_extension(std::process::id().to_string());
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fake-nvml.c");
    let cc = Command::new("cc").args(["-shared", "-fPIC", source, "-o"]).arg(&draft).status();
    assert!(cc.unwrap().success());
    fs::rename(draft, &built).unwrap();
    built
});

impl Node {
    /// A node with a driver, and these lines in the file that controls it.
    pub fn with_cards(lines: &[&str]) -> Self {
        let node = Self::new();
        node.install_driver(lines);
        node
    }

    pub fn with_large_cards(count: u32) -> Self {
        let lines: Vec<_> = (0..count).map(|card| format!("card GPU-{card} mib=81000")).collect();
        Self::with_cards(&[&lines.join("\n")])
    }

    pub fn install_driver(&self, lines: &[&str]) {
        let dir = self.path(LIBRARIES);
        fs::create_dir_all(&dir).unwrap();
        self.set_cards(lines);
        for name in ["libcuda.so.1", "libnvidia-nvvm.so.4", "libnvidia-gpucomp.so.580.1.2"] {
            fs::write(dir.join(name), name).unwrap();
        }
        std::os::unix::fs::symlink(&*NVML, dir.join("libnvidia-ml.so.1")).unwrap();
    }

    pub fn set_cards(&self, lines: &[&str]) {
        let draft = self.path("cards.tmp");
        fs::write(&draft, lines.join("\n") + "\n").unwrap();
        fs::rename(draft, self.path(LIBRARIES).join("cards")).unwrap();
    }

    /// Shows the card of this index in sysfs.
    pub fn bind_card(&self, index: u32, numa_node: i32) {
        let address = format!("0000:{:02x}:00.0", 0xa0 + index);
        let device = self.path("sys/bus/pci/devices").join(&address);
        fs::create_dir_all(&device).unwrap();
        fs::write(device.join("numa_node"), format!("{numa_node}\n")).unwrap();
        fs::create_dir_all(self.path("sys/bus/pci/drivers/nvidia").join(address)).unwrap();
    }

    /// Like [`Node::boot`], with a plugin that probes often.
    pub async fn boot_with(&self, args: &[&str]) -> (Plugin, Kubelet, Connection) {
        let args = [&["--units=4", "--probe-seconds=0.02"], args].concat();
        let (mut kubelet, plugin) = (self.kubelet(), self.plugin(&args));
        let connection = kubelet.registration().await;
        (plugin, kubelet, connection)
    }
}
