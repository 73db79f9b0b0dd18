//! `vgpu cc`: compiles and links CUDA programs.

mod build;
mod link;
mod options;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use crate::{Error, Toolkit};
use options::{Goal, Options};

/// Runs `vgpu cc` with the arguments that follow `cc`.
pub fn main(args: Vec<OsString>) -> ExitCode {
    match Options::parse(args).and_then(run) {
        Ok(code) => code,
        Err(error @ Error::Compile { .. }) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
        Err(error) => {
            eprintln!("vgpu cc: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options) -> Result<ExitCode, Error> {
    let text = match options.goal {
        Goal::Help => options::help(),
        // Makefiles look for nvcc's `release X.Y`.
        Goal::Version => {
            let (major, minor) = crate::toolkit::RELEASE;
            format!("vgpu cc {}, for CUDA release {major}.{minor}\n", env!("CARGO_PKG_VERSION"))
        }
        _ => return build::Build { toolkit: Toolkit::locate()?, options }.run(),
    };
    // A reader that stops early, such as `head`, is no failure.
    let _ = io::stdout().write_all(text.as_bytes());
    Ok(ExitCode::SUCCESS)
}
