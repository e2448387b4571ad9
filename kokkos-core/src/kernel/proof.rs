//! What a launch has checked, so that a CPU loop need not.

/// What holds for the indices that a loop runs.
///
/// Each variant but `None` says two things: the hoisted bounds checks pass, and the views have
/// stride 1 on some axis. A loop passes its proof as a constant, so once the body is inlined, the
/// optimiser knows those strides and can use vector loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    /// Nothing has been checked.
    None,
    /// Every view of rank 1 has stride 1.
    Vectors,
    /// Every view has stride 1 on its last axis.
    LastAxes,
    /// The same, in a team kernel.
    TeamRows,
    /// Every view has stride 1 on its first axis.
    FirstAxes,
}

impl Proof {
    /// What the fast loop assumes of a launch with this many axes.
    #[inline(always)]
    pub const fn for_walk(axes: usize, first_is_inner: bool) -> Self {
        match (axes, first_is_inner) {
            (1, _) => Self::Vectors,
            (_, false) => Self::LastAxes,
            (_, true) => Self::FirstAxes,
        }
    }

    /// The axis on which a view of this rank is known to have stride 1, if there is one.
    #[inline(always)]
    pub(crate) fn unit_axis(self, rank: usize) -> Option<usize> {
        match self {
            Self::Vectors if rank == 1 => Some(0),
            Self::LastAxes | Self::TeamRows => rank.checked_sub(1),
            Self::FirstAxes if rank > 0 => Some(0),
            _ => None,
        }
    }
}
