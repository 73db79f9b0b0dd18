//! Completions. kubectl's own, in any shell, asks a program of a fixed name for a plugin's.

use clap::Command;

use crate::kubectl::{JOBS, Kubectl};

pub const PROGRAM: &str = "kubectl_complete-vgpu";

/// Prints candidates for the last word, and then whether the shell should offer files.
pub fn main(mut root: Command, words: &[String]) {
    root.build();
    let (word, before) = words.split_last().map_or(("", words), |(word, rest)| (word, rest));
    let value_of = |flags: &[&str]| {
        let apart = before.windows(2).find(|pair| flags.contains(&&*pair[0])).map(|pair| &*pair[1]);
        let joined = || {
            before
                .iter()
                .find_map(|word| word.split_once('=').filter(|(flag, _)| flags.contains(flag)))
        };
        apart.or_else(|| Some(joined()?.1)).map(String::from)
    };
    let kubectl = Kubectl {
        namespace: value_of(&["-n", "--namespace"]),
        context: value_of(&["--context"]),
        kubeconfig: value_of(&["--kubeconfig"]),
    };
    let names = |kind| {
        let listed = kubectl.text(&[
            "get",
            kind,
            "--output=jsonpath={.items[*].metadata.name}",
            "--request-timeout=3s",
        ]);
        listed.unwrap_or_default().split_whitespace().map(String::from).collect()
    };
    let command = before.iter().find_map(|word| root.find_subcommand(word));
    let flags = || {
        command
            .unwrap_or(&root)
            .get_arguments()
            .filter_map(|arg| Some((format!("--{}", arg.get_long()?), arg)))
    };
    let last = before.last().map_or("", String::as_str);

    let candidates: Vec<String> = match (
        flags().find(|(flag, arg)| flag == last && arg.get_action().takes_values()),
        command,
    ) {
        _ if ["-n", "--namespace"].contains(&last) => names("namespaces"),
        _ if last == "--policy" => names("vgpupolicies.vgpu.spacewink.io"),
        _ if last == "--outputs" => names("persistentvolumeclaims"),
        (Some((_, arg)), _) => {
            arg.get_possible_values().iter().map(|value| value.get_name().into()).collect()
        }
        _ if word.starts_with('-') => flags().map(|(flag, _)| flag).collect(),
        (_, None) => root.get_subcommands().map(|command| command.get_name().into()).collect(),
        (_, Some(command)) if command.get_arguments().any(|arg| arg.get_id() == "job") => {
            names(JOBS)
        }
        _ => Vec::new(),
    };
    for candidate in candidates.iter().filter(|candidate| candidate.starts_with(word)) {
        println!("{candidate}");
    }
    println!(":{}", if candidates.is_empty() { 0 } else { 4 });
}
