//! The command line, run in a folder of its own.

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &std::path::Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The standard output and standard error of a call that ends with `status`. Spaces part the arguments.
    fn call(&self, line: &str, status: i32) -> [String; 2] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plurifit"));
        let output = command.current_dir(&self.0).args(line.split(' ')).output().unwrap();
        let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{line}: {}", texts[1]);
        texts
    }

    pub fn run(&self, line: &str) -> String {
        let [output, _] = self.call(line, 0);
        output
    }

    pub fn json(&self, line: &str) -> Value {
        self.run(line).parse().unwrap()
    }

    /// Asserts that a call prints nothing but a message with these words.
    pub fn refuses(&self, line: &str, status: i32, words: &str) {
        let [output, message] = self.call(line, status);
        assert!(output.is_empty() && message.contains(words), "{line}: {message}");
    }
}
