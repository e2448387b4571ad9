//! What a policy suggests to a back end.

/// The highest rank of a grid.
pub const MAX_AXES: usize = 6;

/// What a policy's builder methods asked for. Zero leaves the choice to the back end.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hints {
    /// Whether indices differ much in cost.
    pub is_dynamic: bool,
    /// The extents of a tile.
    pub tile: [usize; MAX_AXES],
    /// The threads of a team.
    pub team_size: usize,
    /// The threads that share a nested loop.
    pub vector_length: usize,
}
