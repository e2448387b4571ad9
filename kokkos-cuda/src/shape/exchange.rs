//! Which elements the lanes of a warp hand each other, as `exchange.cu` and `accumulate.cu` say.

use super::limits::ACCESS_BYTES;
use kokkos_ir::Type;
use kokkos_ir::program::{Atomic, Operation, Place, Program, Root, Statement, walk};

/// With more, the exchange would leave a processor no room for enough blocks.
const MAX_STORED_BYTES: usize = 128;
const MAX_ADDED_BYTES: usize = 64;
const ADDRESS_BYTES: usize = 8;

/// How a kernel would use the exchange.
#[derive(Clone, Copy, Default)]
pub(super) struct Exchange {
    /// The bytes that each thread needs in it.
    pub(super) bytes: usize,
    pub(super) has_stores: bool,
    pub(super) has_additions: bool,
}

/// Whether a store of a `ty` to `place` goes through the exchange, if there is one.
pub(crate) fn is_stored_by_warp(place: &Place, ty: &Type) -> bool {
    let is_element = matches!(place.root, Root::Element { .. }) && place.path.is_empty();
    let layout = ty.layout();
    let is_large = (ACCESS_BYTES + 1..=MAX_STORED_BYTES).contains(&layout.size);
    is_element && is_large && layout.align >= 4
}

impl Exchange {
    pub(super) fn of(program: &Program) -> Self {
        let mut exchange = Self::default();
        for function in &program.functions {
            walk(&function.body, &mut |statement| match statement {
                Statement::Store(place, value) => {
                    let ty = function.type_of(*value);
                    if is_stored_by_warp(place, ty) {
                        exchange.has_stores = true;
                        exchange.make_room(ty.layout().size);
                    }
                }
                Statement::Let(old, Operation::Atomic(Atomic::Add | Atomic::Sub, _, terms)) => {
                    let ty = function.type_of(terms[0]);
                    let size = ty.layout().size;
                    let accumulates = *function.type_of(*old) == Type::UNIT;
                    if accumulates && size <= MAX_ADDED_BYTES {
                        // Finding colliding lanes takes as much room as an address.
                        let is_one_field = ty.is_primitive() || ty.is_fixed_sum();
                        let term_bytes = if is_one_field { 0 } else { size };
                        exchange.has_additions = true;
                        exchange.make_room(ADDRESS_BYTES + term_bytes);
                    }
                }
                _ => {}
            });
        }
        exchange
    }

    fn make_room(&mut self, bytes: usize) {
        self.bytes = self.bytes.max(bytes.next_multiple_of(ADDRESS_BYTES));
    }
}
