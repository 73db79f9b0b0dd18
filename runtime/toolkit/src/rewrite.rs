//! Replaces two things in clang's PTX with plain variables, which every driver can load.

use std::collections::BTreeSet;

/// A texture reference becomes a variable that holds a texture object.
pub(crate) fn texture_references(ptx: &str) -> String {
    ptx.replace(".global .texref ", ".global .align 8 .u64 ")
}

/// A kernel's address becomes that of its name, by which libcudart launches it for another kernel.
/// `ptx` must be linked: a kernel of another file is declared as a plain function.
pub(crate) fn kernel_addresses(ptx: String) -> String {
    let kernels: BTreeSet<_> = ptx
        .lines()
        .filter_map(|line| line.split_once(".entry ")?.1.split(['(', ' ', ';']).next())
        .collect();
    let (mut body, mut named) = (String::new(), BTreeSet::new());
    let Some((head, rest)) = ptx.split_once(".address_size 64\n") else { return ptx };
    for line in rest.lines() {
        let source = line.strip_prefix("\tmov.b64").and_then(|line| line.rsplit_once(", "));
        match source.and_then(|(_, source)| kernels.get(source.strip_suffix(';')?)) {
            Some(kernel) => {
                named.insert(kernel);
                body.extend([line.trim_end_matches(';'), "$name;\n"]);
            }
            None => body.extend([line, "\n"]),
        }
    }
    let variable = |kernel: &&str| {
        let bytes = [&(kernel.len() as u16).to_le_bytes(), kernel.as_bytes()].concat();
        let list = bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(",");
        format!(".global .align 2 .b8 {kernel}$name[{}] = {{{list}}};\n", bytes.len())
    };
    format!("{head}.address_size 64\n{}{body}", named.into_iter().map(variable).collect::<String>())
}
