//! Tables and image planes in memory; formulas and design matrices.
