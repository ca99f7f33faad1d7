//! The summary of motions found among matches.

use serde_json::{Value, json};

use super::combination::{add_candidates, candidate_table};
use super::mixture::{add_optional_fields, count_table, outlier_words, shape_words, share};
use super::text::{aligned, counted, number};
use crate::io::model_file::motion_entries;
use crate::model::{Layout, Region, TableModel};
use crate::motion::{Fit, Motion, MotionKind};
use crate::numeric::robust::extent;

/// What a motion does near one point, as `linear = rotation * [[scale_x, shear * scale_y], [0, scale_y]]`.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Description {
    /// The point.
    pub centre: [f64; 2],
    /// How far that point moves.
    pub shift: [f64; 2],
    /// In degrees from the x axis towards the y axis, which in an image is clockwise.
    pub rotation: f64,
    /// Along x and along y. The second is negative for a mirror image.
    pub scale: [f64; 2],
    /// How far x slides for each unit of y.
    pub shear: f64,
}

impl Description {
    /// Describes a motion at `centre`. `size` is that of the frame, roughly.
    pub fn of(motion: &Motion, centre @ [x, y]: [f64; 2], size: f64) -> Self {
        let step = 1e-3 * size;
        let moved = motion.map(&[centre, [x + step, y], [x - step, y], [x, y + step], [x, y - step]]);
        let slope =
            |from: usize| [0, 1].map(|axis| (moved[from][axis] - moved[from + 1][axis]) / (2.0 * step));
        let ([a, c], [b, d]) = (slope(1), slope(3));
        let (length, area) = (a.hypot(c), a * d - b * c);
        let ratio = |top: f64, bottom: f64| if bottom == 0.0 { 0.0 } else { top / bottom };
        Self {
            centre,
            shift: [moved[0][0] - x, moved[0][1] - y],
            rotation: c.atan2(a).to_degrees(),
            scale: [length, ratio(area, length)],
            shear: ratio(a * b + c * d, area),
        }
    }

    /// In words, with only the parts that this kind of motion has.
    pub fn words(&self, kind: MotionKind, size: f64) -> String {
        let decimals = (4.0 - size.log10().round()).clamp(1.0, 12.0) as usize;
        let pair = |[x, y]: [f64; 2]| format!("({}, {})", fixed(x, decimals), fixed(y, decimals));
        let mut parts = vec![format!("shift {}", pair(self.shift))];
        if kind >= MotionKind::Rigid {
            parts[0] += &format!(" at {}", pair(self.centre));
            parts.push(format!("rotation {}°", fixed(self.rotation, 2)));
        }
        match kind {
            MotionKind::Translation | MotionKind::Rigid => {}
            MotionKind::Similarity => parts.push(format!("scale {:.3}", self.scale[0])),
            _ => parts.push(format!(
                "scale {:.3} by {:.3}, shear {}",
                self.scale[0],
                self.scale[1],
                fixed(self.shear, 3)
            )),
        }
        parts.join(", ")
    }
}

/// Without a minus sign on zero.
fn fixed(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    if text.trim_matches(['-', '0', '.']).is_empty() { text.replace('-', "") } else { text }
}

/// The paper's W by rows and W0, for the kinds that are affine.
fn paper_form(motion: &Motion) -> Option<([[f64; 2]; 2], [f64; 2])> {
    let [[a, b, x], [c, d, y], _] = motion.matrix().filter(|_| motion.kind <= MotionKind::Affine)?;
    Some(([[a - 1.0, b], [c, d - 1.0]], [x, y]))
}

