//! From a table and a formula to a classifier.

use std::borrow::Cow;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::classifier::{MAX_CLASSES, Saved, Weighted, inputs};
use super::procedures::{Estimate, Learner, Recipe};
use super::sample::{Sample, standardised};
use super::selection::{Criterion, select};
use super::{Candidate, CandidateKind, Classifier, Method, Settings};
use crate::data::{Categories, Column, Design, Formula, Table, quoted};
use crate::mixing::{Acm, Combination, Sequential};
use crate::numeric::robust::Scaling;
use crate::{Error, Result, Runtime};

/// An ACM split samples at most this many rows.
const SPLIT_ROWS: usize = 20_000;
/// The bounds on the default count of permutations, and of a sequential method's fits. Between them the
/// count falls as the rows grow, so that the work stays level.
const REPEATS: (usize, usize) = (10, 100);
/// With more logistic coefficients than this, a row counts for more in ACM's share of that work.
const USUAL_COEFFICIENTS: usize = 16;
const FEWEST_PERMUTATIONS: usize = 5;
/// Cross-validation leaves out one row at a time up to this many rows, and a tenth above.
const LEAVE_ONE_OUT_ROWS: usize = 200;
const FOLDS: usize = 10;
const MAX_NESTED_TERMS: usize = 100;
/// A few fractions can be classes, as the doses 0.5, 1 and 2 are. More are a measurement.
const MOST_FRACTIONAL_CLASSES: usize = 5;

/// A row of the table, and its class.
type Labelled = (usize, usize);

impl Classifier {
    /// Learns the probabilities of the classes on the formula's left from the terms on its right.
    /// Rows with a missing cell are left out. The order of the rows does not matter.
    pub fn fit(table: &Table, formula: &Formula, settings: &Settings, runtime: &Runtime) -> Result<Self> {
        settings.check()?;
        let design = Design::learn(formula, table, &[])?;
        let inputs = inputs(&design, table)?;
        if inputs.is_empty() {
            return Err(Error::Formula("a classifier needs at least one term on the right of '~'".into()));
        }
        let (mut rows, classes) = labelled_rows(&design, table, &inputs)?;
        let mut counts = vec![0; classes.len()];
        rows.iter().for_each(|&(_, class)| counts[class] += 1);

        // Sorting by content first makes the shuffled order independent of the table's.
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(settings.seed);
        rows.sort_unstable_by(|a, b| {
            let mut differences = inputs.iter().map(|input| input[a.0].total_cmp(&input[b.0]));
            differences.find(|order| order.is_ne()).unwrap_or(a.1.cmp(&b.1))
        });
        rows.shuffle(&mut rng);
        let standardise = |input: &Cow<[f64]>| {
            let values: Vec<f64> = rows.iter().map(|&(row, _)| input[row]).collect();
            let scaling = Scaling::of(&mut values.clone());
            (scaling, values.into_iter().map(|value| standardised(value, scaling)).collect())
        };
        let (scalings, inputs) = inputs.iter().map(standardise).unzip();
        let mut sample =
            Sample { inputs, labels: rows.iter().map(|row| row.1).collect(), classes: classes.len() };
        let modification = settings.modification()?;
        if let Some(modification) = modification {
            modification.relabel(&mut sample.labels, classes.len(), rng.random());
        }

        let (names, recipes): (Vec<_>, Vec<_>) =
            recipes(&settings.candidates, &design, &sample)?.into_iter().unzip();
        let learners: Vec<_> =
            recipes.into_iter().map(|recipe| Learner { recipe, sample: &sample, modification }).collect();
        let mixed = combine(&learners, rows.len(), settings, rng.random(), runtime)?;
        let candidates = names.into_iter().zip(mixed.weights()).zip(mixed.failures());
        let candidates =
            candidates.map(|((name, weight), &failures)| Candidate { name, weight, failures }).collect();
        let members = mixed.into_members().into_iter();
        Self::try_from(Saved {
            formula: design.formula(),
            learned: design.learned().clone(),
            classes,
            counts,
            method: settings.method,
            candidates,
            rho: modification,
            scalings,
            members: members
                .map(|member| Weighted { weight: member.weight, estimate: member.estimate })
                .collect(),
        })
    }

    /// Each row's own class, as a place among [`classes`](Self::classes); `None` if it is missing or another.
    pub fn observed(&self, table: &Table) -> Result<Vec<Option<usize>>> {
        let Categories { levels, codes } = labels(self.design(), table)?;
        let place = |level: &String| self.classes().iter().position(|class| class == level);
        let places: Vec<Option<usize>> = levels.iter().map(place).collect();
        Ok(codes.into_iter().map(|code| *places.get(code as usize)?).collect())
    }
}

fn labels(design: &Design, table: &Table) -> Result<Categories> {
    let name = design.response_name();
    Ok(match design.response_columns() == [name] {
        true => table.column(name)?.categories(),
        false => Column::Numbers(design.response(table)?.into_owned()).categories(),
    })
}

