//! What a body does to a *place*: a variable, a field or an element.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It is read, as in `x + 1`.
    Value,
    /// It is borrowed, as in `&x`, `x.field` or `x.sqrt()`.
    Borrowed,
    /// It is asked for its extents, as in `x.len()`.
    ShapeQueried,
    /// It is stored to, or takes an atomic, as in `x.store(k, v)`.
    Shared {
        /// Whether that is an atomic addition or subtraction whose result is unused.
        only_adds: bool,
    },
    /// It is the target of `=`.
    Overwritten,
    /// It is changed in any other way, as in `x += 1`, `&mut x` or `x.field = 1`.
    Modified,
}

impl Role {
    /// Whether this is a plain write, which the write rule must allow.
    pub(super) fn writes(self) -> bool {
        matches!(self, Self::Overwritten | Self::Modified)
    }

    /// The role of a place, given that of its field or element. For example, `y[i].re = 0.0`
    /// overwrites the field, but only modifies `y[i]`, the rest of which keeps its old value.
    pub(super) fn of_container(self) -> Self {
        if self.writes() {
            Self::Modified
        } else {
            Self::Borrowed
        }
    }
}
