//! A graph in Graphviz's language.

use super::task::Task;
use super::{Graphs, Id};
use crate::api::module;
use crate::edge::Result;

pub fn render(graphs: &Graphs, graph: Id, verbose: bool) -> Result<String> {
    Ok(format!("digraph dot {{\n{}}}\n", cluster(graphs, graph, verbose)?))
}

fn cluster(graphs: &Graphs, graph: Id, verbose: bool) -> Result<String> {
    let mut text = format!("subgraph cluster_{graph} {{\n");
    for (id, node) in graphs.nodes_of(graph)? {
        let (name, detail) = describe(&node.task);
        let label = if verbose && !detail.is_empty() { format!("{name}\n{detail}") } else { name };
        text += &format!("n{id} [shape=box, label={label:?}];\n");
        text.extend(node.after.iter().map(|earlier| format!("n{earlier} -> n{id};\n")));
        for body in node.task.bodies() {
            text += &cluster(graphs, *body, verbose)?;
            let roots = graphs.nodes_of(*body)?.filter(|(_, inner)| inner.after.is_empty());
            text.extend(roots.map(|(root, _)| format!("n{id} -> n{root} [style=dashed];\n")));
        }
    }
    Ok(text + "}\n")
}

/// Its name, and its parameters.
fn describe(task: &Task) -> (String, String) {
    let (name, detail) = match task {
        Task::Kernel(kernel, _) => {
            let k = kernel.params();
            let name = module::entry(k.func).map(|entry| entry.core.info().name.clone());
            let grid = (k.gridDimX, k.gridDimY, k.gridDimZ);
            let block = (k.blockDimX, k.blockDimY, k.blockDimZ);
            let shape = format!("<<<{grid:?}, {block:?}, {}>>>", k.sharedMemBytes);
            return (name.unwrap_or_else(|_| "KERNEL".into()), shape);
        }
        Task::Copy(c) => ("MEMCPY", format!("{} x {} x {}", c.WidthInBytes, c.Height, c.Depth)),
        Task::Fill(f) => ("MEMSET", format!("{} x {} of {:#x}", f.width, f.height, f.value)),
        Task::Allocate(a, _) => ("MEM_ALLOC", format!("{} bytes at {:#x}", a.bytesize, a.dptr)),
        Task::Free(slot) => ("MEM_FREE", format!("{:#x}", slot.address())),
        Task::Record(event) => ("EVENT_RECORD", format!("{event:?}")),
        Task::Wait(event) => ("EVENT_WAIT", format!("{event:?}")),
        Task::Values(operations) => ("BATCH_MEM_OP", format!("{} operations", operations.len())),
        Task::Conditional(..) => ("CONDITIONAL", String::new()),
        Task::Host(_) => ("HOST", String::new()),
        Task::Child(_) => ("GRAPH", String::new()),
        Task::Empty => ("EMPTY", String::new()),
    };
    (name.into(), detail)
}
