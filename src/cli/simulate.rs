//! `plurifit simulate`.

use std::path::PathBuf;

use super::Session;
use super::options::Results;
use crate::io::model_file::ModelFile;
use crate::io::write_table;
use crate::simulate::{Scenario, Truth};
use crate::{Error, Result};

const EXAMPLES: &str = "\
The column `label` holds each row's true model, or 0 for an outlier.

Example:
  plurifit simulate partial --test test.csv --truth truth.json > train.csv
  plurifit fit train.csv \"y ~ x\" --save model.json
  plurifit assign model.json test.csv > assigned.csv
  plurifit risk model.json test.csv --truth truth.json";

/// Write data whose true models are known
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Simulate {
    /// What to generate
    #[arg(value_enum, ignore_case = true)]
    scenario: Scenario,
    /// Rows in each table
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = clap::value_parser!(u64).range(1..))]
    rows: u64,
    /// Where the rows go
    #[arg(long, short, value_name = "OUT.csv", default_value = "-")]
    output: PathBuf,
    /// Write as many rows again, drawn independently
    #[arg(long, value_name = "TEST.csv")]
    test: Option<PathBuf>,
    /// Write the generating models as a model file
    #[arg(long, value_name = "TRUTH.json")]
    truth: Option<PathBuf>,
}

impl Simulate {
    pub fn run(self, session: &Session) -> Result<()> {
        let paths = [Some(self.output), self.test, self.truth];
        if paths.iter().flatten().filter(|path| path.as_os_str() == "-").count() > 1 {
            return Err(Error::Settings(
                "only one file can go to standard output; give --output a name".into(),
            ));
        }
        let mut results = Results::new(&[], false);
        let [rows, test, truth] = paths.map(|path| results.claim(&path));
        let (tables, truth) = ([(rows?, session.seed), (test?, !session.seed)], truth?);
        for (out, seed) in tables {
            if let Some(mut out) = out {
                write_table(
                    &self.scenario.draw(self.rows.try_into().unwrap_or(usize::MAX), seed)?,
                    &mut out,
                )?;
            }
        }
        if let Some(mut out) = truth {
            let file = match self.scenario.truth() {
                Truth::Regression(model) => ModelFile::Regression(model),
                Truth::Motion(model) => ModelFile::Motion(model),
            };
            out.put(file.to_json().as_bytes())?;
        }
        results.finish(session, String::new, Default::default)
    }
}
