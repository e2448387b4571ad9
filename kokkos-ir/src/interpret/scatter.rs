//! What the CPU does for a `ScatterSum`, on bytes.

use super::Bytes;
use super::intrinsics::Codec;
use kokkos_maths::{FixedSum, Scale};

const WORD: usize = size_of::<u64>();

fn word<T: Codec>(bytes: &[u8], position: usize) -> T {
    T::decode(&bytes[WORD * position..][..WORD])
}

impl Codec for FixedSum {
    fn decode(bytes: &[u8]) -> Self {
        Self {
            fine: word(bytes, 0),
            main: word(bytes, 1),
            carries: word(bytes, 2),
        }
    }

    fn encode(self) -> Bytes {
        [self.fine, self.main, self.carries]
            .map(u64::encode)
            .concat()
    }
}

pub(super) fn sum(left: &[u8], right: &[u8]) -> Bytes {
    FixedSum::decode(left)
        .plus(FixedSum::decode(right))
        .encode()
}

/// The result of the intrinsic `name`, whose first operand is a view of sums.
pub(super) fn evaluate(name: &str, operands: &[Bytes]) -> Bytes {
    let view = &operands[0];
    let tail = &view[view.len() - size_of::<Scale>()..];
    let scale = Scale::new(word(tail, 0)).expect("the view was made with it");
    match name {
        "view_number" => word::<u64>(view, 1).encode(),
        "largest_term" => scale.largest().encode(),
        "fixed_term" => {
            let term = scale.term(word(&operands[1], 0));
            term.expect("lowering has checked it").encode()
        }
        _ => unreachable!("no other call on a view is left after lowering"),
    }
}
