//! The weights of the candidates whose soft assignments are mixed.

use serde_json::{Value, json};

use super::text::{aligned, counted, percent};
use crate::mixing::Candidate;

/// A row for each gate and beta, and a column for each noise; nothing for a plain fit.
pub(super) fn candidate_table(candidates: &[Candidate]) -> String {
    let Some(heaviest) = candidates.iter().rev().max_by(|a, b| a.weight.total_cmp(&b.weight)) else {
        return String::new();
    };
    let varies_beta = candidates.iter().any(|candidate| candidate.beta != heaviest.beta);
    let mut rows = vec![vec!["layout".to_owned()]];
    rows[0].extend(varies_beta.then(|| "beta".into()));
    let leading = rows[0].len();
    for candidate in candidates {
        let mut start = vec![candidate.gate.to_owned()];
        start.extend(varies_beta.then(|| candidate.beta.to_string()));
        let at = rows.iter().position(|row| row[..leading] == start).unwrap_or(rows.len());
        if at == rows.len() {
            rows.push(start);
        }
        if at == 1 {
            rows[0].push(candidate.noise.into());
        }
        let mut cell = if candidate.weight > 0.0 { percent(candidate.weight) } else { "0".into() };
        if candidate.failures > 0 {
            cell += &format!(" ({} failed)", counted(candidate.failures, "fit"));
        }
        rows[at].push(cell);
    }
    format!(
        "\nWeights of the candidates, by likelihood on held-out halves of the rows\n{}  \
         The models above are those of the heaviest: {}.\n",
        aligned(&rows),
        heaviest.name
    )
}

/// Adds `candidates` to the JSON summary of a combination, heaviest first.
pub(super) fn add_candidates(candidates: &[Candidate], summary: &mut Value) {
    if !candidates.is_empty() {
        let mut candidates = candidates.to_vec();
        candidates.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        summary["candidates"] = json!(candidates);
    }
}
