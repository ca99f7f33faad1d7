//! Tests of the public library and of the command line.

mod classify;
mod classify_command;
mod combine;
mod mixing;

mod formulas;
mod outputs;
mod pictures;
mod risk;
mod table_files;
