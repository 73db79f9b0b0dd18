//! The IR as text, for debugging.

use std::fmt::{Debug, Formatter, Result};

use super::{BlockId, End, Function, Value};

impl Debug for Value {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "v{}", self.0)
    }
}

impl Debug for BlockId {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "b{}", self.0)
    }
}

impl Debug for Function {
    fn fmt(&self, f: &mut Formatter) -> Result {
        for id in self.block_ids() {
            let block = &self[id];
            writeln!(f, "{id:?}{:?}:", block.params)?;
            for &value in &block.insts {
                let inst = &self[value];
                writeln!(f, "  {value:?}: {:?} = {:?} {:?}", inst.ty, inst.op, inst.args)?;
            }
            match &block.end {
                End::Jump(_) => write!(f, "  jump")?,
                End::Branch(condition, _) => write!(f, "  branch {condition:?}")?,
                End::Exit => write!(f, "  exit")?,
            }
            for edge in block.end.edges() {
                write!(f, " {:?}{:?}", edge.to, edge.args)?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
