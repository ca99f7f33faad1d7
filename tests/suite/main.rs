//! Tests of the public library and of the command line.

mod classify;
mod mixing;

mod formulas;
mod outputs;
mod table_files;
