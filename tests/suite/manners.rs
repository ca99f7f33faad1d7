//! Help, completions and closed pipes.

use std::path::Path;
use std::process::Stdio;

use assert_cmd::Command;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_plurifit");

/// Standard output on success, and otherwise standard error. The arguments are parted by `|`.
pub fn run(folder: &Path, arguments: &str, status: i32) -> String {
    let done = Command::new(PROGRAM).current_dir(folder).args(arguments.split('|')).assert().code(status);
    let output = done.get_output().clone();
    String::from_utf8(if status == 0 { output.stdout } else { output.stderr }).unwrap()
}

#[test]
fn every_command_has_examples_and_completes() {
    let here = Path::new(".");
    let help = run(here, "--help", 0);
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<&str> = names.filter(|name| !["", "help"].contains(name)).collect();
    assert!(names.len() >= 8, "{names:?}");
    let scripts = ["bash", "zsh", "fish"].map(|shell| run(here, &format!("completions|{shell}"), 0));
    for name in names {
        assert!(run(here, &format!("{name}|--help"), 0).contains(&format!("\n  plurifit {name} ")), "{name}");
        assert!(scripts.iter().all(|script| script.contains(name) && script.contains("plot")), "{name}");
    }
}

#[test]
fn a_closed_pipe_is_met_with_silence() {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), "simulate|overlapping|-o|lines.csv|--truth|lines.json", 0);
    let commands = [
        "simulate|ring",
        "fit|lines.csv|y ~ x|--json",
        "assign|lines.json|lines.csv",
        "predict|lines.json|lines.csv",
        "risk|lines.json|lines.csv|--truth|lines.json|--plot|-",
        "completions|bash",
        "--help",
    ];
    for command in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut process = std::process::Command::new(PROGRAM);
        process.current_dir(folder.path()).args(command.split('|')).stdout(writer).stderr(Stdio::piped());
        let output = process.output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{command}: {output:?}");
    }
}
