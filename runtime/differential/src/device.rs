//! Runs programs in a worker process, since a driver reads its settings once, its errors are
//! sticky, and a wrong kernel may never end.

use std::io::{self, BufReader};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, fmt, thread};

use serde::{Deserialize, Serialize};
use vgpu_abi::wire;
use vgpu_conformance::{Gpu, Launch};

use crate::print;
use crate::reference::Globals;
use crate::tree::{Array, Program};

/// The flag with which the running executable must call [`serve`].
const WORKER_FLAG: &str = "--worker";
/// A worker frees nothing, so it is replaced after this many kernels.
const LIFETIME: u32 = 200;

/// `VGPU_ISA` and `VGPU_WIDTH`, where empty means unset. Other drivers ignore them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    pub isa: String,
    pub width: String,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Failure {
    Mismatch { array: usize, offset: usize, found: u32, expected: u32, words: usize },
    Refused(String),
    Error(u32),
    Crash,
    Timeout,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Failure::Mismatch { array, offset, found, expected, words } => write!(
                f,
                "{words} words differ, first {:?}+{offset}: {found:#x}, not {expected:#x}",
                Array::ALL[*array]
            ),
            Failure::Refused(log) => write!(f, "the module did not load: {log}"),
            Failure::Error(code) => write!(f, "CUDA error {code}"),
            Failure::Crash => write!(f, "the process that ran it died"),
            Failure::Timeout => write!(f, "it did not end"),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Case {
    ptx: String,
    grid: [u32; 3],
    block: [u32; 3],
    dynamic_shared_bytes: u32,
    arguments: Vec<u8>,
    before: [Vec<u32>; 3],
    after: [Vec<u32>; 3],
}

impl Case {
    fn check(&self, gpu: &Gpu) -> Result<(), Failure> {
        let kernel = gpu.load(&self.ptx).map_err(|refusal| Failure::Refused(refusal.log))?;
        let buffers = self.before.each_ref().map(|words| gpu.upload(words));
        let [input, output, counters] = buffers.map(u64::to_le_bytes);
        let Case { grid, block, dynamic_shared_bytes, .. } = *self;
        let launch = Launch { grid, block, dynamic_shared_bytes };
        let started = kernel.start_with(launch, &[&input, &output, &counters, &self.arguments]);
        started.and_then(|()| gpu.synchronize()).map_err(Failure::Error)?;
        for (array, expected) in self.after.iter().enumerate() {
            let found = gpu.download(buffers[array], expected.len());
            let mut wrong = (0..found.len()).filter(|&at| found[at] != expected[at]);
            if let Some(at) = wrong.next() {
                let (found, expected, words) = (found[at], expected[at], 1 + wrong.count());
                return Err(Failure::Mismatch { array, offset: 4 * at, found, expected, words });
            }
        }
        Ok(())
    }
}

/// The life of a worker.
pub fn serve() -> io::Result<()> {
    let gpu = Gpu::open();
    loop {
        let case: Case = wire::receive(&mut io::stdin().lock())?;
        wire::send(&mut io::stdout().lock(), &case.check(&gpu))?;
    }
}

struct Worker {
    child: Child,
    cases: ChildStdin,
    verdicts: Receiver<Result<(), Failure>>,
    served: u32,
}

impl Worker {
    fn start(setting: &Setting) -> io::Result<Worker> {
        let mut child = Command::new(env::current_exe()?)
            .arg(WORKER_FLAG)
            .envs([("VGPU_ISA", &setting.isa), ("VGPU_WIDTH", &setting.width)])
            .env("CUDA_CACHE_DISABLE", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let cases = child.stdin.take().expect("it is piped");
        let mut output = BufReader::new(child.stdout.take().expect("it is piped"));
        let (sender, verdicts) = mpsc::channel();
        thread::spawn(move || {
            std::iter::from_fn(|| wire::receive(&mut output).ok())
                .try_for_each(|it| sender.send(it))
        });
        Ok(Worker { child, cases, verdicts, served: 0 })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub struct Device {
    pub setting: Setting,
    patience: Duration,
    worker: Option<Worker>,
}

impl Device {
    pub fn new(setting: Setting, patience: Duration) -> Device {
        Device { setting, patience, worker: None }
    }

    /// The outer error is ours, and the inner one the device's.
    pub fn check(
        &mut self,
        program: &Program,
        expected: &Globals,
    ) -> io::Result<Result<(), Failure>> {
        let words =
            |bytes: &[u8]| bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let case = Case {
            ptx: print::ptx(program),
            grid: program.grid,
            block: program.block,
            dynamic_shared_bytes: program.array(Array::Tallies).len() as u32,
            arguments: program.array(Array::Arguments).into(),
            before: [0, 1, 2].map(|array| words(&program.arrays[array])),
            after: expected.each_ref().map(|bytes| words(bytes)),
        };
        let mut worker = self.worker.take().map_or_else(|| Worker::start(&self.setting), Ok)?;
        wire::send(&mut worker.cases, &case)?;
        let verdict =
            worker.verdicts.recv_timeout(self.patience).unwrap_or_else(|error| match error {
                RecvTimeoutError::Timeout => Err(Failure::Timeout),
                RecvTimeoutError::Disconnected => Err(Failure::Crash),
            });
        worker.served += 1;
        let sound = matches!(verdict, Ok(()) | Err(Failure::Mismatch { .. }));
        self.worker = (sound && worker.served < LIFETIME).then_some(worker);
        Ok(verdict)
    }
}
