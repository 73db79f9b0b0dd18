//! A folder to build in, with the built `vgpu`.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

pub fn dist() -> PathBuf {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../dist");
    env::var_os("VGPU_DIST").map_or_else(default, PathBuf::from).canonicalize().expect("make dist")
}

pub struct Workshop(tempfile::TempDir);

impl Workshop {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let shop = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            fs::write(shop.path(name), text).unwrap();
        }
        shop
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(self.0.path().join(program));
        command.current_dir(self.0.path()).env_remove("LD_LIBRARY_PATH");
        command
    }

    /// A program on the `PATH`.
    pub fn tool(&self, name: &str) -> Command {
        let mut command = self.command("/usr/bin/env");
        command.arg(name).env_remove("MAKEFLAGS");
        command
    }

    /// A program under `vgpu exec`.
    pub fn on_slice(&self, program: impl AsRef<Path>) -> Command {
        let mut command = self.command(dist().join("bin/vgpu"));
        command.args(["exec", "--"]).arg(self.0.path().join(program));
        command
    }

    pub fn try_cc(&self, line: &str) -> Output {
        self.command(dist().join("bin/vgpu")).arg("cc").args(line.split(' ')).output().unwrap()
    }

    pub fn cc(&self, line: &str) -> String {
        succeeded(self.try_cc(line))
    }

    /// The error text of a command that must fail.
    pub fn refused(&self, line: &str) -> String {
        let output = self.try_cc(line);
        assert_eq!(output.status.code(), Some(1), "{line}");
        String::from_utf8(output.stderr).unwrap()
    }

    pub fn run(&self, program: &str) -> String {
        // A kernel that never ends must fail its test, not stall the rest.
        succeeded(self.tool("timeout").arg("120").arg(self.path(program)).output().unwrap())
    }
}

pub fn succeeded(output: Output) -> String {
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{}\n{stdout}{stderr}", output.status);
    stdout
}
