//! Turns PTX into the IR.
//!
//! `program` learns what each function needs, and `plan` lays one kernel's memory and calls out.
//! `body` then walks the functions, and hands each instruction, as a `step`, to the table in
//! `instructions`. A new family of instructions is one more file there.

mod body;
mod emit;
mod instructions;
mod plan;
mod program;
mod stack;
mod step;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;
use vgpu_abi::wire::{Failure, FailureKind, KernelInfo, ModuleInfo};
use vgpu_ptx::{Instruction, Module};

use crate::ir;
use body::Translator;
use emit::Emitter;
use plan::Plan;
use program::Program;

type Result<T = (), E = Failure> = std::result::Result<T, E>;

/// Checks every instruction of a module, and describes its kernels and variables.
///
/// What is invalid fails the module. What is not supported fails only the kernels that reach it,
/// when they are translated, unless that leaves the module with none.
pub fn inspect(module: &Module) -> Result<ModuleInfo> {
    let program = Program::new(module)?;
    let (mut kernels, mut plans, mut refusals) = (Vec::new(), Vec::new(), FxHashMap::default());
    for (id, function) in program.definitions() {
        let plan = if function.is_kernel { Plan::new(&program, id, 0)? } else { Plan::default() };
        let check = || Translator::new(&Emitter::default(), &program, &plan, [1; 3]).check(id);
        match plan.check_calls(&program).and_then(|()| check()) {
            Err(failure) if failure.kind == FailureKind::Unsupported => {
                refusals.insert(id, failure);
            }
            outcome => outcome?,
        }
        if function.is_kernel {
            let block = function.required_block.or(function.max_block);
            kernels.push(KernelInfo {
                name: function.name.into(),
                params: plan.params.clone(),
                static_shared_bytes: plan.static_shared_bytes,
                local_bytes: plan.stack.start,
                max_threads: block.map(|block| block.into_iter().fold(1, u32::saturating_mul)),
                required_block: function.required_block,
            });
            plans.push(plan);
        }
    }
    let refused = plans.iter().map(|plan| plan.functions().find_map(|id| refusals.get(&id)));
    if let Some([first, ..]) = refused.collect::<Option<Vec<_>>>().as_deref() {
        return Err((*first).clone());
    }
    Ok(ModuleInfo { kernels, variables: program.device_variables()? })
}

/// Translates one kernel, for blocks of this shape and threads with this much stack.
pub fn kernel(
    module: &Module,
    name: &str,
    block: [u32; 3],
    stack_bytes: u32,
) -> Result<ir::Kernel> {
    let program = Program::new(module)?;
    let found = program.definitions().find(|(_, f)| f.is_kernel && f.name == name);
    let (id, _) = found.ok_or_else(|| invalid(format!("the module has no kernel `{name}`")))?;
    let plan = Plan::new(&program, id, stack_bytes)?;
    plan.check_calls(&program)?;
    let emitter = Emitter::default();
    Translator::new(&emitter, &program, &plan, block).kernel(id)?;
    Ok(ir::Kernel {
        body: emitter.finish(),
        local_bytes: plan.stack.end,
        param_bytes: plan.params.last().map_or(0, |param| param.offset + param.size),
    })
}

fn invalid(message: impl Into<String>) -> Failure {
    Failure { kind: FailureKind::Invalid, message: message.into() }
}

fn unsupported(message: impl Into<String>) -> Failure {
    Failure { kind: FailureKind::Unsupported, message: message.into() }
}

fn on_line(line: u32, failure: Failure) -> Failure {
    Failure { message: format!("PTX line {line}: {}", failure.message), ..failure }
}

fn in_instruction(module: &Module, instruction: &Instruction, failure: Failure) -> Failure {
    let Instruction { line, mnemonic, source, .. } = instruction;
    let source = source
        .filter(|source| source.line != 0)
        .and_then(|source| Some(format!(" ({}:{})", module.files.get(&source.file)?, source.line)))
        .unwrap_or_default();
    let message = format!("PTX line {line}{source}: `{mnemonic:.200}`: {}", failure.message);
    Failure { message, ..failure }
}
