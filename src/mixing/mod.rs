//! Yang's mixing: a weighted average of estimation procedures that does about as well as the best of them.
//!
//! Y. Yang, "Adaptive estimation in pattern recognition by combining different procedures".
//!
//! | Paper | Here |
//! |---|---|
//! | A procedure, section 2 | [`Procedure`] |
//! | The weights, equation 1 | [`Weights`] |
//! | The sequential and the averaged estimator, section 2 | [`Sequential`] |
//! | The data modification, section 3C | [`Modification`] |
//! | Algorithm ACM, section 7 | [`Acm`] |
//! | ACM over the soft assignments of multi-model fits | [`Mixed`] |
//!
//! Weights come from the likelihood of held-out outcomes, which may be classes or anything else with a
//! density. The outcomes must have been observed: a procedure always wins on labels that it produced.

mod acm;
mod assignments;
mod modification;
mod procedure;
mod sequential;
mod weights;

pub use acm::{Acm, AcmWeights, Split};
pub use assignments::{Candidate, Choices, Mixed};
pub use modification::Modification;
pub use procedure::{Combination, Member, Procedure};
pub use sequential::Sequential;
pub use weights::Weights;

pub(crate) use acm::ROW_COST;
pub(crate) use procedure::{Attempts, held_out_log_likelihoods};
