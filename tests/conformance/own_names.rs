//! A user's marked method keeps its meaning, even if a standard one has its name.

use crate::harness::{Outcome, Subject, view_of};
use kokkos::prelude::*;

suite!(
    inherent_methods_keep_their_meanings,
    trait_methods_keep_their_meanings,
    methods_that_look_like_writes_can_be_reads,
    subscripts_still_give_variables_their_types,
);

#[derive(Clone, Copy, Default, Element)]
struct Own(u32);

/// Each of `$by_value` adds one to its receiver's number, and so does each of `$associated` to its
/// argument. The test calls them all in a chain.
macro_rules! own_names {
    (methods: $($method:ident)*; functions: $($function:ident)*;) => {
        #[kokkos::function]
        #[allow(clippy::wrong_self_convention, clippy::should_implement_trait)]
        impl Own {
            $(fn $method(self) -> Self { Self(self.0 + 1) })*
            $(fn $function(own: Self) -> Self { Self(own.0 + 1) })*
        }

        fn inherent_methods_keep_their_meanings(space: &Subject) -> Outcome {
            let chain = kernel!(|i| {
                let mut own = Own(i as u32)$(.$method())*;
                $(own = Own::$function(own);)*
                own.0
            });
            let names = [$(stringify!($method),)* $(stringify!($function),)*];
            assert_eq!(parallel_reduce("chain", space.range(0..1), Sum, chain)?, names.len() as u32);
            Ok(())
        }
    };
}
own_names! {
    methods: iter iter_mut into_iter windows chunks chunks_mut chunks_exact chunks_exact_mut by_ref rev
        enumerate zip chain take skip step_by copied cloned map inspect filter filter_map map_while
        take_while skip_while scan flat_map flatten fold for_each sum product count last reduce min_by
        max_by min_by_key max_by_key next nth any all find find_map position collect unzip peekable
        cycle to_vec sort sort_by sort_by_key sort_unstable sort_unstable_by sort_unstable_by_key
        partition_point binary_search binary_search_by binary_search_by_key contains is_sorted get get_mut
        first first_mut last_mut split_first split_last split_at split_at_mut swap reverse rotate_left
        rotate_right fill fill_with copy_from_slice as_slice as_mut_slice slice slice_mut into try_into
        expect cmp partial_cmp total_cmp then then_with is_eq is_ne is_lt is_gt is_le is_ge is_some_and
        is_none_or as_ref as_mut unwrap_or_else unwrap_or_default map_or map_or_else and_then or_else
        ok_or ok is_ok is_err replace clone is_zero to_f32 to_f64 midpoint partition insert split and
        cbrt hypot powf exp exp2 exp_m1 ln ln_1p log log2 log10 sin cos sin_cos tan asin acos atan atan2
        sinh cosh tanh asinh acosh atanh erf erfc gamma sqrt norm arg to_polar finv fdiv min max;
    functions: from_polar cis default from try_from zero one neg_zero epsilon infinity neg_infinity nan min_value
        max_value min_positive_value;
}

/// What programs wrote for themselves, for want of the standard ones.
#[kokkos::function]
trait Extra: Copy {
    fn zero() -> Self;
    fn sum(self) -> f64;
    fn iter(self) -> f64;
    fn first(&self) -> f64;

    fn contains(self, _: f64) -> bool {
        true
    }
}

#[kokkos::function]
impl Extra for [f64; 2] {
    fn zero() -> Self {
        [1.0, 2.0]
    }

    fn sum(self) -> f64 {
        10.0 * self[0]
    }

    fn iter(self) -> f64 {
        100.0 * self[1]
    }

    fn first(&self) -> f64 {
        self[1]
    }
}

#[kokkos::function]
impl Extra for f64 {
    fn zero() -> Self {
        5.0
    }

    fn sum(self) -> f64 {
        -self
    }

    fn iter(self) -> f64 {
        self * self
    }

    fn first(&self) -> f64 {
        0.5
    }
}

#[kokkos::function]
fn of_generic<T: Extra>() -> f64 {
    T::zero().sum() + T::zero().iter()
}

fn trait_methods_keep_their_meanings(space: &Subject) -> Outcome {
    let calls = kernel!(|_| {
        let pair = <[f64; 2]>::zero();
        let of_pair = pair.sum() + pair.iter() + pair.first();
        [
            of_pair,
            f64::zero().iter(),
            of_generic::<f64>(),
            f64::from(u8::from(pair.contains(9.0))),
        ]
    });
    assert_eq!(
        parallel_reduce("calls", space.range(0..1), Sum, calls)?,
        [212.0, 25.0, 20.0, 1.0]
    );
    Ok(())
}

#[derive(Clone, Copy, Capture)]
enum Mode {
    Fast,
}

#[derive(Clone, Copy, Element)]
struct Word(u32);

#[kokkos::function]
impl Word {
    fn reverse(&self) -> u32 {
        self.0.reverse_bits()
    }

    fn fill(&self, to: SharedSpan<u32>) {
        to.store(0, self.0);
    }

    fn slice_mut(&self, (shift, _): (usize, u32)) -> u32 {
        self.0 << shift
    }

    fn find(&self, _: Mode) -> u32 {
        self.0
    }
}

fn methods_that_look_like_writes_can_be_reads(space: &Subject) -> Outcome {
    let words = view_of(space, "words", &[Word(1 << 31), Word(1 << 30)]);
    let bits = view_of(space, "bits", &[1u8, 2]);
    let word = Word(3);
    let both = || space.range(0..2);
    assert_eq!(
        parallel_reduce("own", both(), Sum, kernel!(|i| words[i].reverse()))?,
        3
    );
    assert_eq!(
        parallel_reduce("bits", both(), Sum, kernel!(|i| bits[i].rotate_left(2)))?,
        12
    );
    let of_capture = kernel!(|i| word.slice_mut((i, 0)) + word.find(Mode::Fast));
    assert_eq!(parallel_reduce("capture", both(), Sum, of_capture)?, 15);
    let mut out = View::<u32>::zeros(space, "out", [1])?;
    parallel_for(
        "store",
        both(),
        kernel!(|_| {
            word.fill(out.shared());
        }),
    )?;
    assert_eq!(out.get(0)?, 3);
    Ok(())
}

fn subscripts_still_give_variables_their_types(space: &Subject) -> Outcome {
    const TABLE: [[i32; 2]; 2] = [[1, -2], [3, -4]];
    let inferred = kernel!(|i| {
        let size = |row| TABLE[row][1].abs();
        let negated: [i32; 2] = std::array::from_fn(|row| -TABLE[row][0]);
        let mut row = 0;
        row += i;
        size(i) + negated[i] + TABLE[row][0].abs()
    });
    assert_eq!(
        parallel_reduce("inferred", space.range(0..2), Sum, inferred)?,
        6
    );
    Ok(())
}
