//! Which parts of an allocation are poisoned, or may turn out to be.
//!
//! The rule looks only at the order of the calls, never at what has finished:
//!
//! 1. Work leaves a *mark* on each view that it writes. The mark covers the whole view as it was
//!    passed, even if the work touches less of it. It holds the work's [`Lineage`].
//! 2. That lineage is the work itself, and the lineages of all marks that overlap the boxes it
//!    touches. A fill or a copy takes nothing from the view that it overwrites.
//! 3. A fill, a copy or `clear_fault` removes the marks that lie wholly within its view.
//! 4. A blocking read waits for the lineages of the marks that overlap what it reads. If any of
//!    that work has failed, the error is the fault of the one that was called first.
//!
//! For example, `x` and `y` have 100 elements, and A is still waiting in its queue at the end:
//!
//! | Call | Runs after | Marks on `x` | Marks on `y` |
//! |---|---|---|---|
//! | A: `x[i] = …` over `0..10` | | `0..100`: A | |
//! | B: `y[i] = x[i]` over `50..60` | | `0..100`: A | `0..100`: A, B |
//! | C: `fill(x.slice_mut(..50))` | A | `0..100`: A, and `0..50`: C | `0..100`: A, B |
//! | D: `fill(x)` | A, B, C | `0..100`: D | `0..100`: A, B |
//!
//! B touches none of A's elements, so it runs at once. But `y.get(0)` waits for A as well as B, and
//! fails if A does, just as if A had failed before B was called. `x.get(0)` fails only if D does.
//!
//! Marks are never merged into larger boxes, as the records of ordering are, since that would
//! spread poison. A mark is dropped early only where no read could tell:
//!
//! - All work in its lineage has finished well. In the example, `0..50`: C could go once C has.
//! - A larger mark around it has all of its lineage. Suppose that a kernel E writes both
//!   `x.slice_mut(..50)` and `y`, and then F does `x[i] = y[i]` over `60..70`. F marks all of `x`,
//!   and has inherited E through `y`. So the mark on `0..50` tells nothing more.

use super::box_tree::BoxTree;
use super::lineage::Lineage;
use super::{Access, IndexBox};
use crate::runtime::memory::Fit;

/// Fewer marks than this are not worth a sweep.
const FEWEST_TO_SWEEP: usize = 32;

/// The marks on one allocation. No two have the same box.
#[derive(Default)]
pub(super) struct Poison {
    marks: BoxTree<Lineage>,
    /// How many marks the last sweep left.
    len_after_sweep: usize,
    /// The work whose marks `clear_fault` has removed. Only whether it has finished matters.
    cleared: Lineage,
}

impl Poison {
    /// Adds to `lineage` what the elements in `index_box` derive from (rule 2). On the way, it
    /// drops the marks whose work has all finished well.
    #[inline]
    pub(super) fn inherit(&mut self, index_box: &IndexBox, lineage: &mut Lineage) {
        self.marks.retain_where(
            |marked| marked.overlaps(index_box),
            |_, mark| {
                mark.prune();
                lineage.absorb(mark);
                !mark.is_clean()
            },
        );
    }

    /// Marks the view that `access` writes (rules 1 and 3).
    #[inline]
    pub(super) fn note_write(&mut self, access: &Access<'_>, lineage: &Lineage) {
        let view = &access.view.index_box;
        let mut is_marked = false;
        // The write has inherited each mark that it overlaps, or else overwrites the whole view.
        // Either way, those of them that lie within the view have nothing to add to the new mark.
        self.marks.retain_where(
            |marked| marked.overlaps(&access.index_box),
            |marked, mark| {
                if !view.contains(marked) {
                    // The mark reaches beyond the view, so it still speaks for other elements.
                    return true;
                }
                if !marked.contains(view) {
                    // The mark is smaller than the view, and gives way to the new one.
                    return false;
                }
                // The mark has the view's very box, so it becomes the new mark.
                if access.view.fit == Fit::Part {
                    // The parts of a reshaped view share its box, so another host thread may have
                    // added to this mark since the write looked at it.
                    mark.absorb(lineage);
                } else {
                    mark.copy_from(lineage);
                }
                is_marked = true;
                !mark.is_clean()
            },
        );
        if !is_marked && !lineage.is_clean() && !view.is_empty() {
            self.add(view, lineage);
        }
    }

    /// Forgets the faults, known or still to come, of the views within `index_box`.
    pub(super) fn cure(&mut self, index_box: &IndexBox) {
        self.marks.retain_where(
            |marked| marked.overlaps(index_box),
            |marked, mark| {
                let is_cured = index_box.contains(marked);
                if is_cured {
                    // The work may still be writing, which `has_every_write` needs to know.
                    self.cleared.absorb(mark);
                }
                !is_cured
            },
        );
        self.cleared.prune();
    }

    /// Whether settling what an element inherits is sure to wait for every write to it. Each write
    /// leaves a mark, and a mark gives way only to one that includes it or follows it, except in
    /// [`cure`](Self::cure).
    pub(super) fn has_every_write(&self) -> bool {
        self.cleared.can_settle_now()
    }

    /// Adds a mark on a box that has none.
    fn add(&mut self, view: &IndexBox, lineage: &Lineage) {
        self.marks.insert(*view, lineage.clone());
        // Sweeping each time the marks have doubled costs a constant for each mark.
        if self.marks.len() >= FEWEST_TO_SWEEP.max(2 * self.len_after_sweep) {
            self.sweep();
            self.len_after_sweep = self.marks.len();
        }
    }

    /// Drops the marks that can fail no read, or that add nothing to a larger mark around them.
    fn sweep(&mut self) {
        // The tree cannot be searched while it is being walked, so the marks are copied out.
        let mut remaining = Vec::new();
        self.marks.retain_where(
            |_| true,
            |marked, mark| {
                mark.prune();
                if mark.is_clean() {
                    return false;
                }
                remaining.push((*marked, mark.clone()));
                true
            },
        );
        for (index_box, lineage) in remaining {
            if self.is_covered(&index_box, &lineage) {
                // This removes the one mark whose box is `index_box`.
                self.marks.retain_where(
                    |marked| marked.contains(&index_box),
                    |marked, _| *marked != index_box,
                );
            }
        }
    }

    /// Whether a larger mark around `index_box` includes `lineage`. Whatever reads `index_box`
    /// inherits that mark too, and whatever cures that mark cures `index_box` too.
    fn is_covered(&mut self, index_box: &IndexBox, lineage: &Lineage) -> bool {
        let mut is_covered = false;
        self.marks.retain_where(
            |marked| marked.contains(index_box),
            |marked, mark| {
                if marked != index_box && mark.includes(lineage) {
                    is_covered = true;
                }
                // This is only a search, so every mark stays.
                true
            },
        );
        is_covered
    }
}
