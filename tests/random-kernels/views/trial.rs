//! The launches of one kernel: its ranges, its views' extents, and its captured numbers.
//!
//! A check that is dropped wrongly shows only if no other check fails in the same launch. So each group of trials
//! starts from a *fit*, in which every axis is exactly as long as its subscripts need. The others each spoil that
//! in one way, mostly by one element.

use crate::case::{Case, Family, Filling};
use crate::element::Number;
use fastrand::Rng;
use std::ops::Range;

/// A larger view would only make the test slow.
const MAX_ELEMENTS: usize = 6000;
/// A CPU streams its stores from 32 MiB, which is this many of a sweep's elements.
const STREAMED_LEN: usize = 4 << 20;
/// The generator gives a kernel of edges so many arms.
const ARMS: usize = 18;

/// The numbers that a kernel may capture.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scalars {
    /// Which arm of a kernel of edges runs.
    pub(crate) arm: usize,
    /// The end of a short loop.
    pub(crate) count: usize,
    /// The end of a loop that is long enough for lockstep.
    pub(crate) passes: usize,
    /// A small offset, and a subscript of `table`.
    pub(crate) shift: usize,
    /// The value of `i` at which an assertion or a division fails.
    pub(crate) trap: usize,
    /// A signed offset, and the start of a loop.
    pub(crate) low: i32,
    pub(crate) table: [u32; 4],
}

/// How a trial's views lie in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Arrangement {
    /// Row-major slices with a unit stride. In a vector, the first range starts at an aligned element.
    Rows,
    /// Column-major slices with a unit stride. In a vector, the first range starts just after an aligned element.
    Columns,
    /// Slices of both layouts, some of which have no unit stride.
    Mixed,
    /// Whole allocations with no guards, so they are contiguous, and AddressSanitizer sees their ends.
    Whole,
}

#[derive(Clone, Debug)]
pub(crate) struct TrialView {
    pub(crate) name: &'static str,
    pub(crate) extents: Vec<usize>,
    pub(crate) filling: Filling,
    /// It decides the elements' values.
    pub(crate) noise: u64,
    /// In a mixed arrangement, whether it is column-major.
    pub(crate) is_left: bool,
    /// In a mixed arrangement, whether it lacks a unit stride.
    pub(crate) is_strided: bool,
}

