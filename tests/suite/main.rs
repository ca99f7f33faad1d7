//! Tests of the public library and of the command line.

mod classify;
mod mixing;
