//! `plurifit classify`.

use std::path::PathBuf;

use super::Session;
use super::options::Results;
use super::pictures::PictureOptions;
use crate::classify::{CandidateKind, Classifier, Method, Settings};
use crate::data::Formula;
use crate::io::TableSource;
use crate::io::model_file::ModelFile;
use crate::{Result, report};

const EXAMPLES: &str = "\
Examples:
  plurifit classify patients.csv \"outcome ~ age + dose\" --save model.json
  plurifit predict model.json new.csv
  plurifit classify iris.csv \"species ~ .\" --plot classes.png
  plurifit classify data.csv \"y ~ x1 + x2 + x3\" --candidates nested --method bic";

/// Learn the probabilities of an observed class, by mixing several classifiers
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Classify {
    /// A CSV, TSV, xlsx or Parquet file, or - for standard input
    table: PathBuf,
    /// The class and its inputs, such as "species ~ length + width" or "species ~ ."
    formula: String,

    /// The classifiers to mix [default: all but nested]
    #[arg(long, value_enum, value_name = "NAME,...", value_delimiter = ',', ignore_case = true)]
    candidates: Vec<CandidateKind>,
    /// How the candidates get their weights
    #[arg(long, value_enum, default_value = "acm", ignore_case = true)]
    method: Method,

    /// A positive prior weight for each candidate [default: equal]
    #[arg(long, value_name = "W,...", value_delimiter = ',', help_heading = "Method")]
    prior: Option<Vec<f64>>,
    /// Keep each label with this probability, from 0.5 to below 1, and draw the others at random
    #[arg(long, value_name = "R", help_heading = "Method")]
    rho: Option<f64>,
    /// For acm: how many random splits [default: 100, and fewer on long or wide tables]
    #[arg(long, value_name = "M", help_heading = "Method")]
    permutations: Option<usize>,
    /// For acm: stop once no weight has a standard error above this
    #[arg(long, value_name = "T", help_heading = "Method")]
    tolerance: Option<f64>,
    /// For averaged: how many sample sizes [default: half the rows]
    #[arg(long, value_name = "N", help_heading = "Method")]
    window: Option<usize>,
    /// For cv: how many folds [default: one for each row up to 200 rows, and otherwise 10]
    #[arg(long, value_name = "K", help_heading = "Method")]
    folds: Option<usize>,

    /// Print JSON in place of the summary
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// Write the model file
    #[arg(long, value_name = "MODEL.json", help_heading = "Output")]
    save: Option<PathBuf>,
    #[command(flatten)]
    pictures: PictureOptions,
}

impl Classify {
    pub fn run(self, session: &Session) -> Result<()> {
        let Self { candidates, method, prior, rho, permutations, tolerance, window, folds, .. } = self;
        let seed = session.seed;
        let settings =
            Settings { candidates, method, prior, rho, permutations, tolerance, window, folds, seed };
        settings.check()?;
        let formula = Formula::parse(&self.formula)?;
        let mut results = Results::new(&[&self.table], self.json);
        let save = results.claim(&self.save)?;
        let pictures = self.pictures.claim(&mut results)?;

        let table = TableSource::open(&self.table)?.read(formula.columns().as_deref(), &session.runtime)?;
        let classifier = Classifier::fit(&table, &formula, &settings, &session.runtime)?;

        if let Some(mut out) = save {
            out.put(ModelFile::Classifier(classifier.clone()).to_json().as_bytes())?;
        }
        pictures.write(
            || report::plot::classifier(&classifier, &table, &session.runtime),
            || report::page::classifier(&classifier, &table, &session.runtime),
        )?;
        results.finish(
            session,
            || report::classifier::summary(&classifier, table.rows()),
            || report::classifier::json(&classifier, table.rows()),
        )
    }
}
