//! File-static device variables in a module that has no host side.
//!
//! Programs look these up with `cuModuleGetGlobal` by their plain names, as NVIDIA's compilers
//! allow. clang would mangle them, and fold away those that no kernel both writes and reads.

const SPACES: [&str; 3] = ["__device__", "__constant__", "__managed__"];

/// `source` with `static` blanked out of each such declaration that starts in the first column.
pub(crate) fn expose(source: &str) -> String {
    let edit = |line: &str| {
        let head = line.split(['[', '=', ';']).next().unwrap_or(line);
        let has = |word| head.split_whitespace().any(|found| found == word);
        let is_variable =
            head.len() < line.len() && !head.contains(['(', '<']) && !head.contains("operator");
        let outermost = head.starts_with("static") || SPACES.iter().any(|s| head.starts_with(s));
        match outermost && is_variable && has("static") && SPACES.into_iter().any(has) {
            true => line.replacen("static ", "       ", 1),
            false => line.into(),
        }
    };
    source.split_inclusive('\n').map(edit).collect()
}

#[cfg(test)]
mod tests {
    use super::expose;

    #[test]
    fn only_device_variables_at_file_scope_change() {
        let variables = "static __constant__ T a[(N)];\n__device__ static int b = f(1);";
        assert_eq!(expose(variables), variables.replace("static", "      "));
        let others = "static __device__ int f(int a = 1);\nstatic __device__ int\ng() {\n  \
                      static __device__ int c;\n}\nstatic int d;\nstatic __device__ T operator ==(T);";
        assert_eq!(expose(others), others);
    }
}
