//! What a model file holds of motions: kinds and matrices.

use std::sync::Arc;

use super::Kind;
use super::document::{Document, Entry, invalid, leading_entries};
use crate::Result;
use crate::model::Model;
use crate::motion::{MotionKind, Motions};

fn entry(motions: &Motions, model: &Model) -> Entry {
    let (motion, mut entry) = (motions.motion(model), Entry::default());
    (entry.motion, entry.matrix) = (Some(motion.kind), motion.matrix());
    entry.parameters = motion.parameters[if entry.matrix.is_some() { 9 } else { 0 }..].to_vec();
    entry
}

/// The motions as a model file lists them.
pub(crate) fn motion_entries(motions: &Motions) -> Vec<Entry> {
    leading_entries(&motions.estimate, &|model| entry(motions, model))
}

pub(super) fn to_document(motions: &Motions) -> Document {
    Document::of(Kind::Motion, &motions.estimate, |model| entry(motions, model))
}

pub(super) fn from_document(document: Document) -> Result<Motions> {
    let families: Vec<_> = MotionKind::ALL.iter().map(|kind| kind.family()).collect();
    let estimate = document.estimate(2, &|entry| {
        let kind = entry.motion.unwrap_or(MotionKind::Affine);
        let parameters =
            [entry.matrix.as_ref().map_or(&[][..], |matrix| matrix.as_flattened()), &entry.parameters]
                .concat();
        if parameters.len() != kind.stored_numbers() {
            let (name, wanted, given) = (kind.name(), kind.stored_numbers(), parameters.len());
            return invalid(format!(
                "the kind `{name}` needs {wanted} numbers in `matrix` and `parameters`, not {given}"
            ));
        }
        if kind <= MotionKind::Affine && parameters[6..] != [0.0, 0.0, 1.0] {
            return invalid("the matrix must end in the row [0, 0, 1], unless \"motion\" is \"homography\"");
        }
        Ok((Arc::clone(&families[kind as usize]), parameters))
    })?;
    Ok(Motions { kinds: MotionKind::ALL.to_vec(), families, estimate })
}
