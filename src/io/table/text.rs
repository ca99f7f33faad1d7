//! A table's text, which can be read any number of times, in blocks of whole records.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::layout::{Layout, SAMPLE};
use super::records::{Separator, count_lines, whole_records};
use crate::{Error, Result};

/// A block and its cells fit in a core's own cache.
pub(super) const BLOCK: usize = 128 << 10;
const MAX_RECORD: usize = 4 << 20;

#[derive(Debug)]
pub(super) struct Text {
    file: Mutex<File>,
    /// The name by which the user knows it.
    pub path: PathBuf,
    pub length: u64,
}

/// Whole records.
pub(super) struct Block {
    bytes: Vec<u8>,
    pub index: usize,
    pub line: usize,
    pub is_last: bool,
}

/// The blocks of a table's rows, in order.
pub(super) struct Blocks<'a> {
    text: &'a Text,
    reader: Box<dyn Read + Send + 'a>,
    separator: Separator,
    /// The start of the next block, its index and its line.
    rest: Vec<u8>,
    index: usize,
    line: usize,
    is_done: bool,
}

/// A position of one's own in a shared file.
struct Cursor<'a>(&'a Mutex<File>, u64);

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.1))?;
        file.read(buffer).inspect(|&length| self.1 += length as u64)
    }
}

impl Text {
    pub(super) fn new(file: File, path: &Path) -> io::Result<Self> {
        Ok(Self { length: file.metadata()?.len(), file: Mutex::new(file), path: path.to_owned() })
    }

    /// The first lines: enough to judge the layout by.
    pub(super) fn head(&self) -> Result<String> {
        const STEP: usize = 32 << 10;
        let (mut reader, mut bytes, mut lines) = (self.reader(), Vec::new(), 0);
        loop {
            let start = bytes.len();
            if !self.fill(&mut reader, &mut bytes, STEP)? {
                break;
            }
            lines += count_lines(&bytes[start..]);
            if lines > 2 * SAMPLE || bytes.len() > if lines > 10 { 8 * BLOCK } else { MAX_RECORD } {
                let end =
                    memchr::memrchr2(b'\n', b'\r', &bytes[..bytes.len() - 1]).ok_or_else(|| too_long(1))?;
                bytes.truncate(end + 1 + usize::from(bytes[end..].starts_with(b"\r\n")));
                break;
            }
        }
        if bytes.iter().filter(|&&byte| byte == 0).count() * 4 > bytes.len() {
            return Err(not_text(1));
        }
        Block { bytes, index: 0, line: 1, is_last: false }.into_text()
    }

    pub(super) fn blocks(&self, layout: &Layout) -> Result<Blocks<'_>> {
        let mut reader = self.reader();
        self.fill(&mut reader, &mut Vec::new(), layout.offset)?;
        let (separator, line) = (layout.separator, layout.line);
        Ok(Blocks { text: self, reader, separator, rest: Vec::new(), index: 0, line, is_done: false })
    }

    /// The text as UTF-8, without a byte-order mark.
    fn reader(&self) -> Box<dyn Read + Send + '_> {
        Box::new(
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(Cursor(&self.file, 0)),
        )
    }

    /// Appends `count` bytes, and tells whether there were that many.
    fn fill(&self, reader: &mut dyn Read, bytes: &mut Vec<u8>, count: usize) -> Result<bool> {
        bytes.reserve_exact(count);
        let read = reader.take(count as u64).read_to_end(bytes);
        Ok(read.map_err(|source| Error::Io { path: self.path.clone(), source })? == count)
    }
}

impl Blocks<'_> {
    pub(super) fn read(&mut self) -> Result<Block> {
        let mut bytes = std::mem::take(&mut self.rest);
        let is_last = loop {
            if !self.text.fill(&mut self.reader, &mut bytes, BLOCK)? {
                break true;
            }
            match whole_records(&bytes, self.separator) {
                0 if bytes.len() > MAX_RECORD => return Err(too_long(self.line)),
                0 => {}
                whole => {
                    self.rest = bytes.split_off(whole);
                    break false;
                }
            }
        };
        let block = Block { bytes, index: self.index, line: self.line, is_last };
        self.index += 1;
        self.line += count_lines(&block.bytes);
        Ok(block)
    }
}

impl Iterator for Blocks<'_> {
    type Item = Result<Block>;

    fn next(&mut self) -> Option<Result<Block>> {
        let block = (!self.is_done).then(|| self.read())?;
        self.is_done = !block.as_ref().is_ok_and(|block| !block.is_last);
        Some(block)
    }
}

impl Block {
    pub(super) fn into_text(self) -> Result<String> {
        String::from_utf8(self.bytes).map_err(|error| {
            not_text(self.line + count_lines(&error.as_bytes()[..error.utf8_error().valid_up_to()]))
        })
    }
}

fn not_text(line: usize) -> Error {
    Error::Data(format!("line {line} is not UTF-8 text; save the table as \"CSV UTF-8\" or as xlsx"))
}

fn too_long(line: usize) -> Error {
    let limit = MAX_RECORD >> 20;
    Error::Limit(format!(
        "line {line} is longer than the limit of {limit} MB, or has a quote that is never closed"
    ))
}
