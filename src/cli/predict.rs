//! `plurifit predict`.

use std::path::PathBuf;

use super::Session;
use crate::assign::{Prediction, predict};
use crate::data::Table;
use crate::io::extend_rows;
use crate::io::model_file::ModelFile;
use crate::{Result, Runtime};

const EXAMPLES: &str = "\
Writes the table's rows as CSV, with these columns added:
  .model, .fitted          the likeliest model at the row's inputs, and its response
  .ambiguous               1 where another model has a real chance too
  .extrapolated            1 outside every model's domain
  .mean                    the mean over the models; where they overlap, no row lies near it
  .fitted1, ..., .p1, ...  each model's response and probability
  .low1, ..., .high1, ...  the ends of each model's 95 % prediction interval
For a classifier: .class, and .p<class> for each class.

Example:
  plurifit predict model.json inputs.csv > predicted.csv";

/// Give each model's response, or each class's probability, from the inputs alone
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Predict {
    /// A model file
    #[arg(value_name = "MODEL.json")]
    model: PathBuf,
    /// Rows with inputs, or - for standard input
    table: PathBuf,
}

impl Predict {
    pub fn run(self, session: &Session) -> Result<()> {
        let file = ModelFile::open(&self.model)?;
        let source = super::motion::open_for(&file, &self.table)?;
        if let ModelFile::Classifier(classifier) = &file {
            let (wanted, names) = (classifier.design().inputs(), classifier.column_names());
            let columns = |table: &Table| classifier.predict(table, &Runtime::new(1));
            return extend_rows(&source, &wanted, &names, columns, &mut std::io::stdout(), &session.runtime);
        }
        let model = file.table_model()?;
        model.check_predicts()?;
        let columns = |table: &Table| Ok(predict(model, table)?.into_columns(model));
        let (wanted, names) = (model.needed_columns(false), Prediction::column_names(model));
        extend_rows(&source, &wanted, &names, columns, &mut std::io::stdout(), &session.runtime)
    }
}
