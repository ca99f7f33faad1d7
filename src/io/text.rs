//! Small text files, and JSON as people like to read it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Serialize;
use serde_json::Value;

use crate::{Error, Result};

/// The text of a file, or of standard input for `-`. A byte order mark selects its encoding.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let read = || {
        let bytes: Box<dyn Read> =
            if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        io::read_to_string(DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes))
    };
    read().map_err(|source| Error::Io { path: path.into(), source })
}

/// Indented JSON with a final newline. Lists of numbers stay on one line.
pub fn json_text(document: &impl Serialize) -> String {
    fn write(value: &Value, depth: usize, out: &mut String) {
        let (brackets, items): (_, Vec<(Option<&String>, &Value)>) = match value {
            Value::Object(fields) if !fields.is_empty() => {
                ("{}", fields.iter().map(|(k, v)| (Some(k), v)).collect())
            }
            Value::Array(items) if items.iter().any(|item| item.is_object() || item.is_array()) => {
                ("[]", items.iter().map(|item| (None, item)).collect())
            }
            flat => return out.push_str(&flat.to_string()),
        };
        for (index, (key, item)) in items.into_iter().enumerate() {
            out.push_str(if index == 0 { &brackets[..1] } else { "," });
            out.push_str(&format!("\n{:1$}", "", 2 * depth + 2));
            if let Some(key) = key {
                out.push_str(&format!("{}: ", Value::from(key.as_str())));
            }
            write(item, depth + 1, out);
        }
        out.push_str(&format!("\n{:2$}{}", "", &brackets[1..], 2 * depth));
    }
    let mut out = String::new();
    write(&serde_json::to_value(document).expect("our documents have only text keys"), 0, &mut out);
    out + "\n"
}
