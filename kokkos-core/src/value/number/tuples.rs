//! Tuples as the elements of views.

use super::{Element, Primitive};
use std::mem::offset_of;

/// Fails to build unless items with these sizes and alignments lie at these offsets in a C struct.
const fn assert_laid_out_as_in_c(items: &[(usize, usize, usize)]) {
    let mut end = 0usize;
    let mut position = 0;
    while position < items.len() {
        let (size, align, offset) = items[position];
        assert!(
            size > 0 && offset == end.next_multiple_of(align),
            "a view cannot hold a tuple that rustc reorders; put its larger numbers first, or use \
             a struct with `#[derive(Element)]`"
        );
        end = offset + size;
        position += 1;
    }
}

/// Each row lists a type parameter and a position for each item.
macro_rules! tuples {
    ($($($item:ident $position:tt)*;)*) => {$(
        // SAFETY: its items are elements, and no view of it builds unless a device lays it out as
        // rustc does.
        unsafe impl<$($item: Element),*> Element for ($($item,)*) {
            const CAN_BE_HELD: () = {
                $(let () = $item::CAN_BE_HELD;)*
                assert_laid_out_as_in_c(&[
                    $((size_of::<$item>(), align_of::<$item>(), offset_of!(Self, $position))),*
                ]);
            };
            const HAS_ARITHMETIC: bool = $($item::HAS_ARITHMETIC)&&*;

            #[inline(always)]
            fn for_each_primitive(start: usize, visit: &mut impl FnMut(usize, Primitive)) {
                $($item::for_each_primitive(start + offset_of!(Self, $position), visit);)*
            }
        }
    )*};
}
tuples! {
    A 0;
    A 0 B 1;
    A 0 B 1 C 2;
    A 0 B 1 C 2 D 3;
    A 0 B 1 C 2 D 3 E 4;
    A 0 B 1 C 2 D 3 E 4 F 5;
}
