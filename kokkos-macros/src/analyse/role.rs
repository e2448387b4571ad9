//! What a body does to a place.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Value,
    /// Borrowed, or the receiver of a method.
    Borrowed,
    /// Asked for its extents.
    ShapeQueried,
    /// Stored to, or the receiver of an atomic.
    Shared {
        only_adds: bool,
    },
    /// The target of `=`.
    Overwritten,
    /// Changed in any other way.
    Modified,
}

impl Role {
    pub(super) fn writes(self) -> bool {
        matches!(self, Self::Overwritten | Self::Modified)
    }

    /// The role of a place, given that of its field or element.
    pub(super) fn of_container(self) -> Self {
        if self.writes() {
            Self::Modified
        } else {
            Self::Borrowed
        }
    }
}
