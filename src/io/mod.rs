//! Table, image and model files.
