//! Seals the hidden items of [`Reducer`](super::Reducer), which is otherwise open to users.

/// The type of each item that unsafe code relies on, such as the number of views that a result
/// fills.
///
/// To override an item, an `impl` must write its type, and no other crate has a path to this one.
/// So a user's reducer always has the defaults. The long name is what rustc shows to someone who
/// tries.
#[derive(Clone, Copy, Debug)]
pub struct OnlyKokkosMayDefineThis<T>(pub T);

pub(super) use OnlyKokkosMayDefineThis as Trusted;
