//! Tests of the public library and of the command line.

mod assign;
mod classify;
mod classify_command;
mod combine;
mod command;
mod engine;
mod fit_command;
mod formulas;
mod images;
mod images_command;
mod manners;
mod manual;
mod matches;
mod mixing;
mod model_files;
mod one_model;
mod outputs;
mod pictures;
mod regression;
mod risk;
mod support;
mod table_files;
mod uncertainty;
