//! The summary of the motion layers of two images.

use serde_json::{Value, json};

use super::motion::{add_description, motion_lines};
use super::text::{counted, number, percent};
use crate::motion::{Agreement, Layer, Layers};

/// The frame's longer side.
pub(super) fn side(layers: &Layers) -> f64 {
    layers.labels().width().max(layers.labels().height()) as f64
}

/// What the layer rests on.
fn evidence(layer: &Layer) -> String {
    let (matches, error) =
        (counted(layer.matches, "match"), number((layer.error * 100.0).round() / 100.0, 2));
    match layer.agreement {
        Agreement::Exact => format!("{matches} with a median error of {error} pixels"),
        Agreement::Approximate => {
            format!("{matches} with a median error of {error} pixels; its outline is rough")
        }
        Agreement::Assumed => "too featureless to match, and taken to be still".into(),
    }
}

/// Such as "3 motion layers in 640x480 pixels".
pub(super) fn title(layers: &Layers) -> String {
    let [width, height] = layers.labels().size();
    format!("{} in {width}x{height} pixels", counted(layers.layers().len(), "motion layer"))
}

/// The summary for a terminal.
pub fn summary(layers: &Layers) -> String {
    let mut text = title(layers) + "\n";
    if layers.layers().is_empty() {
        return text + "No motion could be found: the images are blank, unrelated or too far apart.\n";
    }
    for (layer, number) in layers.layers().iter().zip(1..) {
        let (kind, share) = (layer.motion.kind.name(), percent(layer.weight));
        text += &format!("\n  layer {number}: {kind}, {share} of the pixels, {}\n", evidence(layer));
        text += &motion_lines(&layer.motion, layer.centre, side(layers));
    }
    let moving: f64 = layers.layers().iter().filter(|layer| layer.moving).map(|layer| layer.weight).sum();
    if layers.layers().len() > 1 {
        text += &format!("\n  {} of the pixels move against layer 1\n", percent(moving.abs()));
    }
    text
}

/// The summary for a script.
pub fn json(layers: &Layers) -> Value {
    let entry = |layer: &Layer| {
        let mut entry = json!({"weight": layer.weight, "motion": layer.motion.kind});
        match layer.motion.matrix() {
            Some(matrix) => entry["matrix"] = json!(matrix),
            None => entry["parameters"] = json!(layer.motion.parameters),
        }
        add_description(&layer.motion, layer.centre, side(layers), &mut entry);
        (entry["matches"], entry["error"]) = (json!(layer.matches), json!(layer.error));
        (entry["agreement"], entry["moving"]) = (json!(layer.agreement), json!(layer.moving));
        entry
    };
    json!({
        "width": layers.labels().width(),
        "height": layers.labels().height(),
        "matches": layers.matches().len(),
        "models": layers.layers().iter().map(entry).collect::<Vec<_>>(),
    })
}
