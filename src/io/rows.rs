//! Tables written as comma-separated text.

use std::io::Write;

use super::cell_writer::{push_cell, push_number, push_text};
use super::output::write_error;
use super::table::{Decoder, Grid, TableSource};
use crate::data::{Column, Table};
use crate::{Error, Result, Runtime};

/// The room for a number and its comma.
const BYTES_A_NUMBER: usize = 25;

/// Writes every row of `source`, followed by the columns that `compute` derives from the `wanted` ones.
///
/// `compute` sees the rows in batches, on several threads, and returns one column for each of
/// `added_names`. These replace any input columns of the same names. Memory does not grow with the rows.
pub fn extend_rows(
    source: &TableSource,
    wanted: &[String],
    added_names: &[String],
    compute: impl Fn(&Table) -> Result<Vec<Column>> + Sync,
    out: &mut dyn Write,
    runtime: &Runtime,
) -> Result<()> {
    let decoder = Decoder::new(source, Some(wanted))?;
    let names = source.names();
    let is_kept = |column: &usize| !added_names.contains(&names[*column]);
    let kept: Vec<_> =
        (0..names.len()).filter(is_kept).map(|column| (column, decoder.comma_reader(column))).collect();

    let format = |grid: Grid| {
        if grid.rows() == 0 {
            return Ok(Vec::new());
        }
        let added = compute(&decoder.table(&grid))?;
        if added.len() != added_names.len() || added.iter().any(|column| column.len() != grid.rows()) {
            return Err(Error::Settings("the added columns do not match their names and the rows".into()));
        }
        let mut text = Vec::with_capacity(grid.bytes() + grid.rows() * added.len() * BYTES_A_NUMBER);
        for row in 0..grid.rows() {
            for (column, comma_reader) in &kept {
                let cell = grid.cell(row, *column);
                match comma_reader.as_ref().and_then(|read| read(&cell)) {
                    Some(value) => push_number(&mut text, value),
                    None => push_text(&mut text, &cell),
                }
                text.push(b',');
            }
            finish_row(&mut text, &added, row);
        }
        Ok(text)
    };
    // The header waits for the first rows, so that a table that cannot be used prints nothing.
    let mut header = header(kept.iter().map(|(column, _)| &names[*column]).chain(added_names));
    source.stream("writing rows", runtime, format, |text| {
        out.write_all(&std::mem::take(&mut header)).and_then(|()| out.write_all(&text)).map_err(write_error)
    })?;
    out.flush().map_err(write_error)
}

/// Writes a table with its header. Numbers keep every digit, and missing cells are empty.
pub fn write_table(table: &Table, out: &mut dyn Write) -> Result<()> {
    const BUFFER: usize = 64 << 10;
    let mut text = header(table.names().iter());
    for row in 0..table.rows() {
        finish_row(&mut text, table.columns(), row);
        if text.len() >= BUFFER {
            out.write_all(&text).map_err(write_error)?;
            text.clear();
        }
    }
    out.write_all(&text).and_then(|()| out.flush()).map_err(write_error)
}

fn header<'a>(names: impl Iterator<Item = &'a String>) -> Vec<u8> {
    let mut text = Vec::new();
    for name in names {
        push_text(&mut text, name);
        text.push(b',');
    }
    end_line(&mut text);
    text
}

#[inline]
fn finish_row(text: &mut Vec<u8>, columns: &[Column], row: usize) {
    for column in columns {
        push_cell(text, column, row);
        text.push(b',');
    }
    end_line(text);
}

/// Turns the last comma into a line end. A lone empty cell gets quotes, as readers skip blank lines.
#[inline]
fn end_line(text: &mut Vec<u8>) {
    text.pop_if(|last| *last == b',');
    if text.last().is_none_or(|last| *last == b'\n') {
        text.extend_from_slice(b"\"\"");
    }
    text.push(b'\n');
}
