//! Several motions between two frames.

mod fitted;
mod images;
mod kind;
mod matches;
mod prepared;
mod refit;

pub use fitted::{Motion, Motions};
pub use images::{Agreement, Layer, Layers, MOST_LAYERS, segment_images};
pub use kind::MotionKind;
pub use matches::{COLUMNS, Match, matches_of, table_of};
use prepared::Prepared;

use crate::mixing::{Candidate, Choices, Mixed};
use crate::model::{GateKind, Layout, Model, Noise};
use crate::search::{self, CountScore, NoiseChoice, Problem};
use crate::{Result, Runtime};

/// What a user may fix about a segmentation. The defaults leave all but the kind to the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The count, the noise, the wrong matches and the seed.
    pub search: search::Settings,
    /// The kind of every motion; `None` gives each the simplest that explains it.
    pub kind: Option<MotionKind>,
    /// Whether motions have regions of their own, or are interleaved.
    pub layout: Option<Layout>,
    /// Whether to mix the soft assignments of every noise, and every gate that the layout allows.
    pub combine: bool,
}

impl Default for Settings {
    fn default() -> Self {
        // Matching errors have heavy tails.
        let search = search::Settings { noise: NoiseChoice::StudentT, ..search::Settings::default() };
        Self { search, kind: Some(MotionKind::Affine), layout: None, combine: false }
    }
}

/// The motions, and what the search learned on the way.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit {
    /// The motions, heaviest first. There may be none.
    pub model: Motions,
    /// Whether they have regions of their own.
    pub layout: Layout,
    /// Of the second points given the first, in the user's units. A point that is matched many times counts once.
    pub log_likelihood: f64,
    /// Matches that were used.
    pub rows: usize,
    /// Matches left out for a missing coordinate.
    pub dropped: usize,
    /// How the other counts of motions compare.
    pub counts: Vec<CountScore>,
    /// How many matches were worth one independent match: above 1 if neighbours share their errors.
    pub redundancy: f64,
    /// For a combination, each candidate with its weight. The other fields are those of the heaviest.
    pub candidates: Vec<Candidate>,
}

/// Finds the motions among point matches, their count, and the wrong matches.
/// [`Motions::labels`] then says which match follows which.
pub fn segment_matches(matches: &[Match], settings: &Settings, runtime: &Runtime) -> Result<Fit> {
    let prepared = Prepared::new(matches, settings.kind)?;
    let problem = problem(&prepared, settings.layout);
    let choices = settings.combine.then(|| choices(settings.layout));
    let Mixed { found, members, candidates } = Mixed::search(&problem, &settings.search, choices, runtime)?;
    let order = found.mixture.by_falling_weight();
    let members = members.into_iter().map(|member| member.reordered(&order)).collect();
    let (model, layout) = prepared.motions(members, problem.families, &found.searched_rows);
    Ok(Fit {
        model,
        layout,
        log_likelihood: prepared.log_likelihood_in_user_units(found.log_likelihood),
        rows: prepared.complete,
        dropped: matches.len() - prepared.complete,
        counts: found.counts,
        redundancy: found.redundancy,
        candidates,
    })
}

/// Motions that may be among the matches, more than [`segment_matches`] would keep, with their noises.
fn propose_motions(
    matches: &[Match],
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Vec<(Motion, Noise)>> {
    let prepared = Prepared::new(matches, settings.kind)?;
    // These matches are sub-pixel, even where a still scene makes them whole numbers.
    let problem =
        Problem { resolution: 0.0, charges: search::Charges::NONE, ..problem(&prepared, settings.layout) };
    let Some(mixture) = search::propose_models(&problem, &settings.search, runtime)? else {
        return Ok(Vec::new());
    };
    let mixture = prepared.in_user_units(mixture.reordered(&mixture.by_falling_weight()), &problem.families);
    let motion = |model: Model| {
        let kind = prepared.kinds[model.family_among(&problem.families)];
        (Motion { kind, parameters: model.parameters }, model.noise)
    };
    Ok(mixture.models.into_iter().map(motion).collect())
}

/// The search assumes heavy tails, but a candidate need not.
fn choices(layout: Option<Layout>) -> Choices {
    let regional = |hard| vec![GateKind::Neighbours { hard }, GateKind::Smooth { quadratic: true, hard }];
    let gates = match layout {
        None => [vec![GateKind::Constant], regional(false), regional(true)].concat(),
        Some(Layout::Overlapping) => vec![GateKind::Constant],
        Some(layout) => regional(layout == Layout::Disjoint),
    };
    Choices { gates, noise: NoiseChoice::Auto }
}

fn problem(prepared: &Prepared, layout: Option<Layout>) -> Problem<'_> {
    Problem {
        source: &prepared.samples,
        families: prepared.kinds.iter().map(|kind| kind.family()).collect(),
        gates: match layout {
            None => vec![GateKind::Neighbours { hard: false }, GateKind::Constant],
            Some(Layout::Overlapping) => vec![GateKind::Constant],
            Some(layout) => vec![GateKind::Neighbours { hard: layout == Layout::Disjoint }],
        },
        resolution: prepared.resolution,
        may_be_empty: true,
        charges: prepared.kinds[prepared.kinds.len() - 1].charges(),
        coupling: None,
    }
}
