//! Errors for methods that would change what a kernel only reads.
//!
//! The macro cannot see that `p[i].drift()` takes `&mut self`, so it captures `p` for reading. rustc
//! would then complain of a borrow of a generated name. The probe has a type error first, which
//! says what to write.

use super::Call;

/// The last parameter of a [`Call`] whose method does not take `&mut self`.
pub struct Reads;

/// That of one whose method does.
pub struct Changes;

/// What a method may do to an element of a `Container` that is not known to be written.
#[diagnostic::on_unimplemented(
    message = "this method changes an element, but nothing shows that the kernel writes its view",
    label = "it takes `&mut self`",
    note = "write the borrow out, as in `(&mut p[i]).drift()`, with the kernel's own index; after \
            `fill` and its kin, a `;` is enough",
    note = "to change a run of elements, divide the view with `rows_mut(&offsets)`, and use `rows[i]`"
)]
pub trait AllowedOnElementOf<Container> {}

impl<Container> AllowedOnElementOf<Container> for Reads {}

/// What a method may do to a capture as a whole.
#[diagnostic::on_unimplemented(
    message = "this method changes a captured value, which all indices would do at once",
    label = "it takes `&mut self`",
    note = "write the element in the kernel, as in `atoms.v[i] += …`, or pass it to a function, \
            as in `kick(&mut atoms.v[i], atoms.f[i])`; to use up a range, `clone()` it"
)]
pub trait AllowedOnCapture {}

impl AllowedOnCapture for Reads {}

/// Checks a call on an element of `_container`.
pub fn on_element_of<C, R, L, K: AllowedOnElementOf<C>>(
    _container: &C,
    call: Call<R, L, K>,
) -> Call<R, L, K> {
    call
}

/// Checks a call on a capture.
pub fn on_capture<R, L, K: AllowedOnCapture>(call: Call<R, L, K>) -> Call<R, L, K> {
    call
}

/// What the threads of a team can each have a copy of.
#[diagnostic::on_unimplemented(
    message = "around team loops, a row or a slice of a view cannot be borrowed mutably",
    note = "all the team's threads run this code; use `rows[r][c]`, or move this into a team loop"
)]
pub trait Copied {}

#[diagnostic::do_not_recommend]
impl<T> Copied for T {}

/// Checks an element of a written view, where a team's threads act as one.
pub fn around_team_loops<T: Copied + ?Sized>(element: &mut T) -> &mut T {
    element
}

/// Named where a `device_fn!` has a parameter that is a reference, for the sake of this warning.
#[deprecated(note = "a kernel cannot lend a value to a `device_fn!`; take it by value")]
pub const REFERENCE_PARAMETER: () = ();
