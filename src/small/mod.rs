//! Small vectors and matrices, for kernels and views. Every sum in them runs from the left.

mod elimination;
mod matrix;
#[cfg(feature = "mint")]
mod mint;
mod operators;
mod vector;

pub use matrix::Matrix;
pub use vector::Vector;
