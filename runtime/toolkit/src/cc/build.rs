//! The steps from sources to the output that the command line asks for.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use super::options::{Goal, Language, Options};
use crate::{Error, PtxOptions, Toolkit};

pub(super) struct Build {
    pub toolkit: Toolkit,
    pub options: Options,
}

impl Build {
    pub fn run(&self) -> Result<ExitCode, Error> {
        self.check_files()?;
        match self.options.goal {
            Goal::Ptx | Goal::Object | Goal::Preprocess(_) => {
                self.options.inputs.iter().try_for_each(|source| self.translate(source))?;
                Ok(ExitCode::SUCCESS)
            }
            _ => self.combine(),
        }
    }

    fn check_files(&self) -> Result<(), Error> {
        let Options { inputs, output, goal, .. } = &self.options;
        if inputs.is_empty() {
            return Err(Error::Usage("no input files; see `vgpu cc --help`".into()));
        }
        let one_each = matches!(goal, Goal::Ptx | Goal::Object | Goal::Preprocess(_));
        if one_each && output.is_some() && inputs.len() > 1 {
            return Err(Error::Usage("-o names one file, but each source makes its own".into()));
        }
        let output = output.as_ref().and_then(|output| output.canonicalize().ok());
        for input in inputs {
            if Some(input.canonicalize().map_err(Error::file("read", input))?) == output {
                return Err(Error::Usage(format!("-o would overwrite {}", input.display())));
            }
        }
        Ok(())
    }

    /// `None` for a file that goes straight to the linker.
    fn language(&self, input: &Path) -> Result<Option<Language>, Error> {
        let extension = input.extension().and_then(|extension| extension.to_str());
        let versioned_library = input.to_string_lossy().contains(".so.");
        Ok(match (extension, self.options.language) {
            (Some("o" | "a" | "so"), _) => None,
            _ if versioned_library => None,
            (_, Some(language)) => Some(language),
            (Some("cu"), _) => Some(Language::Cuda),
            (Some("c"), _) => Some(Language::C),
            (Some("cc" | "cpp" | "cxx" | "C"), _) => Some(Language::Cxx),
            _ => {
                let name = input.display();
                return Err(Error::Usage(format!("{name}: unknown kind of file; try `-x cu`")));
            }
        })
    }

    /// Makes one output from one source.
    fn translate(&self, source: &Path) -> Result<(), Error> {
        let output = |extension| {
            let default =
                || Path::new(source.file_name().unwrap_or_default()).with_extension(extension);
            self.options.output.clone().unwrap_or_else(default)
        };
        match (self.options.goal, self.language(source)?) {
            (Goal::Ptx, Some(Language::Cuda)) => write(&output("ptx"), &self.ptx(source)?),
            (Goal::Object, Some(language)) => self.compile(source, language, &output("o")),
            (Goal::Preprocess(flag), Some(language)) => {
                let mut clang = self.host_compiler(source, language);
                let output = self.options.output.as_deref().unwrap_or(Path::new("-"));
                self.execute(clang.arg(flag).arg(source).arg("-o").arg(output))
            }
            _ => Err(Error::Usage(format!("{}: nothing to compile in it", source.display()))),
        }
    }

    /// Makes one program or library from all the inputs.
    fn combine(&self) -> Result<ExitCode, Error> {
        let scratch = scratch()?;
        let mut objects = Vec::new();
        for (index, input) in self.options.inputs.iter().enumerate() {
            let Some(language) = self.language(input)? else {
                objects.push(input.clone());
                continue;
            };
            let stem = input.file_stem().unwrap_or_default().display();
            let object = scratch.path().join(format!("{index}-{stem}.o"));
            self.compile(input, language, &object)?;
            objects.push(object);
        }
        let output = |default: &str| self.options.output.clone().unwrap_or(PathBuf::from(default));
        if self.options.goal == Goal::Archive {
            // `ar` adds to an archive that exists, so make a new one.
            let (fresh, archive) = (scratch.path().join("library.a"), output("a.a"));
            self.execute(Command::new("ar").arg("rcs").arg(&fresh).args(objects))?;
            fs::copy(fresh, &archive).map_err(Error::file("write", &archive))?;
            return Ok(ExitCode::SUCCESS);
        }
        let program = output("a.out");
        self.link(&objects, &program, scratch.path())?;
        if self.options.goal != Goal::Run {
            return Ok(ExitCode::SUCCESS);
        }
        let mut program = Command::new(Path::new(".").join(program));
        match self.execute(program.args(&self.options.run_args)) {
            Err(Error::Tool { status, .. }) if status.code().is_some() => {
                Ok(ExitCode::from(status.code().unwrap_or(1) as u8))
            }
            result => result.map(|()| ExitCode::SUCCESS),
        }
    }

