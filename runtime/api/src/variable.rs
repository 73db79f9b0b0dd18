//! A module's `__device__` variables.

use std::ffi::CString;

use cudarc::driver::sys;

use crate::error::failed_to;
use crate::signature::without_comments;
use crate::{Buffer, Module, Result};

/// The variables that `ptx` defines in global memory, in order of name. It leaves out the
/// compiler's own constants, and variables that start as addresses, which differ from run to run.
pub(crate) fn names_in(ptx: &str) -> Vec<String> {
    let name = |line: &str| {
        let line = line.trim_start();
        let line = [".visible", ".weak"].iter().find_map(|w| line.strip_prefix(w)).unwrap_or(line);
        let rest = line.trim_start().strip_prefix(".global")?;
        let (declared, start) = rest.split_once('=').unwrap_or((rest, ""));
        let name = declared.split(['[', ';']).next()?.split_whitespace().last()?;
        let mut values = start.split(|c: char| !c.is_alphanumeric() && c != '_');
        let is_plain = values.all(|value| value.chars().next().is_none_or(|c| c.is_ascii_digit()));
        (is_plain && !name.contains('$')).then(|| name.to_owned())
    };
    let mut names: Vec<_> = without_comments(ptx).lines().filter_map(name).collect();
    names.sort();
    names
}

impl Module {
    /// The variables in which kernels can keep data between launches, by their names in the PTX.
    pub fn variables(&self) -> Result<Vec<(String, Buffer)>> {
        let loaded = &self.0;
        loaded.device.bind()?;
        let find = |name: &String| {
            let symbol = CString::new(&**name).expect("load_ptx refuses NUL bytes");
            let (mut address, mut size) = (0, 0);
            // SAFETY: the module is loaded, and the pointers are to live locals.
            unsafe {
                sys::cuModuleGetGlobal_v2(&mut address, &mut size, loaded.handle, symbol.as_ptr())
            }
            .result()
            .map_err(failed_to("find a variable of the module"))?;
            Ok((name.clone(), Buffer::in_module(self, address, size)))
        };
        loaded.variables.iter().map(find).collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_plain_data_counts() {
        let ptx = ".visible .global .align 4 .u32 counter;
.visible .global .align 8 .u64 pointer = generic(counter);
.weak .global .attribute(.managed) .align 8 .f64 half = 0d3FE0000000000000;
.visible .const .align 4 .b8 fixed[8] = {1, 0, 0, 0, 2};
.extern .global .u32 elsewhere;
// .global .u32 gone;
.global .align 4 .b8 _ZL5table[16] = {0, 0, 128, 63};
.global .align 1 .b8 _$_str[3] = {104, 105};
\tld.global.u32 %r1, [counter];";
        assert_eq!(super::names_in(ptx), ["_ZL5table", "counter", "half"]);
    }
}
