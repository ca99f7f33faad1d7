//! `plurifit risk`.

use std::path::{Path, PathBuf};

use super::Session;
use super::options::{Results, RuleOptions};
use super::pictures::PictureOptions;
use crate::data::find_column;
use crate::io::model_file::ModelFile;
use crate::risk::{self, Loss, Settings};
use crate::{Result, report};

const EXAMPLES: &str = "\
With --truth the risk is integrated. Without, a fresh fit to the test rows stands in for the truth,
and each figure is an estimate with a standard error.

Examples:
  plurifit risk model.json test.csv --report risk.html
  plurifit risk model.json test.csv --label kind         the test rows' models are known
  plurifit risk model.json test.csv --truth truth.json --beta 0";

/// Measure the loss from inexact models and from misassigned rows, on a test set
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Risk {
    /// A model file
    #[arg(value_name = "MODEL.json")]
    model: PathBuf,
    /// Rows that the fit has not seen, or - for standard input
    table: PathBuf,
    /// The generating models, as a model file
    #[arg(long, value_name = "TRUTH.json")]
    truth: Option<PathBuf>,
    /// A column of the rows' true models; an empty cell is unknown
    #[arg(long, value_name = "COL", conflicts_with = "truth")]
    label: Option<String>,
    #[command(flatten)]
    rule: RuleOptions,
    /// What a difference between a model and the truth costs
    #[arg(long, value_enum, default_value = "squared", ignore_case = true)]
    loss: Loss,
    /// The weight of the estimation risk in the total
    #[arg(long, value_name = "W", default_value_t = 1.0, allow_negative_numbers = true)]
    estimation_weight: f64,
    /// The weight of the misclassification risk in the total
    #[arg(long, value_name = "W", default_value_t = 1.0, allow_negative_numbers = true)]
    misclassification_weight: f64,
    /// Print JSON in place of the summary
    #[arg(long, help_heading = "Output")]
    json: bool,
    #[command(flatten)]
    pictures: PictureOptions,
}

impl Risk {
    pub fn run(self, session: &Session) -> Result<()> {
        let settings = Settings {
            rule: self.rule.rule()?,
            loss: self.loss,
            estimation_weight: self.estimation_weight,
            misclassification_weight: self.misclassification_weight,
            label: self.label,
            seed: session.seed,
        };
        settings.check()?;
        let inputs: Vec<&Path> =
            [&*self.model, &self.table].into_iter().chain(self.truth.as_deref()).collect();
        let mut results = Results::new(&inputs, self.json);
        let pictures = self.pictures.claim(&mut results)?;
        let (file, truth) =
            (ModelFile::open(&self.model)?, self.truth.as_deref().map(ModelFile::open).transpose()?);
        let (model, truth) = (file.refittable()?, truth.as_ref().map(ModelFile::table_model).transpose()?);

        let source = super::motion::open_for(&file, &self.table)?;
        let mut wanted = model.needed_columns(true);
        wanted
            .extend(truth.iter().flat_map(|truth| truth.needed_columns(false)).chain(settings.label.clone()));
        wanted.extend(
            model.estimate().group.clone().filter(|group| find_column(source.names(), group).is_ok()),
        );
        let table = source.read(Some(&wanted), &session.runtime)?;
        let risk = match truth {
            Some(truth) => risk::against(model, truth, &table, &settings, &session.runtime)?,
            None => risk::estimate(model, &table, &settings, &session.runtime)?,
        };
        pictures.write(
            || Ok(report::plot::risk(&risk, &settings)),
            || report::page::risk(&risk, &settings, &file, &table, &session.runtime),
        )?;
        results.finish(
            session,
            || report::risk::summary(&risk, &settings),
            || report::risk::json(&risk, &settings),
        )
    }
}
