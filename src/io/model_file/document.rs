//! The fields of a model file, and the parts of it that every kind of mixture shares.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{FORMAT, Kind};
use crate::data::{Learned, parse_time};
use crate::model::{
    Background, Boxes, DomainColumn, Estimate, Family, Gate, Member, Mixture, Model, Noise, Precision,
    Region, Shape,
};
use crate::motion::MotionKind;
use crate::search::MOST_MODELS;
use crate::{Error, Result};

/// Typed weights may miss 1 by this much, as three of 0.33 do.
const WEIGHT_SLACK: f64 = 0.0101;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Document {
    format: u64,
    #[serde(default)]
    kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub formula: Option<String>,
    #[serde(default, skip_serializing_if = "Learned::is_empty")]
    pub learned: Learned,
    pub models: Vec<Entry>,
    #[serde(default)]
    outliers: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    background: Option<Background>,
    #[serde(skip_serializing_if = "Option::is_none")]
    domain_columns: Option<Vec<DomainColumn>>,
    response_unit: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<String>,
    gate: Option<Gate>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    precision: Vec<Precision>,
    /// For a combination: all its members, of which the first has the fields above.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Candidate>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Candidate {
    name: String,
    weight: f64,
    beta: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    models: Vec<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outliers: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gate: Option<Gate>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum NoiseName {
    #[default]
    Gaussian,
    StudentT,
    Laplace,
}

/// One model.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entry {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    weight: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) formula: Option<String>,
    #[serde(default, skip_serializing_if = "Learned::is_empty")]
    pub(super) learned: Learned,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) coefficients: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) motion: Option<MotionKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) matrix: Option<[[f64; 3]; 3]>,
    /// A motion's numbers that its matrix does not hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) parameters: Vec<f64>,
    sigma: f64,
    /// With two responses, the second row of the scale matrix's Cholesky factor; `sigma` is the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    sigma_row_2: Option<[f64; 2]>,
    #[serde(default)]
    noise: NoiseName,
    #[serde(skip_serializing_if = "Option::is_none")]
    df: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    domain: Option<Domain>,
}

/// One box or several, each mapping columns to their least and greatest values.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "a domain such as {\"x\": [0, 1]}, or a list of those")]
enum Domain {
    One(Map<String, Value>),
    Several(Vec<Map<String, Value>>),
}

impl Domain {
    fn boxes(&self) -> &[Map<String, Value>] {
        match self {
            Self::One(sides) => std::slice::from_ref(sides),
            Self::Several(boxes) => boxes,
        }
    }

    fn of(region: &Region, columns: &[DomainColumn]) -> Option<Self> {
        let side =
            |(column, ends): (&DomainColumn, &[f64; 2])| (column.name.clone(), Value::from(ends.to_vec()));
        let mut boxes: Vec<Map<_, _>> =
            region.0.iter().map(|sides| columns.iter().zip(sides).map(side).collect()).collect();
        (!columns.is_empty())
            .then(|| if boxes.len() == 1 { Self::One(boxes.remove(0)) } else { Self::Several(boxes) })
    }
}

pub(super) fn invalid<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Model(message.into()))
}

/// The entries of a mixture's models; `describe` fills in what is particular to their kind.
fn entries(mixture: &Mixture, describe: &impl Fn(&Model) -> Entry) -> Vec<Entry> {
    let entry = |(model, &weight): (&Model, &f64)| {
        let (noise, df) = match model.noise.shape {
            Shape::Gaussian => (NoiseName::Gaussian, None),
            Shape::StudentT(df) => (NoiseName::StudentT, Some(df)),
            Shape::Laplace => (NoiseName::Laplace, None),
        };
        Entry {
            weight,
            sigma: model.noise.sigma,
            sigma_row_2: model.noise.second,
            noise,
            df,
            ..describe(model)
        }
    };
    mixture.models.iter().zip(&mixture.weights).map(entry).collect()
}

/// The entries of an estimate's heaviest member, with their names and domains.
pub(super) fn leading_entries(estimate: &Estimate, describe: &impl Fn(&Model) -> Entry) -> Vec<Entry> {
    let placed = |((entry, region), name): ((Entry, &Region), &Option<String>)| Entry {
        name: name.clone(),
        domain: Domain::of(region, &estimate.domain),
        ..entry
    };
    entries(estimate.mixture(), describe)
        .into_iter()
        .zip(&estimate.regions)
        .zip(&estimate.names)
        .map(placed)
        .collect()
}