/// The complete rows, each with its class, and the labels of those classes.
fn labelled_rows(
    design: &Design,
    table: &Table,
    inputs: &[Cow<[f64]>],
) -> Result<(Vec<Labelled>, Vec<String>)> {
    let name = design.response_name();
    let Categories { levels, codes } = labels(design, table)?;
    let is_complete =
        |&row: &usize| codes[row] != Categories::MISSING && inputs.iter().all(|input| !input[row].is_nan());
    let rows: Vec<usize> = (0..table.rows()).filter(is_complete).collect();
    let mut occurs = vec![false; levels.len()];
    rows.iter().for_each(|&row| occurs[codes[row] as usize] = true);
    let present: Vec<usize> = (0..levels.len()).filter(|&code| occurs[code]).collect();

    let (name, count) = (quoted(name), present.len());
    let numbers: Option<Vec<f64>> = present.iter().map(|&code| levels[code].parse().ok()).collect();
    let is_measurement = count > MOST_FRACTIONAL_CLASSES
        && numbers.is_some_and(|numbers| numbers.iter().any(|value| value.fract().abs() > 0.0));
    match present[..] {
        [] => Err(Error::Data("no row has a value in every column of the formula".into())),
        [only] => Err(Error::Data(format!(
            "{name} is {} in every complete row; a classifier needs at least two classes",
            quoted(&levels[only])
        ))),
        _ if is_measurement => Err(Error::Data(format!(
            "{name} has {count} different values with fractions among them, so it is a measurement and \
             not a class; use `plurifit fit` for a regression"
        ))),
        _ if count > MAX_CLASSES => Err(Error::Limit(format!(
            "{name} has {count} different values, and the limit is {MAX_CLASSES} classes; \
             if it is a measurement, use `plurifit fit` for a regression"
        ))),
        _ if 2 * count > rows.len() => Err(Error::Data(format!(
            "{name} has {count} different values in {} complete rows; a classifier needs at least twice \
             as many rows as classes",
            rows.len()
        ))),
        _ => Ok((
            rows.iter()
                .map(|&row| (row, present.partition_point(|&code| code < codes[row] as usize)))
                .collect(),
            present.iter().map(|&code| levels[code].clone()).collect(),
        )),
    }
}

/// The name and recipe of each candidate. A default one that the inputs do not allow is left out.
fn recipes(asked: &[CandidateKind], design: &Design, sample: &Sample) -> Result<Vec<(String, Recipe)>> {
    use CandidateKind::{Interactions, Logistic, Nested, Net, Splines, Tree};
    let mut found = Vec::new();
    for &kind in if asked.is_empty() { &[Logistic, Splines, Interactions, Tree, Net] } else { asked } {
        let recipe = match kind {
            Logistic | Nested => Recipe::Logistic { width: sample.inputs.len() },
            Splines | Interactions => Recipe::Splines { interactions: kind == Interactions },
            Tree => Recipe::Tree,
            Net => Recipe::Net,
        };
        match recipe.check(sample) {
            Err(_) if asked.is_empty() => {}
            Err(error) => return Err(error),
            Ok(()) if kind == Nested => found.extend(nested(design)?),
            Ok(()) => found.push((kind.to_string(), recipe)),
        }
    }
    Ok(found)
}

fn nested(design: &Design) -> Result<Vec<(String, Recipe)>> {
    let first = usize::from(design.has_intercept());
    let (names, terms) = (&design.names()[first..], &design.term_of_column()[first..]);
    let widths: Vec<_> =
        (1..=terms.len()).filter(|&width| terms.get(width) != Some(&terms[width - 1])).collect();
    if widths.len() > MAX_NESTED_TERMS {
        return Err(Error::Limit(format!("nested candidates are limited to {MAX_NESTED_TERMS} terms")));
    }
    let name = |width: usize| match &names[..width] {
        [first, _, _, .., last] => format!("logistic: {first} + ... + {last}"),
        few => format!("logistic: {}", few.join(" + ")),
    };
    Ok(widths.into_iter().map(|width| (name(width), Recipe::Logistic { width })).collect())
}

/// ACM's default. The more coefficients, the longer a split takes.
fn permutations(sample: &Sample) -> usize {
    let coefficients = ((sample.classes - 1) * (sample.inputs.len() + 1)).max(USUAL_COEFFICIENTS);
    let work = sample.labels.len().min(SPLIT_ROWS) * coefficients / USUAL_COEFFICIENTS;
    (REPEATS.0 * SPLIT_ROWS / work).clamp(FEWEST_PERMUTATIONS, REPEATS.1)
}

fn combine(
    learners: &[Learner],
    rows: usize,
    settings: &Settings,
    seed: u64,
    runtime: &Runtime,
) -> Result<Combination<Estimate>> {
    let repeats = (REPEATS.0 * SPLIT_ROWS / rows).clamp(REPEATS.0, REPEATS.1);
    let sequential = Sequential { prior: settings.prior.clone(), max_fits: Some(repeats), seed };
    let choose = |criterion| select(learners, rows, criterion, seed, runtime);
    match settings.method {
        Method::Acm => {
            let permutations = settings.permutations.unwrap_or_else(|| permutations(learners[0].sample));
            let tolerance = settings.tolerance;
            let acm =
                Acm { permutations, tolerance, prior: sequential.prior, max_rows: Some(SPLIT_ROWS), seed };
            acm.combine(learners, rows, runtime)
        }
        Method::Sequential => sequential.last(learners, rows, runtime),
        Method::Averaged => sequential.averaged(learners, rows, settings.window.unwrap_or(rows / 2), runtime),
        Method::Aic => choose(Criterion::Penalty(1.0)),
        Method::Bic => choose(Criterion::Penalty((rows as f64).ln() / 2.0)),
        Method::Cv => match settings.folds.unwrap_or(if rows > LEAVE_ONE_OUT_ROWS { FOLDS } else { rows }) {
            folds if (2..=rows).contains(&folds) => choose(Criterion::Folds(folds)),
            folds => {
                Err(Error::Settings(format!("the folds must be from 2 to the {rows} rows, not {folds}")))
            }
        },
    }
}
