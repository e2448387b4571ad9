//! Tools that applications need, built from ordinary kernels. None of their results depends on the
//! back end or on its threads, unless its docs say so.

mod grouping;
mod hash_map;
mod hash_set;
mod offsets;
mod scatter_sum;
mod selection;

pub use grouping::{gather, group_by_key, sort_permutation};
pub use hash_map::{HashMap, MapInserter};
pub use hash_set::{HashSet, SetInserter};
pub use offsets::{ByRows, Offsets};
pub use scatter_sum::ScatterSum;
pub use selection::{reduce_by_key, retain, unique};
