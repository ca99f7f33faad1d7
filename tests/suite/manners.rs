//! Help, completions and closed pipes.

use std::process::{Command, Stdio};

use crate::command::Folder;

#[test]
fn every_command_has_examples_and_completes() {
    let folder = Folder::new();
    let help = folder.run("--help");
    let listed = help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let names: Vec<&str> = names.filter(|name| !["", "help"].contains(name)).collect();
    assert!(names.len() >= 8, "{names:?}");
    let scripts = ["bash", "zsh", "fish"].map(|shell| folder.run(&format!("completions {shell}")));
    for name in names {
        assert!(folder.run(&format!("{name} --help")).contains(&format!("\n  plurifit {name} ")), "{name}");
        assert!(scripts.iter().all(|script| script.contains(name) && script.contains("plot")), "{name}");
    }
}

#[test]
fn a_closed_pipe_is_met_with_silence() {
    let folder = Folder::new();
    folder.run("simulate overlapping -o lines.csv --truth lines.json");
    let commands = [
        "simulate ring",
        "fit lines.csv y~x --json",
        "assign lines.json lines.csv",
        "predict lines.json lines.csv",
        "risk lines.json lines.csv --truth lines.json --plot -",
        "completions bash",
        "--help",
    ];
    for command in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut process = Command::new(env!("CARGO_BIN_EXE_plurifit"));
        process.current_dir(folder.path()).args(command.split(' ')).stdout(writer).stderr(Stdio::piped());
        let output = process.output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{command}: {output:?}");
    }
}
