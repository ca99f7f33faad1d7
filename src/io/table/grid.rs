//! A block of text as rows of cells.

use std::borrow::Cow;

use super::cells::{Decimal, short_number};
use super::layout::{Layout, Origin, is_remark, is_total};
use super::records::{OpenQuote, Records, Separator, Span, content};
use super::text::Block;
use crate::data::Places;
use crate::{Error, Result};

/// How many cells a row of text may lack at its end. Without a limit, a small file could ask for a huge table.
const MAX_ABSENT: usize = 100;

pub(in crate::io) struct Grid {
    text: String,
    cells: Vec<Span>,
    /// Where each row starts in `cells`, and where the last ends.
    starts: Vec<u32>,
    pub(super) places: Places,
    /// Which block of the file it is.
    pub(super) index: usize,
}

impl Grid {
    /// Splits a block, leaving out what is not a row.
    pub(super) fn split(block: Block, layout: &Layout) -> Result<Self> {
        let Block { index, line, is_last, .. } = block;
        let width = layout.names.len();
        let text = block.into_text()?;
        let mut records = Records::new(&text, layout.separator, line);
        // Room for the most cells that there can be; what stays untouched costs nothing.
        let mut cells = Vec::with_capacity(text.len() + 1);
        let mut starts = Vec::with_capacity(text.len() / (4 * width) + 1);
        let mut places = layout.places();
        starts.push(0);
        while !records.is_done() {
            let (line, start) = (records.line, cells.len());
            let first = text.as_bytes()[records.offset..].first_chunk::<2>().copied().unwrap_or_default();
            records.read(&mut cells).map_err(|OpenQuote(line)| {
                Error::Data(format!("line {line} has a quote that is never closed"))
            })?;
            let is_plain =
                first[0].is_ascii_alphanumeric() || (first[0] == b'-' && first[1].is_ascii_digit());
            if (is_plain && cells.len() - start == width) || is_row(&text, &cells[start..], line, layout)? {
                starts.push(cells.len() as u32);
                places.push(line, 1);
            } else {
                cells.truncate(start);
            }
        }
        let mut grid = Self { text, cells, starts, places, index };
        if is_last && layout.origin != Origin::Columns {
            grid.drop_footer();
        }
        Ok(grid)
    }

    pub(in crate::io) fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    pub(in crate::io) fn bytes(&self) -> usize {
        self.text.len()
    }

    /// What a cell says; nothing, where a row is short.
    #[inline(always)]
    pub(in crate::io) fn cell(&self, row: usize, column: usize) -> Cow<'_, str> {
        content(self.row(row).get(column).map_or("", |span| span.of(&self.text)))
    }

    /// The number in a cell, if it is short and plain.
    #[inline(always)]
    pub(super) fn short_number(&self, row: usize, column: usize, decimal: Decimal) -> Option<f64> {
        short_number(self.text.as_bytes(), self.row(row).get(column)?.range(), decimal)
    }

    #[inline]
    fn row(&self, row: usize) -> &[Span] {
        &self.cells[self.starts[row] as usize..self.starts[row + 1] as usize]
    }

    /// Drops the rows of bare separators that spreadsheets leave at the end, and a last row of totals.
    fn drop_footer(&mut self) {
        let first_filled = |row| (0..self.row(row).len()).find(|&column| !self.cell(row, column).is_empty());
        let last = (0..self.rows()).rev().find_map(|row| Some((row, first_filled(row)?)));
        let rows = last.map_or(0, |(row, column)| {
            let label = self.cell(row, column);

            // A label that occurs further up is a category.
            row + usize::from(!is_total(&label) || (0..row).any(|above| self.cell(above, column) == label))
        });
        self.starts.truncate(rows + 1);
        self.places.truncate(rows);
    }
}

impl Layout {
    pub(super) fn places(&self) -> Places {
        Places::new(if self.origin == Origin::Unknown { "line" } else { "row" })
    }
}

/// Whether an unusual record is a row. It is an error if its cells cannot be matched with the columns.
fn is_row(text: &str, cells: &[Span], line: usize, layout: &Layout) -> Result<bool> {
    let (first, width) = (cells[0].of(text).trim(), layout.names.len());
    if layout.origin == Origin::Columns {
        return Ok(true);
    }
    let has_extra = cells.iter().skip(width).any(|cell| !content(cell.of(text)).is_empty());
    let count = if has_extra { cells.len() } else { cells.len().min(width) };
    // The rows of a sheet lack their last empty cells.
    let is_short_row = layout.origin == Origin::Sheet && count > 1;
    // DOS ends a file with Ctrl-Z.
    if (cells.len() == 1 && matches!(first, "" | "\x1a"))
        || is_remark(first, cells[cells.len() - 1].of(text), if is_short_row { width } else { count }, width)
    {
        return Ok(false);
    }
    let advice = match layout.separator {
        Separator::Gap(_) if count != width => {
            "write NA for a missing cell, and put quotes around text with spaces"
        }
        _ if has_extra && layout.origin == Origin::Sheet => "give every column a name",
        _ if has_extra => "put quotes around a cell that holds the separator",
        _ if count + MAX_ABSENT < width && layout.origin == Origin::Unknown => "is it cut short?",
        _ => return Ok(true),
    };
    let mut place = layout.places();
    place.push(line, 1);
    Err(Error::Data(format!(
        "{} has {count} cells, but the table has {width} columns; {advice}",
        place.describe(0)
    )))
}
