//! What the lanes of a GPU's warp do together. The random kernels' emulator runs these tests too, so
//! their launches are small unless `LARGE` allows otherwise.

mod additions;
mod boxes;
mod elements;
mod team_trees;

use crate::harness::{Outcome, Subject};

const LARGE: bool = !cfg!(debug_assertions);
