//! Table files. Workbooks and Parquet files are first written out as text, so that one reader serves all.

mod cells;
mod dates;
mod decode;
mod grid;
mod header;
mod join;
mod layout;
mod notation;
#[cfg(feature = "parquet")]
mod parquet;
mod records;
mod spool;
mod text;
mod workbook;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

pub(super) use decode::Decoder;
pub(super) use grid::Grid;
use join::Joiner;
use layout::{Layout, Origin};
pub(super) use notation::is_value;
use text::{BLOCK, Text};

use crate::data::{Column, Table};
use crate::{Error, Result, Runtime};

/// A table in a file or on standard input, which can be read more than once.
#[derive(Debug)]
pub struct TableSource {
    text: Text,
    layout: Layout,
}

impl TableSource {
    /// Opens a delimited text file, an xlsx workbook or a Parquet file, whatever its name, and finds its
    /// columns. `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |source| Error::Io { path: path.to_owned(), source };
        let file = seekable(path).map_err(failed)?;
        let mut magic = Vec::new();
        (&file).rewind().and_then(|()| (&file).take(8).read_to_end(&mut magic)).map_err(failed)?;
        let refuse = |what| Err(Error::Data(format!("{} is {what}", path.display())));
        let source = match magic[..] {
            [b'P', b'K', 3, 4, ..] => workbook::open(file, path)?,
            #[cfg(feature = "parquet")]
            [b'P', b'A', b'R', b'1', 0..=31 | b'P'..=255, ..] => parquet::open(file, path)?,
            #[cfg(not(feature = "parquet"))]
            [b'P', b'A', b'R', b'1', 0x15, ..] => {
                return refuse("a Parquet file, which this build cannot read");
            }
            [0xD0, 0xCF, 0x11, 0xE0, ..] => {
                return refuse("an xls or encrypted workbook; save it as xlsx or CSV");
            }
            [0x1F, 0x8B, ..] => return refuse("compressed; unpack it, or pipe it in through zcat"),
            [0x89, b'P', b'N', b'G', ..] | [0xFF, 0xD8, 0xFF, ..] => return refuse("an image, not a table"),
            _ => Self::from_text(file, path, Origin::Unknown)?,
        };
        source.map_or_else(|| refuse("empty"), Ok)
    }

    fn from_text(file: File, path: &Path, origin: Origin) -> Result<Option<Self>> {
        let text = Text::new(file, path).map_err(|source| Error::Io { path: path.to_owned(), source })?;
        Ok(Layout::detect(&text.head()?, origin)?.map(|layout| Self { text, layout }))
    }

    /// The columns' names. Without a header they are V1, V2, ...
    pub fn names(&self) -> &[String] {
        &self.layout.names
    }

    /// Whether the file names its columns.
    pub fn has_header(&self) -> bool {
        self.layout.has_header
    }

    /// Gives the first columns these names.
    pub fn rename(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) {
        self.layout.names.iter_mut().zip(names).for_each(|(old, new)| new.as_ref().clone_into(old));
    }

    /// Reads the `wanted` columns, or all, in the order of the file.
    pub fn read(&self, wanted: Option<&[String]>, runtime: &Runtime) -> Result<Table> {
        let decoder = Decoder::new(self, wanted)?;
        let gather = |columns: &[usize], decode: &(dyn Fn(&Grid, usize) -> Column + Sync)| {
            let joiner = Mutex::new(Joiner::new(columns.len(), self.layout.places()));
            // Each thread adds its own block, so that the joining overlaps the parsing.
            let job = |grid: Grid| {
                let block = columns.iter().map(|&column| decode(&grid, column)).collect();
                joiner.lock().unwrap_or_else(PoisonError::into_inner).add(grid.index, block, grid.places);
                Ok(())
            };
            self.stream("reading", runtime, job, Ok)?;
            Ok(joiner.into_inner().unwrap_or_else(PoisonError::into_inner).finish())
        };
        let (columns, places) = gather(&decoder.columns, &|grid, column| decoder.column(grid, column))?;
        let mixed: Vec<usize> =
            (0..columns.len()).filter(|&at| columns[at].is_none()).map(|at| decoder.columns[at]).collect();
        let as_text = |grid: &Grid, column| Column::Text(decode::labels(grid, column));
        let mut again =
            if mixed.is_empty() { Vec::new() } else { gather(&mixed, &as_text)?.0 }.into_iter().flatten();
        let table = decoder.finish(
            columns.into_iter().filter_map(|column| column.or_else(|| again.next())).collect(),
            places,
        );
        let path = self.text.path.display();
        if table.columns().iter().any(|column| column.len() != table.rows()) {
            return Err(Error::Data(format!("{path} changed while it was being read")));
        }
        if table.rows() == 0 {
            return Err(Error::Data(format!("{path} has a header but no rows")));
        }
        Ok(table)
    }

    /// The `wanted` columns of the first rows, some 100 kB of text. A formula that is past a limit on these,
    /// as with an ID column, can be refused before a large file is read.
    pub fn preview(&self, wanted: Option<&[String]>) -> Result<Table> {
        let grid = Grid::split(self.text.blocks(&self.layout)?.read()?, &self.layout)?;
        Ok(Decoder::new(self, wanted)?.table(&grid))
    }

    /// Runs `job` on blocks of rows in parallel, and hands the results to `take` in the order of the file.
    /// Only a few blocks are in memory at a time.
    pub(super) fn stream<T: Send>(
        &self,
        stage: &'static str,
        runtime: &Runtime,
        job: impl Fn(Grid) -> Result<T> + Sync,
        mut take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        /// Enough to even out the threads' loads.
        const BLOCKS_A_THREAD: usize = 8;
        const NANOSECONDS_A_BYTE: usize = 2;
        let round = if self.text.length < BLOCK as u64 { 1 } else { BLOCKS_A_THREAD * runtime.threads() };
        let blocks = Mutex::new(self.text.blocks(&self.layout)?.enumerate());
        let work = |_| {
            let (index, block) = blocks.lock().unwrap_or_else(PoisonError::into_inner).next()?;
            Some((index, block.and_then(|block| job(Grid::split(block, &self.layout)?))))
        };
        loop {
            let mut results: Vec<_> =
                runtime.map(0..round, BLOCK * NANOSECONDS_A_BYTE, work).into_iter().flatten().collect();
            results.sort_unstable_by_key(|(index, _)| *index);
            let Some(&(last, _)) = results.last() else { return Ok(()) };
            results.into_iter().try_for_each(|(_, result)| take(result?))?;
            runtime
                .checkpoint(stage, Some((((last + 1) * BLOCK) as f64 / self.text.length as f64).min(1.0)))?;
        }
    }
}

/// The file itself, or a nameless copy of what can be read only once.
fn seekable(path: &Path) -> io::Result<File> {
    let mut stream: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin().lock())
    } else {
        let file = File::open(path)?;
        if file.metadata()?.is_file() {
            return Ok(file);
        }
        Box::new(file)
    };
    let mut copy = tempfile::tempfile()?;
    io::copy(&mut stream, &mut copy)?;
    Ok(copy)
}
