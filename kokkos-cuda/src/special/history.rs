//! Which numbers of a large launch to compile into its kernel. This is a pure function of the
//! launches so far.
//!
//! 1. The first launch fixes all its numbers.
//! 2. A launch that an earlier choice fits uses that.
//! 3. Otherwise, only the numbers that have never changed stay fixed. So a step counter, or the
//!    colour of a red-black sweep, costs one more compilation.
//! 4. A launch that is much larger than all before it starts afresh. So a hierarchy of grids has
//!    its finest level specialised, in whichever order it is visited.
//! 5. After [`MAX_CHOICES`], or when nothing of worth is left to fix, the general kernel runs.

/// The most sets of fixed numbers that one kernel is compiled for.
pub(super) const MAX_CHOICES: usize = 5;
/// A launch with so many times the work of any before it starts afresh.
const MUCH_LARGER: u64 = 4;

/// One number of a launch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub(super) bits: u64,
    /// Whether fixing it gains too little to be worth a compilation by itself.
    pub(super) is_minor: bool,
}

/// For each number of a launch, the bits that it is fixed to, if it is.
pub(super) type Fixed = Vec<Option<u64>>;

/// The choices that have been made for one kernel, each with the `T` that was built for it.
pub(super) struct History<T> {
    choices: Vec<(Fixed, T)>,
    /// The most work of a launch that has started afresh.
    largest: u64,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        Self {
            choices: Vec::new(),
            largest: 0,
        }
    }
}

impl<T: Copy> History<T> {
    /// What to run for a launch with these numbers, or `None` for the general kernel. If this is a
    /// new choice, `build` is called for it.
    pub(super) fn choose<E>(
        &mut self,
        numbers: &[Number],
        work: u64,
        build: impl FnOnce(&Fixed) -> Result<T, E>,
    ) -> Result<Option<T>, E> {
        let has_room = self.choices.len() < MAX_CHOICES;
        let starts_afresh = has_room && work / MUCH_LARGER >= self.largest;
        if !starts_afresh {
            // Of the choices since the last fresh start, an earlier one fixes more.
            let found = self.choices.iter().find(|(fixed, _)| fits(fixed, numbers));
            if let Some(&(_, built)) = found {
                return Ok(Some(built));
            }
        }
        // The latest choice has what has not changed since the last fresh start.
        let latest = self.choices.last().filter(|_| !starts_afresh);
        let stays = |position: usize| {
            latest.is_none_or(|(fixed, _)| fixed[position] == Some(numbers[position].bits))
        };
        let mut positions = 0..numbers.len();
        if !has_room || !positions.any(|position| stays(position) && !numbers[position].is_minor) {
            return Ok(None);
        }
        let mut fixed = Fixed::new();
        for (position, number) in numbers.iter().enumerate() {
            fixed.push(stays(position).then_some(number.bits));
        }
        if starts_afresh {
            self.largest = work;
        }
        // A larger launch may differ only in what is never fixed, such as the length of a range.
        if let Some(&(_, built)) = self.choices.iter().find(|(known, _)| *known == fixed) {
            return Ok(Some(built));
        }
        let built = build(&fixed)?;
        self.choices.push((fixed, built));
        Ok(Some(built))
    }
}

#[inline]
fn fits(fixed: &Fixed, numbers: &[Number]) -> bool {
    let mut pairs = fixed.iter().zip(numbers);
    pairs.all(|(fixed, number)| fixed.is_none_or(|bits| bits == number.bits))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A kernel whose numbers are a side, a counter, and an alignment that is minor.
    #[derive(Default)]
    struct Kernel {
        history: History<usize>,
        built: Vec<Fixed>,
    }

    impl Kernel {
        /// What the chosen form fixes. Whatever that is, it must be right for this launch.
        fn launch(&mut self, side: u64, counter: u64) -> Option<Fixed> {
            let numbers = [(side, false), (counter, false), (0, true)]
                .map(|(bits, is_minor)| Number { bits, is_minor });
            let chosen = self.history.choose(&numbers, 100 * side * side, |fixed| {
                self.built.push(fixed.clone());
                Ok::<_, ()>(self.built.len() - 1)
            });
            let fixed = self.built[chosen.unwrap()?].clone();
            for (fixed, actual) in fixed.iter().zip([side, counter, 0]) {
                assert!(fixed.is_none() || *fixed == Some(actual));
            }
            Some(fixed)
        }
    }

    #[test]
    fn a_step_counter_costs_one_more_compilation() {
        let mut kernel = Kernel::default();
        for step in 0..1000 {
            assert_eq!(kernel.launch(64, step).unwrap()[0], Some(64));
        }
        assert_eq!(kernel.built.len(), 2);
        assert_eq!(kernel.launch(64, 0).unwrap()[1], Some(0));
    }

    #[test]
    fn numbers_that_all_change_settle_on_the_general_kernel() {
        let mut kernel = Kernel::default();
        assert!(kernel.launch(1000, 0).is_some());
        for step in 1..900 {
            assert_eq!(kernel.launch(1000 + step, step), None);
        }
        assert_eq!(kernel.built.len(), 1);
    }

    #[test]
    fn the_finest_grid_is_specialised_in_either_order() {
        for sides in [[64, 128, 256], [256, 128, 64]] {
            let mut kernel = Kernel::default();
            for side in sides.repeat(10) {
                kernel.launch(side, 7);
            }
            assert_eq!(kernel.launch(256, 7).unwrap()[0], Some(256));
        }
    }

    #[test]
    fn no_sequence_of_launches_passes_the_bound() {
        for growth in [1, 3, 1000] {
            let mut kernel = Kernel::default();
            for step in 0..10_000 {
                kernel.launch(1 + growth * (step / 3), step % 7);
            }
            assert_eq!(kernel.built.len(), MAX_CHOICES);
        }
    }

    #[test]
    fn a_failure_to_build_leaves_no_choice() {
        let mut history = History::default();
        let numbers = [Number {
            bits: 5,
            is_minor: false,
        }];
        assert_eq!(history.choose(&numbers, 100, |_| Err("no")), Err("no"));
        assert_eq!(
            history.choose(&numbers, 100, |_| Ok::<_, ()>(1)),
            Ok(Some(1))
        );
    }
}
