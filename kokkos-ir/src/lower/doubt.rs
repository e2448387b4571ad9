//! Notes the calls that rustc may resolve to another method, as [`Doubts`](crate::program::Doubts).
//!
//! Rust tries a receiver by value, then by reference, and then what it points at. At each step an
//! inherent method beats those of traits, and two of traits are an error. So a built-in method that
//! takes a number, an array or an `Option` by value is certain, unless it is called through a
//! reference. The macro sees to it that those of a span are too.

use super::body::Body;
use super::term::Term;
use crate::Type;
use crate::intrinsics::Lowering;
use crate::program::{Root, Value};

impl Body<'_> {
    /// Notes a call of the intrinsic with this `lowering`, on `receiver` as it was written.
    pub(super) fn doubt_builtin(&mut self, lowering: Lowering, receiver: &Term, result: Value) {
        let is_view = matches!(receiver.ty.dereferenced(), Type::Span(..));
        let borrows = matches!(
            lowering,
            Lowering::Len | Lowering::IsEmpty | Lowering::IsSome | Lowering::IsNone
        );
        // The CPU calls this under a name that only marked methods have.
        if lowering == Lowering::Subview {
            return;
        }
        let is_in_doubt = matches!(receiver.ty, Type::Ref(_)) || (borrows && !is_view);
        if is_in_doubt {
            self.function.doubts.are_unbounded |= is_view || lowering == Lowering::Map;
            self.doubt_receiver(receiver);
            self.function.doubts.results.push(result);
            // The length of an array is a literal, which must not be folded into what follows.
            self.spelt_out.remove(&result);
        }
    }

    pub(super) fn doubt_receiver(&mut self, receiver: &Term) {
        if let Root::Local(local) = receiver.place.root {
            self.function.doubts.receivers.push(local);
        }
    }
}
