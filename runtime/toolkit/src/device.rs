//! The device pass: CUDA C++ to PTX, in one clang process.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Error, Toolkit, prelude};

/// The compute capability that code is compiled for unless asked otherwise, times ten.
pub(crate) const DEFAULT_ARCH: u32 = 75;

/// Functions that every driver supplies to a module.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// How device code is compiled. The defaults are nvcc's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PtxOptions {
    /// Macros, as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    pub include_dirs: Vec<PathBuf>,
    /// Compute capability times ten.
    pub arch: u32,
    /// Fuse multiplies and adds.
    pub fmad: bool,
    /// Flush subnormal `float` values to zero.
    pub ftz: bool,
    /// Put source positions in the PTX.
    pub line_info: bool,
    /// More flags for clang, such as `-std=c++20`.
    pub clang_flags: Vec<OsString>,
}

impl Default for PtxOptions {
    fn default() -> Self {
        Self {
            defines: Vec::new(),
            include_dirs: Vec::new(),
            arch: DEFAULT_ARCH,
            fmad: true,
            ftz: false,
            line_info: false,
            clang_flags: Vec::new(),
        }
    }
}

impl PtxOptions {
    /// Adds the flags that every pass over a source shares.
    pub(crate) fn add_source_flags(&self, clang: &mut Command) {
        for define in &self.defines {
            clang.arg("-D").arg(define);
        }
        for folder in &self.include_dirs {
            clang.arg("-I").arg(folder);
        }
        clang.args(&self.clang_flags);
    }
}

pub(crate) struct Ptx {
    pub text: String,
    pub warnings: String,
}

#[derive(Clone, Copy)]
enum Input<'a> {
    File(&'a Path),
    Stdin,
}

impl Toolkit {
    /// As [`crate::compile_to_ptx`], with this toolkit.
    pub fn compile_to_ptx(
        &self,
        source: &str,
        file_name: &str,
        options: &PtxOptions,
    ) -> Result<String, Error> {
        let quoted: String = file_name.bytes().map(|byte| format!("\\{byte:03o}")).collect();
        let text = format!("#line 1 \"{quoted}\"\n{}", source.trim_start_matches('\u{feff}'));
        Ok(self.device_pass(Input::Stdin, &text, file_name, options)?.text)
    }

    pub(crate) fn compile_file(&self, path: &Path, options: &PtxOptions) -> Result<Ptx, Error> {
        let bytes = fs::read(path).map_err(Error::file("read", path))?;
        let name = path.display().to_string();
        self.device_pass(Input::File(path), &String::from_utf8_lossy(&bytes), &name, options)
    }

    fn device_pass(
        &self,
        input: Input,
        text: &str,
        name: &str,
        options: &PtxOptions,
    ) -> Result<Ptx, Error> {
        let visible = format!("{text}\n{}", options.defines.join("\n"));
        let lean = match options.clang_flags.iter().any(|flag| flag == "-include") {
            true => None,
            false => prelude::lean(&self.include(), &visible)?,
        };
        let ptx = match lean.map(|headers| self.run_clang(input, text, &headers, options)) {
            None | Some(Err(Error::Compile { .. })) => {
                self.run_clang(input, text, &[self.include().join("cuda_runtime.h")], options)?
            }
            Some(result) => result?,
        };
        match unresolved(&ptx.text) {
            Some(symbol) => Err(Error::Unresolved { file: name.into(), symbol: symbol.into() }),
            None => Ok(ptx),
        }
    }

    fn run_clang(
        &self,
        input: Input,
        text: &str,
        headers: &[PathBuf],
        options: &PtxOptions,
    ) -> Result<Ptx, Error> {
        let mut clang = self.clang_cuda(options);
        clang.args(["--cuda-device-only", "--cuda-feature=+ptx80", "-O3", "-S", "-o", "-"]);
        // Inline, since the device has no compiler-rt to call.
        clang.arg("-fcomplex-arithmetic=improved");
        // The maths library turns fusion off where it tracks rounding errors.
        clang.arg(if options.fmad {
            "-ffp-contract=fast-honor-pragmas"
        } else {
            "-ffp-contract=off"
        });
        clang.args(options.ftz.then_some("-fgpu-flush-denormals-to-zero"));
        clang.args(options.line_info.then_some("-gline-directives-only"));
        for header in headers {
            clang.arg("-include").arg(header);
        }
        options.add_source_flags(&mut clang);
        match input {
            Input::File(path) => clang.arg(path).stdin(Stdio::null()),
            Input::Stdin => clang.arg("-").stdin(Stdio::piped()),
        };
        clang.stdout(Stdio::piped()).stderr(Stdio::piped());

        let output = clang.spawn().and_then(|mut child| {
            if let Some(mut stdin) = child.stdin.take() {
                // clang reads all its input before it writes. If it quit early, its status says why.
                let _ = stdin.write_all(text.as_bytes());
            }
            child.wait_with_output()
        });
        let output = output.map_err(|source| self.spawn_error(&clang, source))?;
        let diagnostics = String::from_utf8_lossy(&output.stderr).into_owned();
        if output.status.success() {
            let text = String::from_utf8_lossy(&output.stdout).into_owned();
            Ok(Ptx { text, warnings: diagnostics })
        } else if diagnostics.is_empty() {
            Err(Error::Tool { program: "clang".into(), status: output.status })
        } else {
            Err(Error::Compile { diagnostics })
        }
    }
}

/// The first function that the PTX declares and that no driver would supply.
fn unresolved(ptx: &str) -> Option<&str> {
    ptx.lines()
        .filter_map(|line| line.strip_prefix(".extern .func"))
        .filter_map(|rest| rest.trim_end_matches(['(', ')', ';']).split_whitespace().next_back())
        .find(|name| !SYSTEM_CALLS.contains(name))
}
