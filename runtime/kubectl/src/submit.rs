//! `kubectl vgpu run`: a job from CUDA source or from a manifest.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde_json::{Value, json};

use crate::follow;
use crate::kubectl::{Kubectl, job_resource, list, name, output};

const SOURCE_DIR: &str = "/src";

/// Its arguments are the compiler's, `--`, and the program's. None passes through the shell's parser.
const SCRIPT: &str = r#"(
  cd /src
  found=
  for word; do
    shift
    [ "$word" != -- ] || found=1
    [ -n "$found" ] || set -- "$@" "$word"
  done
  exec vgpu cc "$@" -o /tmp/program
)
while [ "$1" != -- ]; do shift; done
shift
exec /tmp/program "$@"
"#;

#[derive(Args)]
pub struct Options {
    /// A program's sources, headers and small data files, or one manifest
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    program: Program,
    /// Print the job's name and return at once
    #[arg(short, long)]
    detach: bool,
    /// Delete the job when it ends
    #[arg(long, conflicts_with = "detach")]
    rm: bool,
}

/// What a manifest would say for itself.
#[derive(Args, Default, PartialEq)]
struct Program {
    /// Units for the job [default: 1]
    #[arg(long)]
    gpus: Option<u32>,
    /// The kind of node [default: any]
    #[arg(long, value_parser = ["any", "cpu", "gpu"])]
    backend: Option<String>,
    /// A policy profile [default: the namespace's]
    #[arg(long)]
    policy: Option<String>,
    /// A claim to keep what the program writes, for `fetch`
    #[arg(long, value_name = "CLAIM")]
    outputs: Option<String>,
    /// A flag for the compiler, such as -X=-DSIZE=4. May be repeated
    #[arg(short = 'X', long = "cc", value_name = "FLAG", allow_hyphen_values = true)]
    flags: Vec<String>,
    /// The program's arguments
    #[arg(last = true)]
    args: Vec<String>,
}

pub fn main(kubectl: &Kubectl, options: &Options) -> Result<ExitCode> {
    let job = match &options.files[..] {
        [file] if has_extension(file, &["yaml", "yml", "json"]) => {
            let is_bare = options.program == Program::default();
            ensure!(is_bare, "a manifest takes no arguments or settings: put them in the file");
            from_manifest(kubectl, file)?
        }
        files => from_source(kubectl, files, &options.program)?,
    };
    if options.detach {
        println!("{}", name(&job));
        return Ok(ExitCode::SUCCESS);
    }
    eprintln!("Created vgpujob/{}. Ctrl-C leaves it running.", name(&job));
    let kubectl = kubectl.beside(&job);
    let code = follow::main(&kubectl, name(&job))?;
    if options.rm {
        kubectl.discard(&job_resource(name(&job)));
    }
    Ok(code)
}

fn has_extension(file: &Path, any: &[&str]) -> bool {
    file.extension().is_some_and(|found| any.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

fn from_manifest(kubectl: &Kubectl, file: &Path) -> Result<Value> {
    let create = |more: &[&str]| -> Result<Vec<Value>> {
        let mut command = kubectl.command(&["create", "--filename=-", "--output=json"]);
        let input =
            std::fs::File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
        let printed = output(command.args(more).stdin(input))?;
        let objects = serde_json::Deserializer::from_str(&printed).into_iter::<Value>();
        let objects = objects.collect::<Result<Vec<_>, _>>()?;
        let all = objects.iter().flat_map(|object| list(&object["items"]).iter().chain([object]));
        Ok(all.filter(|object| object["kind"] == "VGPUJob").cloned().collect())
    };
    let count = create(&["--dry-run=client"])?.len();
    ensure!(count == 1, "{} must hold one VGPUJob, and holds {count}", file.display());
    create(&[])?.pop().context("kubectl created no VGPUJob")
}

fn from_source(kubectl: &Kubectl, files: &[PathBuf], program: &Program) -> Result<Value> {
    let mut sources = Vec::new();
    let mut draft =
        kubectl.command(&["create", "configmap", "draft", "--dry-run=client", "--output=json"]);
    let folder = tempfile::tempdir()?;
    for file in files {
        // kubectl splits a path at commas and equals signs, so it is given a folder of copies.
        let Some(name) = file.file_name().and_then(OsStr::to_str) else {
            bail!("{} is not a file", file.display())
        };
        let size =
            file.metadata().with_context(|| format!("cannot read {}", file.display()))?.len();
        ensure!(
            size <= 1 << 20,
            "{} is over 1 MiB: put it in a claim, and write a manifest",
            file.display()
        );
        ensure!(!folder.path().join(name).exists(), "two files are called {name}");
        std::fs::copy(file, folder.path().join(name))
            .with_context(|| format!("cannot read {}", file.display()))?;
        if has_extension(file, &["cu", "cpp", "cc", "cxx", "c"]) {
            sources.push(format!("./{name}"));
        }
    }
    ensure!(!sources.is_empty(), "give a .cu file, or one .yaml manifest");
    let mut map: Value =
        serde_json::from_str(&output(draft.arg("--from-file").arg(folder.path()))?)?;
    map["metadata"] = json!({"generateName": name_prefix(&sources[0])});
    map["immutable"] = true.into();
    let map = kubectl.create(&map)?;
    let map_resource = format!("configmap/{}", name(&map));

    let job = kubectl.create(&job(name(&map), &sources, program));
    let job = job.inspect_err(|_| kubectl.discard(&map_resource))?;
    let owner = json!({"apiVersion": job["apiVersion"], "kind": job["kind"], "name": name(&job), "uid": job["metadata"]["uid"]});
    let patch = json!({"metadata": {"ownerReferences": [owner]}}).to_string();
    kubectl.text(&["patch", &map_resource, "--type=merge", "--patch", &patch])?;
    Ok(job)
}

/// The start of an object's name, from a file's.
fn name_prefix(source: &str) -> String {
    let stem = source.rsplit_once('.').map_or(source, |(stem, _)| stem).to_ascii_lowercase();
    let words = stem.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let prefix: String = words.flat_map(|word| word.chars().chain(['-'])).take(32).collect();
    if prefix.is_empty() { "cuda-".into() } else { prefix }
}

fn job(name: &str, sources: &[String], program: &Program) -> Value {
    let separator = "--".to_owned();
    let words = sources.iter().chain(&program.flags).chain([&separator]).chain(&program.args);
    // The kubelet would expand $(NAME), and it turns $$ into $.
    let args: Vec<_> = words.map(|word| word.replace('$', "$$")).collect();
    let mut spec = json!({
        "gpus": program.gpus,
        "backend": program.backend,
        "policy": program.policy,
        "outputs": program.outputs.as_ref().map(|claim| json!({"claimName": claim})),
        "retries": 0,
        "container": {
            "command": ["sh", "-ec", SCRIPT, "run"],
            "args": args,
            "workingDir": vgpu_crds::OUTPUT_DIR,
            "env": [{"name": "HOME", "value": "/tmp"}],
        },
        "volumes": [{"mountPath": SOURCE_DIR, "configMapName": name}],
    });
    spec.as_object_mut().expect("written above").retain(|_, value| !value.is_null());
    json!({"apiVersion": "vgpu.spacewink.io/v1alpha1", "kind": "VGPUJob", "metadata": {"name": name}, "spec": spec})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_file_gives_a_valid_name() {
        assert_eq!(name_prefix("./My Kernel_v2.cu"), "my-kernel-v2-");
        assert_eq!(name_prefix("./\u{6838}.cu"), "cuda-");
        assert_eq!(name_prefix(&format!("./{}.cu", "a".repeat(99))).len(), 32);
    }
}