impl Document {
    pub fn of(kind: Kind, estimate: &Estimate, describe: impl Fn(&Model) -> Entry) -> Self {
        // Typed domains are their own gate.
        let gate =
            |mixture: &Mixture| (!matches!(mixture.gate, Gate::Boxes(_))).then(|| mixture.gate.clone());
        let candidate = |(index, member): (usize, &Member)| Candidate {
            name: member.name.clone(),
            weight: member.weight,
            beta: member.beta,
            models: if index > 0 { entries(&member.mixture, &describe) } else { Vec::new() },
            outliers: (index > 0).then_some(member.mixture.outliers),
            gate: gate(&member.mixture).filter(|_| index > 0),
        };
        Self {
            format: FORMAT,
            kind,
            formula: None,
            learned: Learned::default(),
            models: leading_entries(estimate, &describe),
            outliers: estimate.mixture().outliers,
            background: estimate.background.clone(),
            domain_columns: Some(estimate.domain.clone()),
            response_unit: Some(estimate.response_unit),
            group: estimate.group.clone(),
            gate: gate(estimate.mixture()),
            precision: estimate.precision.clone(),
            candidates: estimate
                .members
                .iter()
                .enumerate()
                .filter(|(_, m)| !m.name.is_empty())
                .map(candidate)
                .collect(),
        }
    }

    /// The entries of all members.
    pub fn all_entries(&self) -> impl Iterator<Item = &Entry> {
        self.models.iter().chain(self.candidates.iter().flat_map(|candidate| &candidate.models))
    }

    /// Checks everything. `function` gives the family and parameters of an entry.
    pub fn estimate(&self, responses: usize, function: &Function) -> Result<Estimate> {
        let domain = self.domain_columns.clone().unwrap_or_else(|| self.typed_columns());
        let numbered = |m: usize, error: Error| Error::Model(format!("model {}: {error}", m + 1));
        let regions = self
            .models
            .iter()
            .enumerate()
            .map(|(m, entry)| entry.region(&domain).map_err(|e| numbered(m, e)));
        let regions: Vec<Region> = regions.collect::<Result<_>>()?;
        let mixture = |entries: &[Entry], outliers: f64, gate: &Option<Gate>| {
            let models = entries
                .iter()
                .enumerate()
                .map(|(m, entry)| entry.model(responses, function).map_err(|e| numbered(m, e)));
            let models: Vec<Model> = models.collect::<Result<_>>()?;
            let typed = if domain.is_empty() {
                Gate::Constant
            } else {
                Gate::Boxes(Boxes { regions: regions.clone() })
            };
            let gate = gate.clone().unwrap_or(typed);
            if models.len() != self.models.len() || !gate.is_consistent(models.len(), domain.len()) {
                return invalid("the gate does not match the models and their domain columns");
            }
            if !(0.0..=1.0).contains(&outliers) || (outliers == 1.0) != models.is_empty() {
                return invalid("the file needs a model, and a share of outliers from 0 to below 1");
            }
            if outliers > 0.0
                && !self.background.as_ref().is_some_and(|background| background.is_consistent(responses))
            {
                return invalid("outliers need a background, such as {\"low\": -5, \"high\": 5}");
            }
            let weights = shares("models", entries.iter().map(|entry| entry.weight).collect())?;
            Ok(Mixture { models, weights, gate, outliers })
        };
        if self.models.len() > MOST_MODELS {
            return invalid(format!("{} models is past the limit of {MOST_MODELS}", self.models.len()));
        }

        let mut members = vec![Member::alone(mixture(&self.models, self.outliers, &self.gate)?)];
        let weights =
            shares("candidates", self.candidates.iter().map(|candidate| candidate.weight).collect())?;
        for (index, (candidate, weight)) in self.candidates.iter().zip(weights).enumerate() {
            if !(0.0..=1.0).contains(&candidate.beta) {
                return invalid(format!("a candidate's beta must be from 0 to 1, not {}", candidate.beta));
            }
            let mixture = match index {
                0 => members.remove(0).mixture,
                _ => mixture(&candidate.models, candidate.outliers.unwrap_or(0.0), &candidate.gate)?,
            };
            members.push(Member { name: candidate.name.clone(), weight, beta: candidate.beta, mixture });
        }
        let response_unit = self.response_unit.unwrap_or(1.0);
        if !domain.iter().map(|column| column.unit).chain([response_unit]).all(is_scale) {
            return invalid("every unit must be above 0");
        }
        let models = &members[0].mixture.models;
        let suits =
            |(precision, model): (&Precision, &Model)| precision.is_consistent(model.parameters.len());
        let is_whole = self.precision.len() == models.len() && self.precision.iter().zip(models).all(suits);
        if !(self.precision.is_empty() || is_whole && responses == 1) {
            return invalid("\"precision\" does not match the models; remove it if you have changed them");
        }
        Ok(Estimate {
            members,
            background: self.background.clone().filter(|background| background.is_consistent(responses)),
            domain,
            regions,
            response_unit,
            names: self.models.iter().map(|entry| entry.name.clone()).collect(),
            group: self.group.clone(),
            precision: self.precision.clone(),
        })
    }

