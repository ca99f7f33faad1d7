//! Runs the `plurifit` commands that the README and the docs show in `sh` blocks.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;

use crate::command::Folder;

#[test]
fn every_command_in_the_manual_succeeds() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in
        docs.chain([root.join("README.md")]).filter(|page| page.extension().is_some_and(|end| end == "md"))
    {
        let (text, folder) = (std::fs::read_to_string(&page).unwrap(), Folder::new());
        std::os::unix::fs::symlink(root.join("assets"), folder.path().join("assets")).unwrap();
        let blocks = text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
        for arguments in blocks.flat_map(str::lines).filter_map(|line| line.strip_prefix("plurifit ")) {
            let line =
                ["-c", &format!("\"$0\" {arguments}"), env!("CARGO_BIN_EXE_plurifit")].map(String::from);
            let output = Command::new("sh").args(line).current_dir(folder.path()).output().unwrap();
            assert!(
                output.status.success(),
                "{page:?}: {arguments}: {}",
                String::from_utf8_lossy(&output.stderr)
            );
            count += 1;
        }
    }
    assert!(count >= 20, "{count}");
}
