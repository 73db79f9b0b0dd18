//! nvcc's command line. Its grammar (`-arch=x`, `-arch x`, `-Ia,b`, `-lib` beside `-lm`) is not one
//! that an argument library reads, so one table describes it.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::device::DEFAULT_ARCH;
use crate::{Error, PtxOptions};

/// The compute capabilities that PTX is written for. PTX also runs on every later card.
const ARCHS: [u32; 10] = [50, 52, 53, 60, 61, 62, 70, 72, 75, 80];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Goal {
    #[default]
    Link,
    Run,
    Archive,
    Object,
    Ptx,
    /// Preprocessed text or dependencies, as this clang flag selects.
    Preprocess(&'static str),
    Help,
    Version,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Cuda,
    C,
    Cxx,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Cudart {
    #[default]
    Static,
    Shared,
    None,
}

#[derive(Debug, Default)]
pub(super) struct Options {
    pub goal: Goal,
    pub inputs: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    pub language: Option<Language>,
    pub device: PtxOptions,
    pub standard: Option<String>,
    /// For compiling host code, and for the link, which also needs flags such as `-fopenmp`.
    pub host_flags: Vec<String>,
    pub link_flags: Vec<String>,
    pub cudart: Cudart,
    pub run_args: Vec<String>,
    pub verbose: bool,
    archs: Vec<u32>,
    forward_unknown: bool,
}

type Applied = Result<(), String>;

#[derive(Clone, Copy)]
enum Action {
    Goal(Goal),
    Switch(fn(&mut Options)),
    /// Takes `-flag value` or `-flag=value`; a one-letter flag also takes `-Fvalue`.
    Value(fn(&mut Options, &str) -> Applied),
    /// Like `Value`, once for each item of a comma-separated list.
    List(fn(&mut Options, &str)),
    /// Passed to the host compiler as it is.
    Host,
    Unsupported,
}
use Action::{Host, List, Switch, Unsupported, Value};

/// Each flag's spellings, its help, and its effect.
#[rustfmt::skip]
const FLAGS: &[(&str, &str, Action)] = &[
    ("-o --output-file", "FILE: where the output goes", Value(|o, v| set(&mut o.output, Some(v.into())))),
    ("-c --compile", "compile each source to an object", Action::Goal(Goal::Object)),
    ("-ptx --ptx", "compile each source's device code to PTX", Action::Goal(Goal::Ptx)),
    ("-lib --lib", "make a static library", Action::Goal(Goal::Archive)),
    ("-link --link", "make a program (the default)", Action::Goal(Goal::Link)),
    ("-shared --shared", "make a shared library", Switch(|o| o.link_flags.push("-shared".into()))),
    ("-run --run", "make a program and run it", Action::Goal(Goal::Run)),
    ("-run-args --run-args", "A,B: the arguments for -run", List(|o, v| o.run_args.push(v.into()))),
    ("-E --preprocess", "preprocess", Action::Goal(Goal::Preprocess("-E"))),
    ("-M --generate-dependencies", "list the included files for make", Action::Goal(Goal::Preprocess("-M"))),
    ("-MM --generate-nonsystem-dependencies", "the same, without system headers", Action::Goal(Goal::Preprocess("-MM"))),
    ("-MD -MMD -MP", "list them while compiling", Host),
    ("-MF --dependency-output", "FILE: where that list goes", Value(|o, v| pair(&mut o.host_flags, "-MF", v))),
    ("-MT --dependency-target-name", "NAME: its target", Value(|o, v| pair(&mut o.host_flags, "-MT", v))),
    ("-x --x", "cu|c|c++: the language of every source", Value(language)),
    ("-std --std", "c++17: the C++ standard", Value(|o, v| set(&mut o.standard, Some(v.into())))),
    ("-D --define-macro", "NAME[=VALUE]: define a macro", Value(|o, v| { o.device.defines.push(v.into()); Ok(()) })),
    ("-U --undefine-macro", "NAME: undefine a macro", List(|o, v| o.device.clang_flags.push(format!("-U{v}").into()))),
    ("-I --include-path", "DIR: search it for headers", List(|o, v| o.device.include_dirs.push(v.into()))),
    ("-isystem --system-include", "DIR: search it for system headers", List(|o, v| o.device.clang_flags.extend(["-isystem".into(), v.into()]))),
    ("-include --pre-include", "FILE: include it first", List(|o, v| o.device.clang_flags.extend(["-include".into(), v.into()]))),
    ("-L --library-path", "DIR: search it for libraries", List(|o, v| o.link_flags.push(format!("-L{v}")))),
    ("-l --library", "NAME: link a library", List(library)),
    ("-cudart --cudart", "static|shared|none: how libcudart is linked", Value(cudart)),
    ("-O --optimize", "N: optimise host code (device code always is)", Value(|o, v| { o.host_flags.push(format!("-O{v}")); Ok(()) })),
    ("-g --debug", "debug information for host code", Switch(|o| o.host_flags.push("-g".into()))),
    ("-lineinfo --generate-line-info -G --device-debug", "source positions in device code", Switch(|o| o.device.line_info = true)),
    ("-arch --gpu-architecture", "sm_75: the compute capability", Value(arch)),
    ("-gencode --generate-code", "arch=compute_75,code=...: the same", Value(gencode)),
    ("-fmad --fmad", "true|false: fuse multiplies and adds", Value(|o, v| set(&mut o.device.fmad, boolean(v)?))),
    ("-ftz --ftz", "true|false: flush subnormal floats to zero", Value(|o, v| set(&mut o.device.ftz, boolean(v)?))),
    ("-use_fast_math --use_fast_math", "-ftz=true -fmad=true; functions stay accurate", Switch(|o| (o.device.ftz, o.device.fmad) = (true, true))),
    ("-default-stream --default-stream", "legacy|per-thread: what stream 0 means", Value(default_stream)),
    ("-Xcompiler --compiler-options", "A,B: flags for the host compiler", List(|o, v| o.host_flags.extend(v.split_whitespace().map(String::from)))),
    ("-Xlinker --linker-options", "A,B: flags for the linker", List(|o, v| o.link_flags.extend(v.split_whitespace().map(|flag| format!("-Wl,{flag}"))))),
    ("-pg -pthread -fPIC -fopenmp -Wall -Wextra", "passed to the host compiler", Host),
    ("-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler", "pass it the unknown flags that follow", Switch(|o| o.forward_unknown = true)),
    ("-w --disable-warnings", "print no warnings", Switch(|o| o.device.clang_flags.push("-w".into()))),
    ("-Werror --Werror", "all-warnings: make warnings errors", List(|o, v| o.device.clang_flags.extend((v == "all-warnings").then(|| "-Werror".into())))),
    ("-v --verbose", "print the host commands", Switch(|o| o.verbose = true)),
    ("-V --version", "print the version", Action::Goal(Goal::Version)),
    ("-h --help", "print this text", Action::Goal(Goal::Help)),
    ("-rdc --relocatable-device-code", "false: true is not supported", Value(|_, v| if boolean(v)? { Err("not supported".into()) } else { Ok(()) })),
    ("-dc --device-c -dlink --device-link -cubin --cubin -fatbin --fatbin -optix-ir --optix-ir", "not supported", Unsupported),
    ("-m64 --m64 -expt-relaxed-constexpr --expt-relaxed-constexpr -extended-lambda --extended-lambda \
      -expt-extended-lambda --expt-extended-lambda -Wno-deprecated-gpu-targets --Wno-deprecated-gpu-targets \
      -restrict --restrict \
      -res-usage --resource-usage -allow-unsupported-compiler --allow-unsupported-compiler \
      -src-in-ptx --source-in-ptx -extra-device-vectorization --extra-device-vectorization",
        "accepted, with no effect", Switch(|_| ())),
    ("-code --gpu-code -ccbin --compiler-bindir -Xptxas --ptxas-options -Xcudafe -Xfatbin -Xnvlink \
      -maxrregcount --maxrregcount -prec-div --prec-div -prec-sqrt --prec-sqrt -t --threads \
      -diag-suppress --diag-suppress -cudadevrt --cudadevrt",
        "VALUE: accepted, with no effect", Value(|_, _| Ok(()))),
];

fn set<T>(field: &mut T, value: T) -> Applied {
    *field = value;
    Ok(())
}

fn pair(flags: &mut Vec<String>, flag: &str, value: &str) -> Applied {
    flags.extend([flag.into(), value.into()]);
    Ok(())
}

fn choice<T: Copy>(value: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let found = choices.iter().find(|(name, _)| *name == value).map(|&(_, choice)| choice);
    let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    found.ok_or_else(|| format!("expected one of {}", names()))
}

fn boolean(value: &str) -> Result<bool, String> {
    choice(value, &[("true", true), ("false", false)])
}

fn language(options: &mut Options, value: &str) -> Applied {
    let choices = [("cu", Language::Cuda), ("c", Language::C), ("c++", Language::Cxx)];
    set(&mut options.language, Some(choice(value, &choices)?))
}

fn cudart(options: &mut Options, value: &str) -> Applied {
    let choices = [("static", Cudart::Static), ("shared", Cudart::Shared), ("none", Cudart::None)];
    set(&mut options.cudart, choice(value, &choices)?)
}

fn library(options: &mut Options, name: &str) {
    // `-cudart` decides how the runtime is linked, and it has no separate device half.
    if !matches!(name, "cudart" | "cudart_static" | "cudadevrt") {
        options.link_flags.push(format!("-l{name}"));
    }
}

fn default_stream(options: &mut Options, value: &str) -> Applied {
    if choice(value, &[("legacy", false), ("null", false), ("per-thread", true)])? {
        options.device.defines.push("CUDA_API_PER_THREAD_DEFAULT_STREAM=1".into());
    }
    Ok(())
}

fn arch(options: &mut Options, value: &str) -> Applied {
    if !matches!(value, "native" | "all" | "all-major") {
        let digits = value.strip_prefix("sm_").or(value.strip_prefix("compute_"));
        let number = digits.and_then(|digits| digits.trim_end_matches(['a', 'f']).parse().ok());
        options.archs.push(number.ok_or("expected a name such as sm_75")?);
    }
    Ok(())
}

fn gencode(options: &mut Options, value: &str) -> Applied {
    let name = value.split(',').find_map(|part| part.strip_prefix("arch="));
    arch(options, name.ok_or("expected arch=compute_75,code=...")?)
}

/// A program holds one PTX module for each source, so pick the one that runs in the most places:
/// the newest asked for that a CPU slice has, or else the oldest.
fn choose_arch(asked: &[u32]) -> u32 {
    let runnable = asked.iter().copied().filter(|&arch| arch <= DEFAULT_ARCH).max();
    let wanted = runnable.or(asked.iter().copied().min()).unwrap_or(DEFAULT_ARCH);
    ARCHS.into_iter().rfind(|&arch| arch <= wanted).unwrap_or(ARCHS[0])
}

fn find(name: &str) -> Option<Action> {
    let row = FLAGS.iter().find(|(names, ..)| names.split_whitespace().any(|known| known == name));
    row.map(|&(.., action)| action)
}

/// The flag that `argument` spells, and the value attached to it.
fn split(argument: &str) -> Option<(Action, Option<&str>)> {
    let whole = || Some((find(argument)?, None));
    let assigned = || argument.split_once('=').and_then(|(name, v)| Some((find(name)?, Some(v))));
    let joined = || {
        let (name, value) = argument.split_at_checked(2)?;
        let joins = ["-D", "-U", "-I", "-L", "-l", "-O", "-t"].contains(&name)
            && (name != "-t" || value.parse::<u32>().is_ok());
        Some((find(name).filter(|_| joins)?, Some(value)))
    };
    whole().or_else(assigned).or_else(joined)
}

impl Options {
    pub fn parse(arguments: Vec<OsString>) -> Result<Self, Error> {
        let mut options = Self::default();
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            match argument.to_str() {
                Some(flag) if flag.starts_with('-') => options
                    .apply(flag, &mut arguments)
                    .map_err(|why| Error::Usage(format!("{flag}: {why}")))?,
                _ => options.inputs.push(argument.into()),
            }
        }
        options.device.arch = choose_arch(&options.archs);
        Ok(options)
    }

    fn apply(&mut self, flag: &str, rest: &mut impl Iterator<Item = OsString>) -> Applied {
        let (action, attached) = split(flag)
            .or(self.forward_unknown.then_some((Host, None)))
            .ok_or("unknown flag; `vgpu cc --help` lists them")?;
        let mut value = || match attached {
            Some(value) => Ok(value.to_owned()),
            None => rest.next().ok_or("needs a value")?.into_string().or(Err("value is not UTF-8")),
        };
        match action {
            Value(apply) => apply(self, &value()?)?,
            List(apply) => {
                let list = value()?;
                // A flag meant for the linker keeps its own commas.
                match list.starts_with("-Wl,") {
                    true => apply(self, &list),
                    false => list.split(',').for_each(|item| apply(self, item)),
                }
            }
            Unsupported => return Err("not supported".into()),
            _ if attached.is_some() => return Err("takes no value".into()),
            Action::Goal(goal) => self.goal = goal,
            Switch(apply) => apply(self),
            Host => self.host_flags.push(flag.into()),
        }
        Ok(())
    }
}

pub(super) fn help() -> String {
    let mut text =
        String::from("Compile CUDA C++ with nvcc's flags.\n\nUsage: vgpu cc [FLAGS] FILE...\n\n");
    for (names, help, _) in FLAGS {
        let names: Vec<_> = names.split_whitespace().collect();
        let lines: Vec<_> = names.chunks(4).map(|chunk| chunk.join(", ")).collect();
        text += &format!("  {}\n        {help}\n", lines.join(",\n  "));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Options, String> {
        Options::parse(line.split(' ').map(Into::into).collect()).map_err(|e| e.to_string())
    }

    #[test]
    fn values_attach_in_each_of_nvccs_ways() {
        let o = parse("-Ia,b -I c --include-path=d -DN=4 -O2 -lm -lineinfo -lib a.cu").unwrap();
        assert_eq!(o.device.include_dirs, ["a", "b", "c", "d"].map(PathBuf::from));
        assert_eq!(o.device.defines, ["N=4"]);
        assert_eq!((o.host_flags, o.link_flags), (vec!["-O2".into()], vec!["-lm".into()]));
        assert_eq!((o.goal, o.device.line_info), (Goal::Archive, true));
    }

    #[test]
    fn one_architecture_is_chosen() {
        let arch = |line| parse(line).unwrap().device.arch;
        assert_eq!(arch("-arch=native"), 75);
        assert_eq!(arch("-arch sm_35"), 50);
        assert_eq!(arch("-arch=sm_90a"), 80);
        assert_eq!(
            arch("-gencode arch=compute_61,code=sm_61 -gencode=arch=compute_86,code=sm_86"),
            61
        );
    }

    #[test]
    fn bad_flags_are_named() {
        assert_eq!(parse("-o").unwrap_err(), "-o: needs a value");
        assert_eq!(parse("-fmad=no").unwrap_err(), "-fmad=no: expected one of true, false");
        assert_eq!(parse("-cubin").unwrap_err(), "-cubin: not supported");
        assert_eq!(parse("-forward-unknown-to-host-compiler -mavx").unwrap().host_flags, ["-mavx"]);
        assert!(parse("--frob").unwrap_err().starts_with("--frob: unknown flag"));
    }
}
