//! Options and output steps that several commands share.

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde_json::Value;

use super::Session;
use crate::assign::{Distance, Rule};
use crate::io::{Output, Outputs, json_text, write_error};
use crate::model::Layout;
use crate::{Error, Result, search};

/// The options of a search for models.
#[derive(Args)]
#[command(next_help_heading = "Models")]
pub(super) struct SearchOptions {
    /// How many models: a count, or a range such as 2..5 [default: found from the data, up to 24]
    #[arg(long, value_name = "N|MIN..MAX", value_parser = parse_counts)]
    pub models: Option<RangeInclusive<usize>>,
    /// The least share of the rows that a model may hold, from 0 to 1
    #[arg(long, value_name = "S", default_value_t = 0.0, hide_default_value = true)]
    min_share: f64,
    /// How the models share the inputs
    #[arg(long, value_enum, default_value = "auto", ignore_case = true)]
    layout: LayoutOption,
    /// Mix the assignments of several layouts, gates and noises, weighted by held-out likelihood
    #[arg(long)]
    pub combine: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum LayoutOption {
    /// Whichever the data show
    Auto,
    /// Every model applies everywhere
    Overlapping,
    /// Models have their own domains, which may meet
    Partial,
    /// One model applies at each input
    Disjoint,
}

impl SearchOptions {
    pub fn settings(&self, session: &Session) -> Result<search::Settings> {
        let defaults = search::Settings::default();
        let models = self.models.clone().unwrap_or(defaults.models);
        let settings = search::Settings { models, min_share: self.min_share, seed: session.seed, ..defaults };
        settings.check()?;
        Ok(settings)
    }

    pub fn layout(&self) -> Option<Layout> {
        match self.layout {
            LayoutOption::Auto => None,
            LayoutOption::Overlapping => Some(Layout::Overlapping),
            LayoutOption::Partial => Some(Layout::Partial),
            LayoutOption::Disjoint => Some(Layout::Disjoint),
        }
    }
}

fn parse_counts(text: &str) -> std::result::Result<RangeInclusive<usize>, String> {
    let count = |text: &str| {
        text.trim().parse().map_err(|_| "give a count such as 3, or a range such as 2..5".to_owned())
    };
    let (fewest, most) = text.split_once("..").unwrap_or((text, text));
    let fewest = if fewest.is_empty() { 0 } else { count(fewest)? };
    let most = if most.is_empty() { search::MOST_MODELS } else { count(most)? };
    Ok(fewest..=most)
}

/// The options of equation 6.
#[derive(Args)]
pub(super) struct RuleOptions {
    /// The weight of the inputs against the response, from 0 to 1 [default: 0.5, which is Bayes' rule]
    #[arg(long, value_name = "B", allow_negative_numbers = true)]
    beta: Option<f64>,
    /// What the rule measures
    #[arg(long, value_enum, default_value = "density", ignore_case = true)]
    distance: DistanceOption,
}

#[derive(Clone, Copy, ValueEnum)]
enum DistanceOption {
    /// Negative log densities
    Density,
    /// The distance to a model's domain and the absolute residual, in robust units
    Geometric,
}

impl RuleOptions {
    pub fn rule(&self) -> Result<Rule> {
        let distance = match self.distance {
            DistanceOption::Density => Distance::Density,
            DistanceOption::Geometric => Distance::Geometric,
        };
        let rule = Rule { beta: self.beta, distance };
        rule.check()?;
        Ok(rule)
    }
}

/// What a fit of several models writes.
#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(super) struct FitOutputs {
    /// Print JSON in place of the summary
    #[arg(long)]
    pub json: bool,
    /// Write the model file
    #[arg(long, value_name = "MODEL.json")]
    pub save: Option<PathBuf>,
    /// Write the rows with their models, as `assign` would
    #[arg(long, value_name = "OUT.csv")]
    pub assignments: Option<PathBuf>,
}

/// The files that a command writes, and its summary.
pub(super) struct Results {
    outputs: Outputs,
    json: bool,
    /// Whether a file goes to standard output, which leaves standard error for the summary.
    piped: bool,
}

impl Results {
    pub fn new(inputs: &[&Path], json: bool) -> Self {
        Self { outputs: Outputs::new(inputs), json, piped: false }
    }

    /// Claims an output that was asked for, so that a bad path fails before the work starts.
    pub fn claim(&mut self, path: &Option<PathBuf>) -> Result<Option<Output>> {
        self.piped |= path.as_deref() == Some(Path::new("-"));
        if self.piped && self.json {
            return Err(Error::Settings(
                "--json and an output named `-` cannot both use standard output".into(),
            ));
        }
        path.as_deref().map(|path| self.outputs.create(path)).transpose()
    }

    /// Puts the files in place, and prints the summary as text or as JSON.
    pub fn finish(
        self,
        session: &Session,
        text: impl FnOnce() -> String,
        json: impl FnOnce() -> Value,
    ) -> Result<()> {
        self.outputs.commit()?;
        session.progress.clear();
        let summary = if self.json { json_text(&json()) } else { text() };
        let mut stream: Box<dyn Write> =
            if self.piped { Box::new(std::io::stderr()) } else { Box::new(std::io::stdout()) };
        stream.write_all(summary.as_bytes()).map_err(write_error)
    }
}
