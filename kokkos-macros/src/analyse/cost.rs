//! A rough price for calls, which decides how finely a CPU divides a launch.

use kokkos_ir::intrinsics::Intrinsic;

/// Roughly the operations in a call of `name`. The user's own function may loop, so it has no price.
///
/// The macro knows no types, so it takes the dearest intrinsic of that name.
pub(crate) fn call_cost(name: &str) -> Option<u32> {
    let is_constructor = name.starts_with(char::is_uppercase);
    if is_constructor || name.starts_with("__kokkos") {
        return Some(1);
    }
    // This is far more often the user's own than `Complex::new`.
    if name == "new" {
        return None;
    }
    let candidates =
        Intrinsic::all().filter(|intrinsic| intrinsic.name == name && intrinsic.is_pure());
    candidates.map(|intrinsic| intrinsic.cost).max()
}
