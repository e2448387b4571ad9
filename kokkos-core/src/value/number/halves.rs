//! `half::f16` and `half::bf16` as elements. A device holds only their bits.

use super::{Element, Primitive};
use crate::value::device_data::standard::plain;
use half::{bf16, f16};
use kokkos_ir::Type;

macro_rules! halves {
    ($($half:ident)*) => {$(
        plain! {
            impl[] for $half {
                describe: Type::structure(stringify!($half), vec![("0", u16::describe())]),
                layout: u16::LAYOUT,
                encode: |this, out| this.to_bits().encode(out),
                decode: |input| Self::from_bits(u16::decode(input)),
            }
        }

        // SAFETY: it is a transparent `u16`, of which every value is valid.
        unsafe impl Element for $half {
            const HAS_ARITHMETIC: bool = false;

            #[inline(always)]
            fn for_each_primitive(start: usize, visit: &mut impl FnMut(usize, Primitive)) {
                u16::for_each_primitive(start, visit);
            }
        }
    )*};
}
halves!(f16 bf16);
