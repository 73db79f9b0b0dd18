//! A launch step: its kernel, its shape and its arguments, which may depend on loop indices.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use vgpu_crds::program::{self, Count};
use vgpu_runtime::{Arg, ArgKind, Buffer, Device, Kernel, LaunchConfig, Module, Number, Stream};

use super::array::Array;
use super::plan::Amount;
use crate::expr::{self, Expr, Scope, tidy};

/// By the number of axes in `threads`. A warp lies along x, so its accesses are consecutive.
const DEFAULT_BLOCKS: [[u32; 3]; 3] = [[256, 1, 1], [32, 8, 1], [32, 4, 2]];

pub struct Launch {
    /// Where the step is in the program.
    pub path: String,
    pub kernel: String,
    args: Vec<Expr>,
    /// Counted in threads or in blocks.
    extent: Vec<Amount>,
    in_threads: bool,
    block: Option<Vec<Amount>>,
    shared_bytes: Option<Amount>,
}

impl Launch {
    pub fn new(call: &str, step: &program::Step, path: &str, scope: &dyn Scope) -> Result<Self> {
        let (kernel, args) = expr::parse_call(call, scope).context("launch")?;
        for (index, arg) in args.iter().enumerate() {
            ensure!(
                matches!(arg, Expr::Buffer(_)) || !arg.reads_buffers(),
                "argument {} of {kernel} computes with a buffer, which only a check can do",
                index + 1
            );
        }
        let axes = |field: &'static str, counts: &Option<Vec<Count>>| {
            let list =
                |counts: &Vec<_>| counts.iter().map(|c| Amount::new(field, c, scope)).collect();
            counts.as_ref().map::<Result<Vec<_>>, _>(list).transpose()
        };
        let extent = axes("threads", &step.threads)?.or(axes("grid", &step.grid)?);
        let shared_bytes = step.shared_bytes.as_ref().map(|c| Amount::new("sharedBytes", c, scope));
        Ok(Self {
            path: path.into(),
            kernel: kernel.into(),
            args,
            extent: extent.context("a launch needs threads or grid")?,
            in_threads: step.threads.is_some(),
            block: axes("block", &step.block)?,
            shared_bytes: shared_bytes.transpose()?,
        })
    }

    pub fn buffers(&self) -> impl Iterator<Item = usize> {
        self.args.iter().flat_map(Expr::buffers)
    }

    /// Finds the kernel, and checks all of the launch that no loop index changes.
    pub fn prepare(&self, module: &Module, device: &Device, arrays: &[Array]) -> Result<Kernel> {
        let checked = || {
            let kernel = module.kernel(&self.kernel)?;
            kernel.signature().check(self.args.iter().map(|arg| match arg {
                Expr::Buffer(buffer) => ArgKind::Buffer(Some(arrays[*buffer].element.scalar)),
                _ if arg.uses_index() => ArgKind::Number(Number::Int(0)),
                _ => ArgKind::Number(tidy(arg.evaluate(&[]))),
            }))?;
            let mut amounts =
                self.extent.iter().chain(self.block.iter().flatten()).chain(&self.shared_bytes);
            if !amounts.any(Amount::uses_index)
                && let Some(config) = self.config(&[])?
            {
                config.check(device.properties())?;
            }
            anyhow::Ok(kernel)
        };
        checked().with_context(|| self.path.clone())
    }

    pub fn queue(
        &self,
        stream: &Stream,
        kernel: &Kernel,
        buffers: &[Arc<Buffer>],
        indices: &[u64],
    ) -> Result<()> {
        let Some(config) = self.config(indices)? else { return Ok(()) };
        let args = self.args.iter().map(|arg| match arg {
            Expr::Buffer(buffer) => Arg::Buffer(&buffers[*buffer]),
            _ => Arg::Number(tidy(arg.evaluate(indices))),
        });
        Ok(stream.launch(kernel, config, &args.collect::<Vec<_>>())?)
    }

    /// `None` when `threads` asks for none.
    fn config(&self, indices: &[u64]) -> Result<Option<LaunchConfig>> {
        let narrow = |value: u64| u32::try_from(value).map_err(|_| anyhow!("{value} is too large"));
        let mut config = LaunchConfig::new([1; 3], DEFAULT_BLOCKS[self.extent.len() - 1]);
        if let Some(block) = &self.block {
            config.block = [1; 3];
            for (axis, amount) in block.iter().enumerate() {
                config.block[axis] = narrow(amount.evaluate(indices)?).context("block")?;
            }
        }
        for (axis, amount) in self.extent.iter().enumerate() {
            let per_block = if self.in_threads { config.block[axis].max(1) } else { 1 };
            let blocks = amount.evaluate(indices)?.div_ceil(per_block.into());
            config.grid[axis] = narrow(blocks).context("grid")?;
        }
        if let Some(amount) = &self.shared_bytes {
            config.shared_bytes = narrow(amount.evaluate(indices)?).context("sharedBytes")?;
        }
        Ok(Some(config).filter(|config| !(self.in_threads && config.grid.contains(&0))))
    }
}
