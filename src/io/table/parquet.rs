//! Parquet files.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use parquet::basic::{ConvertedType, LogicalType, Repetition, TimeUnit};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::Type;

use super::TableSource;
use super::layout::Origin;
use super::spool::Spool;
use crate::data::{check_width, format_time};
use crate::{Error, Result};

const MILLISECONDS_A_DAY: f64 = 86_400e3;

/// The file's flat columns. Lists, maps and structures are left out.
pub(super) fn open(file: File, path: &Path) -> Result<Option<TableSource>> {
    // The library's row reader panics on some damaged pages.
    let copied = catch_unwind(AssertUnwindSafe(|| copy(file, path)));
    copied.unwrap_or_else(|_| Err(damaged(path, &"a page is damaged")))?.open(path, Origin::Columns)
}

fn copy(file: File, path: &Path) -> Result<Spool> {
    let failed = |error: ParquetError| damaged(path, &error);
    let reader = SerializedFileReader::new(file).map_err(failed)?;
    let schema = reader.metadata().file_metadata().schema();
    let fields: Vec<_> = schema.get_fields().iter().filter(|field| is_flat(field)).cloned().collect();
    check_width(fields.len())?;
    let mut spool = Spool::new()?;
    if fields.is_empty() {
        return Ok(spool);
    }
    for (column, field) in fields.iter().enumerate() {
        spool.move_to(column);
        spool.text(field.name());
    }
    spool.end_row()?;

    // The row reader gives such times as plain integers.
    let in_nanoseconds: Vec<bool> = (fields.iter().map(|field| field.get_basic_info().logical_type_ref()))
        .map(|logical| matches!(logical, Some(LogicalType::Timestamp(time)) if time.unit == TimeUnit::NANOS))
        .collect();
    let flat = Type::group_type_builder(schema.name()).with_fields(fields).build().map_err(failed)?;
    for row in reader.get_row_iter(Some(flat)).map_err(failed)? {
        for (column, (_, field)) in row.map_err(failed)?.get_column_iter().enumerate() {
            spool.move_to(column);
            let time = |milliseconds: f64| format_time(milliseconds / MILLISECONDS_A_DAY);
            match field {
                Field::Null => {}
                Field::Double(value) => spool.number(*value),
                Field::Float(value) => spool.number((*value).into()),
                Field::Float16(value) => spool.number((*value).into()),
                Field::Bool(value) => spool.text(if *value { "TRUE" } else { "FALSE" }),
                Field::Str(text) => spool.text(text),
                Field::Bytes(bytes) => spool.text(&String::from_utf8_lossy(bytes.data())),
                Field::Date(days) => spool.text(&format_time((*days).into())),
                Field::TimeMillis(count) => spool.text(&time((*count).into())),
                Field::TimestampMillis(count) => spool.text(&time(*count as f64)),
                Field::TimeMicros(count) | Field::TimestampMicros(count) => {
                    spool.text(&time(*count as f64 / 1e3))
                }
                Field::Long(count) if in_nanoseconds[column] => spool.text(&time(*count as f64 / 1e6)),
                integer_or_decimal => spool.text(&integer_or_decimal.to_string()),
            }
        }
        spool.end_row()?;
    }
    Ok(spool)
}

fn is_flat(field: &Type) -> bool {
    let info = field.get_basic_info();
    field.is_primitive()
        && info.repetition() != Repetition::REPEATED
        && info.converted_type() != ConvertedType::INTERVAL
}

fn damaged(path: &Path, error: &dyn std::fmt::Display) -> Error {
    Error::Data(format!("{} is not a readable Parquet file ({error})", path.display()))
}