/// A motion in words at `centre`, and then its numbers, as indented lines.
pub fn motion_lines(motion: &Motion, centre: [f64; 2], size: f64) -> String {
    let list = |values: &[f64]| {
        let is_rounding = |value: f64| value.abs() < 1e-12 && motion.kind <= MotionKind::Affine;
        let texts: Vec<_> =
            values.iter().map(|&value| number(if is_rounding(value) { 0.0 } else { value }, 6)).collect();
        format!("[{}]", texts.join(", "))
    };
    let words = Description::of(motion, centre, size).words(motion.kind, size);
    let mut rows = vec![(if motion.kind == MotionKind::Fundamental { "roughly" } else { "in words" }, words)];
    match motion.matrix() {
        Some(matrix) => rows.push(("matrix", matrix.map(|row| list(&row)).join(" "))),
        None => rows.push(("parameters", list(&motion.parameters))),
    }
    if let Some((w, w0)) = paper_form(motion) {
        rows.push(("W, W0", format!("{} {}, {}", list(&w[0]), list(&w[1]), list(&w0))));
    }
    aligned(&rows.into_iter().map(|(name, value)| vec![format!("  {name}"), value]).collect::<Vec<_>>())
}

/// Adds a motion's description, and the paper's W and W0 where it has them, to its JSON object.
pub fn add_description(motion: &Motion, centre: [f64; 2], size: f64, entry: &mut Value) {
    if let Some((w, w0)) = paper_form(motion) {
        (entry["W"], entry["W0"]) = (json!(w), json!(w0));
    }
    entry["description"] = json!(Description::of(motion, centre, size));
}

fn centre(region: &Region) -> [f64; 2] {
    [0, 1].map(|axis| {
        let [low, high] = extent(&region.0.iter().flat_map(|sides| sides[axis]).collect::<Vec<_>>());
        low.midpoint(high)
    })
}

/// The summary for a terminal.
pub fn summary(fit: &Fit) -> String {
    let (estimate, motions) = (fit.model.estimate(), fit.model.motions());
    let mixture = estimate.mixture();
    let mut text = format!("{} among {}", counted(motions.len(), "motion"), counted(fit.rows, "match"));
    if fit.dropped > 0 {
        text += &format!(" ({} dropped for a missing coordinate)", counted(fit.dropped, "row"));
    }
    if motions.is_empty() {
        return text + "\nNo motion could be found: the matches agree no better than chance.\n";
    }
    text += "\n\n";
    for (m, motion) in motions.iter().enumerate() {
        let noise = &mixture.models[m].noise;
        let sigma =
            number(if motion.kind == MotionKind::Fundamental { noise.sigma } else { noise.typical() }, 3);
        text += &format!(
            "  motion {}: {}, {} of the matches, noise {sigma}\n",
            m + 1,
            motion.kind.name(),
            share(mixture, m)
        );
        text += &(motion_lines(motion, centre(&estimate.regions[m]), 3.0 * estimate.response_unit) + "\n");
    }
    let mut facts = vec![
        ["wrong matches".into(), outlier_words(mixture, fit.rows)],
        ["noise".into(), shape_words(&mixture.models[0].noise)],
    ];
    if motions.len() > 1 {
        let words = match fit.layout {
            Layout::Overlapping => "overlapping: the motions are interleaved in one region",
            Layout::Partial => "partly overlapping: the motions have their own regions, which meet",
            Layout::Disjoint => "disjoint: the motions lie in separate regions",
        };
        facts.push(["layout".into(), words.into()]);
    }
    text += &aligned(&facts.into_iter().map(Vec::from).collect::<Vec<_>>());
    text + &candidate_table(&fit.candidates) + &count_table(&fit.counts, motions.len(), fit.redundancy)
}

/// The summary for a script.
pub fn json(fit: &Fit) -> Value {
    let estimate = fit.model.estimate();
    let mut summary = json!({
        "rows": fit.rows,
        "dropped_rows": fit.dropped,
        "layout": fit.layout,
        "models": motion_entries(&fit.model),
        "outliers": estimate.mixture().outliers,
        "log_likelihood": fit.log_likelihood,
        "counts": fit.counts,
        "redundancy": fit.redundancy,
    });
    for (m, motion) in fit.model.motions().iter().enumerate() {
        add_description(
            motion,
            centre(&estimate.regions[m]),
            3.0 * estimate.response_unit,
            &mut summary["models"][m],
        );
    }
    add_optional_fields(estimate, &mut summary);
    add_candidates(&fit.candidates, &mut summary);
    summary
}
