//! `vgpu-compile`: serves the engine's requests, or shows what becomes of a kernel.

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::{io, process, thread};

use anyhow::{Context, anyhow};
use clap::{Parser, ValueEnum};
use vgpu_abi::arena::PREFERRED_BASE;
use vgpu_abi::wire::{
    self, Failure, FailureKind, Isa, ModuleInfo, Reply, Request, Tuning, Variant,
};
use vgpu_compiler::compile::{Job, Stage, internal};
use vgpu_compiler::translate;

/// Room for the passes that recurse over long chains of instructions.
const STACK_BYTES: usize = 256 << 20;

/// With no file, answers the engine's requests on standard input.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// Print what becomes of each kernel in this PTX file
    file: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "assembly")]
    show: Stage,
    /// The block's size, as X[,Y[,Z]]
    #[arg(long, value_delimiter = ',', default_value = "256", value_parser = clap::value_parser!(u32).range(1..=1024))]
    block: Vec<u32>,
    #[arg(long, value_enum, default_value = "avx2")]
    isa: IsaName,
    /// Threads that run together
    #[arg(long)]
    width: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum IsaName {
    #[value(name = "sse4.2")]
    Sse42,
    Avx2,
    Avx512,
}

fn load(ptx: &str) -> Result<(vgpu_ptx::Module<'_>, ModuleInfo), Failure> {
    let invalid =
        |error: vgpu_ptx::Error| Failure { kind: FailureKind::Invalid, message: error.to_string() };
    let module = vgpu_ptx::parse(ptx).map_err(invalid)?;
    let info = translate::inspect(&module)?;
    Ok((module, info))
}

fn answer(
    request: &Request,
    module: &vgpu_ptx::Module,
    info: &ModuleInfo,
) -> Result<Reply, Failure> {
    let Request::Compile { kernel: name, variant, .. } = request else {
        return Ok(Reply::Module(info.clone()));
    };
    let missing =
        || Failure { kind: FailureKind::Invalid, message: format!("no kernel is named {name}") };
    let kernel = info.kernels.iter().find(|kernel| kernel.name == *name).ok_or_else(missing)?;
    Job { module, kernel, variant }.compile().map(Reply::Code)
}

fn catching<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Err(internal(text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")))
    })
}

/// Ends the process when the input ends, even in the middle of a compile that nobody waits for.
fn requests() -> Receiver<Request> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        while let Ok(request) = wire::receive(&mut io::stdin().lock()) {
            _ = sender.send(request);
        }
        process::exit(0)
    });
    receiver
}

/// Parses a module once for each run of requests about it.
fn serve() {
    fn text(request: &Request) -> &str {
        let (Request::Inspect { ptx } | Request::Compile { ptx, .. }) = request;
        ptx
    }
    let mut requests = requests().into_iter().peekable();
    while let Some(ptx) = requests.peek().map(|request| text(request).to_owned()) {
        let loaded = catching(|| load(&ptx));
        while let Some(request) = requests.next_if(|request| text(request) == ptx) {
            let loaded = loaded.as_ref().map_err(Failure::clone);
            let reply =
                loaded.and_then(|(module, info)| catching(|| answer(&request, module, info)));
            if wire::send(&mut io::stdout().lock(), &reply.unwrap_or_else(Reply::Failed)).is_err() {
                return;
            }
        }
    }
}

fn run(options: Options) -> anyhow::Result<()> {
    let Some(file) = &options.file else {
        serve();
        return Ok(());
    };
    let ptx =
        std::fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
    let failed = |failure: Failure| anyhow!("{}: {}", file.display(), failure.message);
    let (module, info) = load(&ptx).map_err(failed)?;
    let variant = Variant {
        block: [0, 1, 2].map(|axis| options.block.get(axis).copied().unwrap_or(1)),
        isa: [Isa::Sse42, Isa::Avx2, Isa::Avx512][options.isa as usize],
        arena_base: PREFERRED_BASE,
        huge_allocations: false,
        deterministic: false,
        stack_bytes: 16 << 10,
        probe: None,
        tuning: Tuning { width: options.width, ..Tuning::default() },
    };
    for kernel in &info.kernels {
        let text = Job { module: &module, kernel, variant: &variant }
            .show(options.show)
            .map_err(failed)?;
        println!("# {}\n{text}", kernel.name);
    }
    Ok(())
}

fn main() -> anyhow::Result<()> {
    let options = Options::parse();
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| run(options))?;
    worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
}
