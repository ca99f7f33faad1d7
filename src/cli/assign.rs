//! `plurifit assign`.

use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Session;
use super::options::RuleOptions;
use crate::assign::{Assignment, Rule, assign};
use crate::data::{Table, find_column};
use crate::io::model_file::ModelFile;
use crate::io::{TableSource, extend_rows};
use crate::model::TableModel;
use crate::{Result, Runtime};

const EXAMPLES: &str = "\
Writes the table's rows as CSV, with these columns added:
  .model         the row's model, or 0 for an outlier
  .fitted        the improved response: that of the row's likeliest model
  .p0, .p1, ...  the probability of an outlier, and of each model

Examples:
  plurifit assign model.json new.csv > assigned.csv
  plurifit assign model.json new.csv --beta 0            by the response alone";

/// Say which model each row belongs to, from its inputs and its response
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Assign {
    /// A model file
    #[arg(value_name = "MODEL.json")]
    model: PathBuf,
    /// Rows with inputs and responses, or - for standard input
    table: PathBuf,
    #[command(flatten)]
    rule: RuleOptions,
}

impl Assign {
    pub fn run(self, session: &Session) -> Result<()> {
        let (rule, file) = (self.rule.rule()?, ModelFile::open(&self.model)?);
        let source = super::motion::open_for(&file, &self.table)?;
        write_assignments(file.table_model()?, &source, &rule, &mut std::io::stdout(), &session.runtime)
    }
}

/// Streams the rows with their assignments. Only groups, which may be scattered, need the whole table at once.
pub(super) fn write_assignments(
    model: &dyn TableModel,
    source: &TableSource,
    rule: &Rule,
    out: &mut dyn Write,
    runtime: &Runtime,
) -> Result<()> {
    let (mut wanted, names) = (model.needed_columns(true), Assignment::column_names(model));
    let columns = |table: &Table| Ok(assign(model, table, rule)?.into_columns(model));
    match model.estimate().group.clone().filter(|group| find_column(source.names(), group).is_ok()) {
        Some(group) => {
            wanted.push(group);
            let added =
                Table::new(names.into_iter().zip(columns(&source.read(Some(&wanted), runtime)?)?).collect())?;
            // One thread sees the batches in order.
            let written = AtomicUsize::new(0);
            let next = |batch: &Table| {
                let first = written.fetch_add(batch.rows(), Ordering::Relaxed);
                let rows: Vec<usize> = (first..added.rows().min(first + batch.rows())).collect();
                Ok(added.select(&rows).columns().to_vec())
            };
            extend_rows(source, &wanted, added.names(), next, out, &Runtime::new(1))
        }
        None => extend_rows(source, &wanted, &names, columns, out, runtime),
    }
}