impl TrialView {
    /// In row-major order. An element's value depends on its index alone, so a change of extent moves none.
    pub(crate) fn elements<T: Number>(&self) -> Vec<T> {
        let extent = |axis: usize| self.extents.get(axis).map_or(1, |&extent| extent as u64);
        let mut elements = Vec::with_capacity(self.extents.iter().product::<usize>() + 1);
        for i in 0..extent(0) {
            for j in 0..extent(1) {
                for k in 0..extent(2) {
                    let noise = Rng::with_seed(self.noise ^ i ^ j << 24 ^ k << 48).u64(..);
                    elements.push(T::new(self.filling, noise));
                }
            }
        }
        elements
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Trial {
    /// None is empty.
    pub(crate) ranges: Vec<Range<usize>>,
    /// The hint for every axis of a box's tiles.
    pub(crate) tile: usize,
    pub(crate) scalars: Scalars,
    pub(crate) arrangement: Arrangement,
    pub(crate) views: Vec<TrialView>,
}

impl Trial {
    pub(crate) fn view(&self, name: &str) -> &TrialView {
        self.views
            .iter()
            .find(|view| view.name == name)
            .expect("a case has the views that it lists")
    }

    /// How many indices the launch has.
    pub(crate) fn indices(&self) -> usize {
        self.ranges.iter().map(Range::len).product()
    }

    /// Ranges of these lengths, with views that are roughly large enough.
    fn rough(case: &Case, lens: &[usize], arrangement: Arrangement, random: &mut Rng) -> Self {
        let mut ranges = Vec::new();
        for (least_start, len) in case.least_starts.iter().zip(lens) {
            let start = least_start + pick(random, &[0, 0, 0, 1, 4]);
            ranges.push(start..start + len);
        }
        let mut views = Vec::new();
        for plan in case.views {
            let mut extent = |follows: &Option<usize>| match *follows {
                Some(index) => ranges[index].end + random.usize(..3),
                None => random.usize(2..6),
            };
            views.push(TrialView {
                name: plan.name,
                extents: plan.axes.iter().map(&mut extent).collect(),
                filling: plan.filling,
                noise: random.u64(..),
                is_left: random.bool(),
                is_strided: random.bool(),
            });
        }
        let scalars = Scalars {
            arm: 0,
            count: random.usize(..7),
            passes: random.usize(32..36),
            shift: random.usize(..4),
            trap: usize::MAX,
            low: random.i32(0..2),
            table: [5, 70, 900, 11],
        };
        Self {
            ranges,
            tile: pick(random, &[0, 0, 2, 5]),
            scalars,
            arrangement,
            views,
        }
    }

    /// Sets each extent to what the kernel needs, and tells whether the views stay within `max_elements`.
    fn fit(&mut self, case: &Case, max_elements: usize) -> bool {
        // Subscripts may depend on extents and on elements, so this takes a few rounds, or never settles.
        for _ in 0..3 {
            let mut has_changed = false;
            let measured = (case.reference)(self, true).views;
            for (view, measured) in self.views.iter_mut().zip(measured) {
                for (extent, need) in view.extents.iter_mut().zip(measured.needs) {
                    if need > 0 && need != *extent {
                        *extent = need;
                        has_changed = true;
                    }
                }
            }
            if self
                .views
                .iter()
                .any(|view| view.extents.iter().product::<usize>() > max_elements)
            {
                return false;
            }
            if !has_changed {
                break;
            }
        }
        true
    }

    /// Copies of this trial, each with one axis of one view an element shorter.
    fn with_each_axis_short(&self) -> Vec<Self> {
        let mut trials = Vec::new();
        for (number, view) in self.views.iter().enumerate() {
            for axis in 0..view.extents.len() {
                let mut trial = self.clone();
                trial.views[number].extents[axis] -= 1;
                trials.push(trial);
            }
        }
        trials
    }

    /// Copies of this trial, each with a range that starts one index too soon for an `i - literal`.
    fn with_each_start_early(&self, case: &Case) -> Vec<Self> {
        let mut trials = Vec::new();
        for (index, least_start) in case.least_starts.iter().enumerate() {
            let Some(start) = least_start.checked_sub(1) else {
                continue;
            };
            let mut trial = self.clone();
            trial.ranges[index].start = start;
            trials.push(trial);
        }
        trials
    }

    /// A copy of this trial with some other change, which may or may not make it fault.
    fn spoiled(&self, random: &mut Rng) -> Self {
        let mut trial = self.clone();
        let range = &mut trial.ranges[random.usize(..self.ranges.len())];
        let extents = &mut trial.views[random.usize(..self.views.len())].extents;
        let axis = random.usize(..extents.len());
        match random.u8(..8) {
            0 => range.start = 0,
            1 | 2 => range.end += 1,
            3 => trial.scalars.count += 1,
            4 => trial.scalars.shift += 1,
            5 => trial.scalars.trap = random.usize(self.ranges[0].clone()),
            6 => extents[axis] /= pick(random, &[2, 2, usize::MAX]),
            _ => extents[axis] += 3,
        }
        trial
    }
}

fn pick(random: &mut Rng, choices: &[usize]) -> usize {
    choices[random.usize(..choices.len())]
}

fn random_lens(case: &Case, random: &mut Rng) -> Vec<usize> {
    match (case.least_starts.len(), case.family) {
        // A GPU's fast form takes whole runs, which reach a range's last index only at round lengths.
        (1, Family::Light | Family::Sweep) => {
            vec![pick(random, &[7, 64, 256, 256, 320, 333, 512, 1100])]
        }
        (1, Family::Lockstep) => vec![pick(random, &[16, 21, 32, 50])],
        (1, Family::Nests) => vec![pick(random, &[21, 50, 135])],
        (2, Family::Nests) => vec![pick(random, &[1, 3]), pick(random, &[5, 13, 36])],
        (1, _) => vec![pick(random, &[1, 2, 5, 16, 19, 33, 70, 270])],
        (2, _) => (0..2)
            .map(|_| pick(random, &[1, 3, 4, 8, 13, 36]))
            .collect(),
        _ => (0..3).map(|_| pick(random, &[1, 2, 4, 5, 9])).collect(),
    }
}

/// For each arm, every small extent with indices that pass it, and indices that do not fit a byte.
fn trials_of_arms(case: &Case, random: &mut Rng) -> Vec<Trial> {
    let mut launches = Vec::from_iter((0..=5).map(|extent| (extent, 0..10)));
    // The indices of teams always start at zero.
    if case.family != Family::TeamEdges {
        launches.push((5, 254..260));
    }
    let mut trials = Vec::new();
    for arm in 0..ARMS {
        for (extent, range) in &launches {
            let mut trial = Trial::rough(case, &[1], Arrangement::Rows, random);
            trial.scalars.arm = arm;
            trial.ranges[0] = range.clone();
            trial.views[0].extents[0] = *extent;
            // The second view is one longer or one shorter.
            trial.views[1].extents[0] = extent ^ 1;
            trials.push(trial);
        }
    }
    trials
}

/// The same trials in every run.
pub(crate) fn trials(case: &Case) -> Vec<Trial> {
    use Arrangement::{Columns, Mixed, Rows, Whole};
    let random = &mut Rng::with_seed(case.seed);
    if case.family.has_arms() {
        return trials_of_arms(case, random);
    }
    let mut trials = Vec::new();
    for arrangement in [Rows, Rows, Rows, Columns, Columns, Mixed, Whole] {
        let mut attempt = |_| {
            let mut trial = Trial::rough(case, &random_lens(case, random), arrangement, random);
            trial.fit(case, MAX_ELEMENTS).then_some(trial)
        };
        let Some(fit) = (0..10).find_map(&mut attempt) else {
            continue;
        };
        trials.push(fit.clone());
        trials.extend(fit.with_each_axis_short());
        trials.extend(fit.with_each_start_early(case));
        trials.push(Trial {
            scalars: Scalars {
                low: -1,
                ..fit.scalars
            },
            ..fit.clone()
        });
        trials.extend((0..3).map(|_| fit.spoiled(random)));
    }
    trials
}

/// For a sweep, a fit that is large enough for streaming stores, and the same with its last view too short.
pub(crate) fn large_trials(case: &Case) -> Vec<Trial> {
    if case.family != Family::Sweep {
        return Vec::new();
    }
    let random = &mut Rng::with_seed(case.seed);
    let lens = match case.least_starts.len() {
        1 => vec![STREAMED_LEN + random.usize(..100)],
        _ => vec![STREAMED_LEN.isqrt() + random.usize(..10); 2],
    };
    let arrangement = if random.bool() {
        Arrangement::Rows
    } else {
        Arrangement::Columns
    };
    let mut fit = Trial::rough(case, &lens, arrangement, random);
    fit.fit(case, usize::MAX);
    let short = fit
        .with_each_axis_short()
        .pop()
        .expect("a kernel has a view");
    vec![fit, short]
}
