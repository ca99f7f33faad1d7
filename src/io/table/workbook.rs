//! Excel workbooks.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::TableSource;
use super::layout::Origin;
use super::spool::Spool;
use crate::data::check_width;
use crate::{Error, Result};

/// Excel's own limit.
const MAX_ROWS: u32 = 1 << 20;

/// The first visible sheet that holds data or, failing that, anything.
pub(super) fn open(file: File, path: &Path) -> Result<Option<TableSource>> {
    let mut workbook = Xlsx::new(BufReader::new(file)).map_err(|error| damaged(path, &error))?;
    let mut fallback = None;
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
            match copy_sheet(&mut workbook, &sheet.name, path)?.open(path, Origin::Sheet)? {
                Some(source) if source.layout.holds_data() => return Ok(Some(source)),
                other => fallback = fallback.or(other),
            }
        }
    }
    Ok(fallback)
}

/// Goes cell by cell, as a range would be as large as the box around a stray far cell.
fn copy_sheet(workbook: &mut Xlsx<BufReader<File>>, name: &str, path: &Path) -> Result<Spool> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(|error| damaged(path, &error))?;
    let (mut spool, mut next) = (Spool::new()?, (0, 0));
    while let Some(cell) = cells.next_cell().map_err(|error| damaged(path, &error))? {
        let (row, column) = cell.get_position();
        if *cell.get_value() == DataRef::Empty {
            continue;
        }
        if (row, column) < next || row >= MAX_ROWS {
            return Err(damaged(path, &XlsxError::Unexpected("a cell is out of place")));
        }
        check_width(column as usize + 1)?;
        (next.0..row).try_for_each(|_| spool.end_row())?;
        next = (row, column + 1);
        spool.move_to(column as usize);
        match cell.get_value() {
            DataRef::Int(value) => spool.number(*value as f64),
            DataRef::Float(value) => spool.number(*value),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                spool.text(text)
            }
            DataRef::SharedString(text) => spool.text(text),
            DataRef::Bool(value) => spool.text(if *value { "TRUE" } else { "FALSE" }),
            DataRef::DateTime(time) if time.is_duration() => spool.number(time.as_f64()),
            DataRef::DateTime(time) => spool.text(&time_text(time)),
            DataRef::Error(_) | DataRef::Empty => spool.text("NA"),
        }
    }
    spool.end_row()?;
    Ok(spool)
}

fn time_text(time: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, millisecond) = time.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    let fraction = if millisecond == 0 { String::new() } else { format!(".{millisecond:03}") };
    match format!("{hour:02}:{minute:02}:{second:02}{fraction}") {
        clock if time.as_f64() < 1.0 => clock,
        clock if clock == "00:00:00" => date,
        clock => format!("{date} {clock}"),
    }
}

fn damaged(path: &Path, error: &XlsxError) -> Error {
    Error::Data(format!(
        "{} is not a readable xlsx workbook ({error}); save it as xlsx or CSV",
        path.display()
    ))
}