    fn typed_columns(&self) -> Vec<DomainColumn> {
        let mut columns: Vec<DomainColumn> = Vec::new();
        for (name, ends) in
            self.models.iter().flat_map(|entry| &entry.domain).flat_map(Domain::boxes).flatten()
        {
            if columns.iter().all(|column| column.name != *name) {
                columns.push(DomainColumn { name: name.clone(), unit: 1.0, time: ends[0].is_string() });
            }
        }
        columns
    }
}

/// Gives the family and the parameters of an entry.
pub(super) type Function<'a> = dyn Fn(&Entry) -> Result<(Arc<dyn Family>, Vec<f64>)> + 'a;

fn is_scale(value: f64) -> bool {
    value > 0.0 && value.is_normal()
}

/// Weights that sum to 1, unchanged if they already do so to rounding.
fn shares(what: &str, mut weights: Vec<f64>) -> Result<Vec<f64>> {
    let total: f64 = weights.iter().sum();
    if let Some(weight) = weights.iter().find(|&&weight| weight <= 0.0) {
        return invalid(format!("the {what}' weights must be above 0, and one is {weight}"));
    }
    if !weights.is_empty() && (total - 1.0).abs() > WEIGHT_SLACK {
        return invalid(format!("the {what}' weights sum to {total}, not 1"));
    }
    if (total - 1.0).abs() > 1e-12 {
        weights.iter_mut().for_each(|weight| *weight /= total);
    }
    Ok(weights)
}

impl Entry {
    fn model(&self, responses: usize, function: &Function) -> Result<Model> {
        let (family, parameters) = function(self)?;
        let shape = match (self.noise, self.df) {
            (NoiseName::StudentT, Some(df)) if (1.0..=1e4).contains(&df) => Shape::StudentT(df),
            (NoiseName::StudentT, _) => return invalid("student-t noise needs `df`, from 1 to 10000"),
            (_, Some(_)) => return invalid("`df` needs \"noise\": \"student-t\""),
            (NoiseName::Gaussian, None) => Shape::Gaussian,
            (NoiseName::Laplace, None) => Shape::Laplace,
        };
        let round = Noise::round(shape, self.sigma, responses);
        let noise = Noise { second: round.second.map(|round| self.sigma_row_2.unwrap_or(round)), ..round };
        if !is_scale(noise.sigma) || noise.second.is_some_and(|[_, other]| !is_scale(other)) {
            return invalid("sigma must be above 0");
        }
        Ok(Model { family, parameters, noise })
    }

    /// A column that a box leaves out, and an end that is null, are open.
    fn region(&self, columns: &[DomainColumn]) -> Result<Region> {
        const OPEN: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
        let end = |value: &Value, open: f64| match value {
            Value::Null => Some(open),
            Value::String(date) => parse_time(date),
            _ => value.as_f64(),
        };
        let sides = |sides: &Map<String, Value>| {
            let mut ends = vec![OPEN; columns.len()];
            for (name, value) in sides {
                let pair = value.as_array().filter(|pair| pair.len() == 2);
                let pair = pair.and_then(|pair| Some([end(&pair[0], OPEN[0])?, end(&pair[1], OPEN[1])?]));
                match (columns.iter().position(|column| column.name == *name), pair) {
                    (Some(at), Some([low, high])) if low <= high => ends[at] = [low, high],
                    (Some(_), _) => {
                        return invalid(format!("the domain of `{name}` must be [low, high], not {value}"));
                    }
                    (None, _) => return invalid(format!("`{name}` is not among the domain columns")),
                }
            }
            Ok(ends)
        };
        match self.domain.as_ref().map(Domain::boxes) {
            Some([]) | None => Ok(Region(vec![vec![OPEN; columns.len()]])),
            Some(boxes) => boxes.iter().map(sides).collect::<Result<_>>().map(Region),
        }
    }
}
