//! A temporary text copy of a binary table.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use super::TableSource;
use super::layout::Origin;
use crate::io::cell_writer::{push_number, push_quoted};
use crate::{Error, Result};

/// Comma-separated text with one line for each row, so that line numbers are row numbers.
pub(super) struct Spool {
    file: BufWriter<File>,
    line: Vec<u8>,
    /// The column that is being written.
    column: usize,
}

impl Spool {
    pub(super) fn new() -> Result<Self> {
        Ok(Self { file: BufWriter::new(tempfile::tempfile().map_err(failed)?), line: Vec::new(), column: 0 })
    }

    pub(super) fn move_to(&mut self, column: usize) {
        self.line.resize(self.line.len() + column.saturating_sub(self.column), b',');
        self.column = column;
    }

    pub(super) fn number(&mut self, value: f64) {
        push_number(&mut self.line, value);
    }

    pub(super) fn text(&mut self, text: &str) {
        match text.contains(['\r', '\n']) {
            true => push_quoted(&mut self.line, &text.replace("\r\n", " ").replace(['\r', '\n'], " ")),
            false => push_quoted(&mut self.line, text),
        }
    }

    pub(super) fn end_row(&mut self) -> Result<()> {
        self.line.push(b'\n');
        self.file.write_all(&self.line).map_err(failed)?;
        self.line.clear();
        self.column = 0;
        Ok(())
    }

    /// The table that was written, unless it is blank.
    pub(super) fn open(self, path: &Path, origin: Origin) -> Result<Option<TableSource>> {
        TableSource::from_text(
            self.file.into_inner().map_err(|error| failed(error.into_error()))?,
            path,
            origin,
        )
    }
}

fn failed(source: std::io::Error) -> Error {
    Error::Io { path: std::env::temp_dir(), source }
}
