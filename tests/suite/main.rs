//! Tests of the public library and of the command line.

mod assign;
mod classify;
mod classify_command;
mod combine;
mod command;
mod manners;
mod mixing;

mod formulas;
mod images;
mod images_command;
mod model_files;
mod outputs;
mod pictures;
mod risk;
mod table_files;
mod uncertainty;
