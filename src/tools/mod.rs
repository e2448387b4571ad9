//! Tools that applications need, built from ordinary kernels. None of their results depends on the
//! back end or on its threads, unless its docs say so.

mod offsets;

pub use offsets::{ByRows, Offsets};
