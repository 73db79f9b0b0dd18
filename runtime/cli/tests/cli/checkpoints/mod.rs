//! Checkpoints, from `vgpu run` and from C.

mod faults;
mod library;
mod resuming;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use vgpu_checkpoint::Id;

use crate::{Folder, Outcome, dist, manifest, repository};

/// Its result depends on every step, on the loops' indices, on the swaps and on a variable.
const JOB: &str = "
params: {rounds: 60}
source: |
  __device__ unsigned salt = 7;
  __global__ void seed(unsigned *table, int count) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      table[i] = (i + count) * 2654435761u;
  }
  __global__ void stir(int round) { salt = salt * 69069 + round; }
  __global__ void mix(const unsigned *cells, const unsigned *table, unsigned *next, int pass) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      unsigned sum = cells[i] * table[i] + cells[(i + 1) % 49152] + salt + pass;
      next[i] = sum ^ (sum >> 15);
  }
buffers:
  cells: {dtype: u32, shape: [192, 256]}
  next: {dtype: u32, shape: [192, 256]}
  table: {dtype: u32, shape: [49152]}
steps:
  - {launch: 'seed(table, rounds)', threads: [49152]}
  - repeat: rounds
    index: round
    steps:
      - {launch: stir(round), threads: [1], block: [1]}
      - repeat: 51
        index: pass
        steps:
          - {launch: 'mix(cells, table, next, pass)', threads: [49152]}
          - swap: [cells, next]
outputs: [{buffer: cells, file: cells.npy}]";

/// So many rounds that the job ends only when it is made to.
const ENDLESS: &str = "--set=rounds=100000000";
const OFTEN: &str = "--checkpoint-every=1ms";

/// A run in the background, which ends with its test.
struct Running(Option<Child>);

impl Running {
    fn start(command: &mut Command) -> Self {
        Self(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    fn pid(&self) -> Pid {
        Pid::from_child(self.0.as_ref().unwrap())
    }

    /// Waits until `condition` holds or the run has ended, and tells whether it still runs.
    fn until(&mut self, condition: impl Fn() -> bool) -> bool {
        let deadline = Instant::now() + Duration::from_secs(120);
        while self.0.as_mut().unwrap().try_wait().unwrap().is_none() {
            if condition() {
                return true;
            }
            assert!(Instant::now() < deadline, "the run got no further");
            sleep(Duration::from_millis(1));
        }
        false
    }

    /// The code of a run that a signal ended is a shell's.
    fn end(mut self, signal: Option<Signal>) -> Outcome {
        if let Some(signal) = signal.filter(|_| self.until(|| true)) {
            kill_process(self.pid(), signal).unwrap();
        }
        self.until(|| false);
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let code = output.status.code().or(output.status.signal().map(|signal| 128 + signal));
        Outcome { code, stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

impl Folder {
    fn with_job() -> Self {
        let folder = Self::new();
        folder.write("job.yaml", manifest(JOB));
        folder
    }

    /// Runs job.yaml with its checkpoints in saved/.
    fn saving(&self, flags: &[&str]) -> Command {
        let fixed = ["run", "job.yaml", "--report=report.json", "--checkpoint-dir=saved"];
        let mut command = self.command(&[&fixed, flags].concat());
        // What a killed compiler leaves behind goes with the test.
        command.env("TMPDIR", self.path(""));
        command
    }

    fn resume(&self, flags: &[&str]) -> Outcome {
        Outcome::of(&mut self.saving(flags))
    }

    fn saved(&self) -> Vec<Id> {
        vgpu_checkpoint::list(&self.path("saved")).unwrap_or_default()
    }

    /// The files in saved/ of one kind, oldest first.
    fn saved_files(&self, extension: &str) -> Vec<PathBuf> {
        let entries = self.path("saved").read_dir().into_iter().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.extension() == Some(OsStr::new(extension)));
        paths.sort();
        paths
    }

    fn forget_saved(&self) {
        let _ = fs::remove_dir_all(self.path("saved"));
    }

    /// Takes the output away, so that the next run must write its own.
    fn take_cells(&self) -> Vec<u8> {
        let path = self.path("out/test/cells.npy");
        let cells = fs::read(&path).unwrap();
        fs::remove_file(path).unwrap();
        cells
    }

    fn unbroken_cells(&self) -> Vec<u8> {
        self.vgpu(&["run", "job.yaml"]).ok();
        self.take_cells()
    }

    /// Starts the job afresh, and sends it a signal once `is_ready`. On a busy machine the job can
    /// finish first, and is then started again.
    fn interrupt(&self, flags: &[&str], signal: Signal, is_ready: impl Fn() -> bool) -> Outcome {
        for _ in 0..20 {
            self.forget_saved();
            let mut run = Running::start(&mut self.saving(flags));
            run.until(&is_ready);
            let outcome = run.end(Some(signal));
            if outcome.stderr.contains("stopped by signal") {
                return outcome;
            }
            assert!(matches!(outcome.code, Some(0 | 129..)), "{}", outcome.stderr);
        }
        panic!("the job never stopped at a checkpoint");
    }

    /// Leaves the job part of the way through, with two checkpoints.
    fn stop_midway(&self, flags: &[&str]) {
        self.interrupt(&[&[OFTEN], flags].concat(), Signal::TERM, || self.saved().len() >= 2);
    }
}
