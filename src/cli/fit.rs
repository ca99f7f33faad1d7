//! `plurifit fit`.

use std::path::PathBuf;

use super::Session;
use super::assign::write_assignments;
use super::options::{FitOutputs, Results, SearchOptions};
use super::pictures::PictureOptions;
use crate::assign::Rule;
use crate::data::{Design, Formula};
use crate::io::TableSource;
use crate::io::model_file::ModelFile;
use crate::search::NoiseChoice;
use crate::{Error, Result, regression, report, search};

const EXAMPLES: &str = "\
Examples:
  plurifit fit data.csv                                   two numeric columns need no formula
  plurifit fit data.csv \"y ~ x\" --plot lines.png --report fit.html
  plurifit fit data.csv \"log(y) ~ x + group\" --save model.json
  plurifit fit data.csv \"y ~ x\" \"y ~ poly(x, 2)\"          each model takes the form that suits it
  plurifit fit flow.csv \"flow ~ 1\" --domain year          levels that change over time
  plurifit fit data.csv \"y ~ x\" --continuous              pieces that meet";

/// Find the regressions in a table, and the rows of each
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Fit {
    /// A CSV, TSV, xlsx or Parquet file, or - for standard input
    table: PathBuf,
    /// Such as "y ~ x + I(x^2)". With several, each model takes the one that suits it
    #[arg(value_name = "FORMULA")]
    formulas: Vec<String>,

    #[command(flatten)]
    search: SearchOptions,
    /// The columns that decide where a model applies [default: the formula's numeric inputs]
    #[arg(long, value_name = "COL,...", value_delimiter = ',')]
    domain: Option<Vec<String>>,
    /// Make pieces along one column meet at their breaks
    #[arg(long)]
    continuous: bool,

    /// The shape of the noise
    #[arg(long, value_enum, default_value = "auto", ignore_case = true, help_heading = "Noise")]
    noise: NoiseChoice,
    /// Give all models one noise scale
    #[arg(long, help_heading = "Noise")]
    shared_noise: bool,
    /// Give every row to a model
    #[arg(long, help_heading = "Noise")]
    no_outliers: bool,

    /// A column of row weights
    #[arg(long, value_name = "COL", help_heading = "Rows")]
    weights: Option<String>,
    /// A column, such as a subject's ID, whose rows share a model
    #[arg(long, value_name = "COL", help_heading = "Rows")]
    group: Option<String>,
    /// A column of known model labels; an empty cell is unknown
    #[arg(long, value_name = "COL", help_heading = "Rows")]
    label: Option<String>,

    /// Take the standard errors from N refits to resampled rows, and not from the likelihood
    #[arg(long, value_name = "N", help_heading = "Output")]
    bootstrap: Option<usize>,
    #[command(flatten)]
    outputs: FitOutputs,
    #[command(flatten)]
    pictures: PictureOptions,
}

impl Fit {
    pub fn run(self, session: &Session) -> Result<()> {
        let settings = self.settings(session)?;
        let formulas: Vec<Formula> =
            self.formulas.iter().map(|text| Formula::parse(text)).collect::<Result<_>>()?;
        let mut results = Results::new(&[&self.table], self.outputs.json);
        let (save, assignments) =
            (results.claim(&self.outputs.save)?, results.claim(&self.outputs.assignments)?);
        let pictures = self.pictures.claim(&mut results)?;

        let source = TableSource::open(&self.table)?;
        let named: Option<Vec<Vec<String>>> = formulas.iter().map(Formula::columns).collect();
        let wanted = named
            .filter(|named| !named.is_empty())
            .map(|named| [named.concat(), settings.columns()].concat());
        // An ID column used as a category shows in the first rows, and a large file need not be read.
        let first_rows = source.preview(wanted.as_deref());
        for formula in &formulas {
            let design = first_rows.as_ref().map(|rows| Design::learn(formula, rows, &settings.reserved()));
            if let Ok(Err(limit @ Error::Limit(_))) = design {
                return Err(limit);
            }
        }
        let table = source.read(wanted.as_deref(), &session.runtime)?;
        let fit = regression::fit(&table, &formulas, &settings, &session.runtime)?;

        if let Some(mut out) = save {
            out.put(ModelFile::Regression(fit.model.clone()).to_json().as_bytes())?;
        }
        if let Some(mut out) = assignments {
            write_assignments(&fit.model, &source, &Rule::default(), &mut out, &session.runtime)?;
        }
        pictures.write(
            || report::plot::regression(&fit.model, &table, &session.runtime),
            || report::page::regression(&fit, &table, &session.runtime),
        )?;
        results.finish(session, || report::regression::summary(&fit), || report::regression::json(&fit))
    }

    fn settings(&self, session: &Session) -> Result<regression::Settings> {
        let (noise, shared_noise, outliers) = (self.noise, self.shared_noise, !self.no_outliers);
        Ok(regression::Settings {
            search: search::Settings { noise, shared_noise, outliers, ..self.search.settings(session)? },
            layout: self.search.layout(),
            domain: self.domain.clone(),
            continuous: self.continuous,
            weights: self.weights.clone(),
            group: self.group.clone(),
            label: self.label.clone(),
            bootstrap: self.bootstrap,
            combine: self.search.combine,
        })
    }
}
