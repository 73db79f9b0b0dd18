//! Writes `docs/api.md`.

use std::collections::{BTreeMap, BTreeSet};

use vgpu_cuda::{FUNCTIONS, Symbol, UNSUPPORTED};

use crate::header::{GENERATED, OLD_NAMES, check_generated, functions};
use crate::unsupported;

/// A function's section is the first here with a word that its name holds.
const SECTIONS: &[(&str, &[&str])] = &[
    ("Graphics and external resources", &["Graphics", "GL", "External"]),
    ("Graphs and capture", &["Graph", "Captur", "UserObject"]),
    ("Arrays, textures and surfaces", &["Array", "Tex", "Surf", "Channel", "toA", "Ato"]),
    ("Pools and sharing between processes", &["Pool", "Ipc", "Shareable"]),
    ("Copies and fills", &["Memcpy", "Memset"]),
    ("Kernels and launches", &["Launch", "Func", "Occupancy", "Kernel", "Param"]),
    ("Modules, libraries and linking", &["Module", "Library", "Link", "Symbol"]),
    ("Streams and events", &["Stream", "Event"]),
    ("Memory", &["cuMem", "cudaMem", "alloc", "Free", "cudaHost", "Pointer"]),
    ("Devices and contexts", &["Ctx", "Dev", "Thread"]),
    ("Other", &[""]),
];

/// Names in the order of the alphabet, filled into lines.
fn paragraph(label: &str, names: &BTreeSet<&str>) -> String {
    let mut lines = vec![format!("**{label}:**")];
    for (index, name) in names.iter().enumerate() {
        let word = format!("`{name}`{}", if index + 1 < names.len() { ',' } else { '.' });
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < 120 => *line += &format!(" {word}"),
            _ => lines.push(word),
        }
    }
    if names.is_empty() { String::new() } else { format!("\n{}\n", lines.join("\n")) }
}

/// A name counts as supported if its newest form is.
fn part(title: &str, supported: Vec<Symbol>, refused: Vec<Symbol>) -> String {
    let mut all: BTreeMap<_, _> = refused.iter().map(|symbol| (symbol.name(), false)).collect();
    all.extend(supported.iter().map(|symbol| (symbol.name(), true)));
    all.retain(|name, _| !name.starts_with('_'));
    let count = all.values().filter(|supported| **supported).count();
    let mut text = format!("\n## {title}\n\n{count} of {} functions are supported.\n", all.len());
    let mut sections = BTreeMap::<_, [BTreeSet<_>; 2]>::new();
    for (name, supported) in all {
        let mut found = SECTIONS.iter().filter(|(_, words)| words.iter().any(|w| name.contains(w)));
        sections.entry(found.next().unwrap().0).or_default()[usize::from(supported)].insert(name);
    }
    for (section, [refused, supported]) in sections {
        text += &format!("\n### {section}\n");
        text += &(paragraph("Supported", &supported) + &paragraph("Not supported", &refused));
    }
    text
}

#[test]
fn the_committed_page_is_current() {
    let opening = format!(
        "<!-- {GENERATED} -->\n# CUDA functions\n\n\
         Every function of CUDA 12.8's driver and runtime APIs, without its `_v2` or `_v3`. One that is\n\
         not supported is still exported: it returns error 801 and prints one line that names it.\n\
         [CUDA on a CPU slice](cuda.md) says where supported functions differ from a card's.\n"
    );
    let driver = FUNCTIONS.iter().map(|function| function.symbol).collect();
    let runtime = functions().map(|f| f.name).chain(OLD_NAMES.iter().map(|(old, _)| *old));
    let refused = unsupported::FUNCTIONS.iter().map(|function| Symbol(function.name)).collect();
    let text = opening
        + &part("The driver API, on a CPU slice", driver, UNSUPPORTED.into())
        + &part("The runtime API", runtime.map(Symbol).collect(), refused);
    check_generated("docs/api.md", &text);
}
