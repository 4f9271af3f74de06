//! What may merge: against a model, and obstacle by obstacle.

mod checks;
mod coverage;
mod detours;
mod histories;
mod model;
mod obstacles;
mod pages;
mod rules;
mod steps;
mod team;