    /// The options that both passes over a CUDA source share.
    fn cuda_options(&self, source: &Path) -> PtxOptions {
        let mut options = self.options.device.clone();
        // Both passes derive the names of file-local kernels and variables from this.
        let mut unit = DefaultHasher::new();
        (source, &options.defines).hash(&mut unit);
        options.clang_flags.push(format!("-cuid={:x}", unit.finish()).into());
        options.clang_flags.extend(self.standard().map(Into::into));
        options
    }

    fn standard(&self) -> Option<String> {
        // The headers need C++11, which older code nearly always also is.
        let standard = self.options.standard.as_deref()?.replace("++03", "++11");
        Some(format!("-std={}", standard.replace("c++", "gnu++")))
    }

    fn ptx(&self, source: &Path) -> Result<String, Error> {
        let mut options = self.cuda_options(source);
        if io::stderr().is_terminal() {
            options.clang_flags.push("-fcolor-diagnostics".into());
        }
        // Host code is parsed in this pass too, so it must see the host's macros and headers.
        let preprocessor =
            |flag: &&String| flag.len() > 2 && ["-D", "-I"].iter().any(|f| flag.starts_with(f));
        options
            .clang_flags
            .extend(self.options.host_flags.iter().filter(preprocessor).map(Into::into));
        let ptx = self.toolkit.compile_file(source, &options)?;
        // A host pass would repeat the warnings.
        if self.options.goal == Goal::Ptx {
            eprint!("{}", ptx.warnings);
        }
        Ok(ptx.text)
    }

    fn host_compiler(&self, source: &Path, language: Language) -> Command {
        let mut clang;
        if language == Language::Cuda {
            let options = self.cuda_options(source);
            clang = self.toolkit.clang_cuda(&options);
            clang.args(["--cuda-host-only", "-include"]);
            clang.arg(self.toolkit.include().join("cuda_runtime.h"));
            options.add_source_flags(&mut clang);
        } else {
            clang = self.toolkit.clang();
            match language {
                Language::C => clang.args(["-x", "c"]),
                _ => clang.args(["-x", "c++"]).args(self.standard()),
            };
            clang.arg("-Qunused-arguments").arg("-isystem").arg(self.toolkit.include());
            self.options.device.add_source_flags(&mut clang);
        }
        if self.options.link_flags.iter().any(|flag| flag == "-shared") {
            clang.arg("-fPIC");
        }
        clang.arg("-Wno-unknown-warning-option").args(&self.options.host_flags);
        clang
    }

    fn compile(&self, source: &Path, language: Language, object: &Path) -> Result<(), Error> {
        let mut clang = self.host_compiler(source, language);
        let scratch = scratch()?;
        if language == Language::Cuda {
            let image = scratch.path().join("module.ptx");
            write(&image, &(self.ptx(source)? + "\0"))?;
            clang.args(["-Xclang", "-fcuda-include-gpubinary", "-Xclang"]).arg(image);
        }
        self.execute(clang.arg("-c").arg(source).arg("-o").arg(object))
    }

    pub fn execute(&self, command: &mut Command) -> Result<(), Error> {
        if self.options.verbose {
            eprintln!("{command:?}");
        }
        self.toolkit.run(command)
    }
}

fn scratch() -> Result<tempfile::TempDir, Error> {
    tempfile::tempdir().map_err(Error::file("make a folder in", &std::env::temp_dir()))
}

pub(super) fn write(path: &Path, text: &str) -> Result<(), Error> {
    match path == Path::new("-") {
        true => io::stdout().write_all(text.as_bytes()),
        false => fs::write(path, text),
    }
    .map_err(Error::file("write", path))
}
