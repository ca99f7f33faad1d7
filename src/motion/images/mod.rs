//! Two frames in, motion layers out.
//!
//! | Stage | Files |
//! |---|---|
//! | Bring the frames to a working size | `reduce`, `pyramid`, `scene` |
//! | Match patches | `matching` |
//! | Propose motions, with the search that tables of matches use | `propose`, `solids`, `refine` |
//! | Keep those that lower the warping error | `tone`, `costs`, `choose` |
//! | Label the pixels | `labels`, `settle` |
//! | Unite layers that move alike, or are more than were asked for | `group` |

mod candidate;
mod choose;
mod costs;
mod group;
mod labels;
mod layers;
mod matching;
mod model;
mod propose;
mod pyramid;
mod reduce;
mod refine;
mod scene;
mod settle;
mod solids;
mod tone;
mod warp;

pub use candidate::Agreement;
pub use layers::{Layer, Layers};
use reduce::Reduction;
use scene::Scene;
use settle::Draft;

use crate::data::{Frame, Plane};
use crate::motion::{MotionKind, Settings};
use crate::{Error, Result, Runtime};

/// The most layers that a pair of frames can have.
pub const MOST_LAYERS: usize = labels::LayerSet::BITS as usize - 1;

/// Finds the motions from frame `a` to frame `b`, and gives every pixel of `a` its layer.
pub fn segment_images(a: &Frame, b: &Frame, settings: &Settings, runtime: &Runtime) -> Result<Layers> {
    settings.search.check()?;
    let (fewest, most) = (*settings.search.models.start(), MOST_LAYERS.min(*settings.search.models.end()));
    if fewest > MOST_LAYERS {
        return Err(Error::Settings(format!(
            "two images can have at most {MOST_LAYERS} layers, not {fewest}"
        )));
    }
    check_sizes(a.size(), b.size())?;
    runtime.enter(usize::MAX, || find_layers([a, b], [fewest, most], settings, runtime))
}

fn find_layers(
    [a, b]: [&Frame; 2],
    [fewest, most]: [usize; 2],
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Layers> {
    runtime.checkpoint("preparing frames", None)?;
    let scene = &Scene::new(a, b, runtime);
    runtime.checkpoint("matching patches", None)?;
    let pairs = matching::find_pairs(&scene.pyramid_a, &scene.pyramid_b, runtime);
    runtime.checkpoint("proposing motions", None)?;
    let candidates = propose::propose(&pairs, settings, scene, runtime)?;

    runtime.checkpoint("choosing layers", None)?;
    let mut draft = Draft::new(candidates, scene, runtime);
    draft.choose(&pairs);
    if let Some(backdrop) =
        solids::backdrop(&draft.layers, scene).filter(|_| draft.layers.len() < MOST_LAYERS)
    {
        draft.add(backdrop, scene, runtime);
    }
    if (1..fewest).contains(&draft.layers.len()) {
        let more = propose::broadly(fewest..=fewest, &pairs, settings, scene, runtime)?;
        if !more.is_empty() {
            draft = Draft::new(more, scene, runtime);
        }
    }

    runtime.checkpoint("labelling pixels", None)?;
    let mut working = match draft.layers.len() {
        0 => (Vec::new(), Plane::filled(scene.size()[0], scene.size()[1], 0)),
        _ => draft.settle(fewest, settings.search.min_share as f32, scene, runtime)?,
    };
    let matches = pairs.iter().map(|pair| pair.to_match(scene.reduction)).collect();
    if working.0.iter().all(|layer| layer.candidate.agreement == Agreement::Assumed) {
        working.0.clear();
    }
    let parts: Vec<_> = working.0.iter().map(|layer| &layer.candidate).collect();
    let groups = group::group(&parts, [fewest, most], settings.kind.unwrap_or(MotionKind::Affine), scene);
    Ok(Layers::new(working, groups, matches, a.size(), scene, runtime))
}

fn check_sizes([width, height]: [usize; 2], other: [usize; 2]) -> Result<()> {
    let least = Reduction::SHORTEST_SIDE;
    if other != [width, height] {
        let hint = if other == [height, width] { "; turn one of them upright" } else { "" };
        Err(Error::Data(format!(
            "the images differ in size: {width}x{height} and {}x{}{hint}",
            other[0], other[1]
        )))
    } else if width.min(height) < least {
        Err(Error::Data(format!(
            "the images are {width}x{height}; motion needs at least {least}x{least} pixels"
        )))
    } else {
        Ok(())
    }
}
