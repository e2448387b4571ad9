//! Values that are found by their boxes.
//!
//! This is an R-tree. Each node knows its *hull*, the smallest box around all that is below it, so
//! a search skips most of the tree. Nearly every view has only a few entries, and then the tree is
//! one plain vector.

use super::IndexBox;

/// A node with more entries than this splits in two.
const NODE_CAPACITY: usize = 8;

/// A collection of values, each with a box. The boxes may overlap.
pub(super) struct BoxTree<T> {
    root: Node<T>,
    len: usize,
}

enum Node<T> {
    Leaf(Vec<(IndexBox, T)>),
    /// Each child comes with its hull, and none is empty.
    Branch(Vec<(IndexBox, Node<T>)>),
}

impl<T> Default for BoxTree<T> {
    fn default() -> Self {
        Self {
            root: Node::Leaf(Vec::new()),
            len: 0,
        }
    }
}

impl<T> BoxTree<T> {
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn insert(&mut self, index_box: IndexBox, value: T) {
        self.len += 1;
        if let Some(sibling) = self.root.insert(index_box, value) {
            // The root has split, so the tree grows by one level.
            let old_root = std::mem::replace(&mut self.root, Node::Leaf(Vec::new()));
            self.root = Node::Branch(vec![(old_root.hull(), old_root), (sibling.hull(), sibling)]);
        }
    }

    /// Calls `keep` on each entry whose box is `wanted`, and removes those for which it returns
    /// `false`.
    ///
    /// If a box is wanted, so must be every box that contains it, because the search skips a node
    /// whose hull is not wanted. "Overlaps `b`" and "contains `b`" are such tests, but "equals `b`"
    /// is not.
    #[inline]
    pub(super) fn retain_where(
        &mut self,
        wanted: impl Fn(&IndexBox) -> bool,
        mut keep: impl FnMut(&IndexBox, &mut T) -> bool,
    ) {
        if self.len == 0 {
            return;
        }
        self.len -= self.root.retain_where(&wanted, &mut keep);
        // A root with at most one child is of no use, so the tree shrinks by a level.
        while let Node::Branch(children) = &mut self.root
            && children.len() < 2
        {
            self.root = match children.pop() {
                Some((_, only_child)) => only_child,
                None => Node::Leaf(Vec::new()),
            };
        }
    }
}

impl<T> Node<T> {
    /// Adds an entry below this node, and returns the node's new sibling if it had to split.
    fn insert(&mut self, index_box: IndexBox, value: T) -> Option<Self> {
        match self {
            Self::Leaf(entries) => {
                entries.push((index_box, value));
                split_if_full(entries).map(Self::Leaf)
            }
            Self::Branch(children) => {
                // Choosing the child whose hull grows least keeps the hulls from overlapping.
                let nearest = children
                    .iter_mut()
                    .min_by_key(|(hull, _)| hull.growth_to_include(&index_box));
                let (hull, child) = nearest.expect("a branch has children");
                let Some(sibling) = child.insert(index_box, value) else {
                    hull.include(&index_box);
                    return None;
                };
                // The child has given half of its entries away, so its hull may have shrunk.
                *hull = child.hull();
                children.push((sibling.hull(), sibling));
                split_if_full(children).map(Self::Branch)
            }
        }
    }

    /// Does [`BoxTree::retain_where`] for this node, and returns how many entries it removed.
    #[inline]
    fn retain_where(
        &mut self,
        wanted: &impl Fn(&IndexBox) -> bool,
        keep: &mut impl FnMut(&IndexBox, &mut T) -> bool,
    ) -> usize {
        let entries = match self {
            Self::Leaf(entries) => entries,
            Self::Branch(children) => return Self::retain_below(children, wanted, keep),
        };
        let len_before = entries.len();
        let mut position = 0;
        while let Some((index_box, value)) = entries.get_mut(position) {
            if wanted(index_box) && !keep(index_box, value) {
                // The last entry moves into this position, and is looked at next.
                entries.swap_remove(position);
            } else {
                position += 1;
            }
        }
        len_before - entries.len()
    }

    /// The case of a branch. It is kept out of line, so that the common case of a single leaf is
    /// not recursive and can be inlined.
    #[inline(never)]
    fn retain_below(
        children: &mut Vec<(IndexBox, Self)>,
        wanted: &impl Fn(&IndexBox) -> bool,
        keep: &mut impl FnMut(&IndexBox, &mut T) -> bool,
    ) -> usize {
        let mut removed = 0;
        for (hull, child) in children.iter_mut() {
            if !wanted(hull) {
                continue;
            }
            let removed_from_child = child.retain_where(wanted, keep);
            if removed_from_child > 0 && !child.is_empty() {
                *hull = child.hull();
            }
            removed += removed_from_child;
        }
        if removed > 0 {
            children.retain(|(_, child)| !child.is_empty());
        }
        removed
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Leaf(entries) => entries.is_empty(),
            Self::Branch(children) => children.is_empty(),
        }
    }

    fn hull(&self) -> IndexBox {
        match self {
            Self::Leaf(entries) => hull_of(entries),
            Self::Branch(children) => hull_of(children),
        }
    }
}

/// The smallest box around `entries`, of which there is at least one.
fn hull_of<E>(entries: &[(IndexBox, E)]) -> IndexBox {
    let mut hull = entries[0].0;
    for (index_box, _) in &entries[1..] {
        hull.include(index_box);
    }
    hull
}

/// If there are too many `entries`, takes away half of them and returns those.
fn split_if_full<E>(entries: &mut Vec<(IndexBox, E)>) -> Option<Vec<(IndexBox, E)>> {
    if entries.len() <= NODE_CAPACITY {
        return None;
    }
    // Cutting across the axis on which the entries lie farthest apart gives the halves the best
    // chance not to overlap.
    let rank = entries[0].0.rank();
    let axis = (0..rank)
        .max_by_key(|&axis| spread(entries, axis))
        .unwrap_or(0);
    entries.sort_by_key(|(index_box, _)| index_box.middle(axis));
    let upper_half = entries.split_off(entries.len() / 2);
    entries.shrink_to_fit();
    Some(upper_half)
}

/// The greatest distance on `axis` between the middles of two `entries`. There is at least one.
fn spread<E>(entries: &[(IndexBox, E)], axis: usize) -> usize {
    let mut lowest = usize::MAX;
    let mut highest = 0;
    for (index_box, _) in entries {
        lowest = lowest.min(index_box.middle(axis));
        highest = highest.max(index_box.middle(axis));
    }
    highest - lowest
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;
    use std::ops::Range;

    fn area(rows: Range<usize>, columns: Range<usize>) -> IndexBox {
        let mut index_box = IndexBox::whole(&[1 << 20, 1 << 20]);
        index_box.narrow(0, rows);
        index_box.narrow(1, columns);
        index_box
    }

    #[test]
    fn it_finds_and_removes_what_a_list_would() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut tree = BoxTree::default();
        let mut list = Vec::new();
        for number in 0..4000 {
            let top = random.usize(..300);
            let left = random.usize(..300);
            let side = if number % 700 == 699 {
                300
            } else {
                random.usize(1..20)
            };
            let index_box = area(top..top + side, left..left + side);
            let mut expected = Vec::from_iter(
                list.iter()
                    .filter(|(old, _)| index_box.overlaps(old))
                    .copied(),
            );
            list.retain(|(old, _)| !index_box.contains(old));

            let mut found = Vec::new();
            tree.retain_where(
                |old| index_box.overlaps(old),
                |old, value| {
                    found.push((*old, *value));
                    !index_box.contains(old)
                },
            );
            found.sort_by_key(|&(_, value)| value);
            expected.sort_by_key(|&(_, value)| value);
            assert_eq!(found, expected);
            assert_eq!(tree.len(), list.len());
            tree.insert(index_box, number);
            list.push((index_box, number));
        }
        tree.retain_where(|_| true, |_, _| false);
        assert!(matches!(&tree.root, Node::Leaf(entries) if entries.is_empty()));
    }

    #[test]
    fn a_search_looks_at_few_of_many_boxes() {
        const COUNT: usize = 10_000;
        let rows = |k: usize| area(k..k + 1, 0..1 << 20);
        let columns = |k: usize| area(0..1 << 20, k..k + 1);
        let tiles = |k: usize| area(k / 100..k / 100 + 1, k % 100..k % 100 + 1);
        for shape in [rows as fn(usize) -> IndexBox, columns, tiles] {
            // A step that shares no factor with the count visits every box, in a scattered order.
            for step in [1, 3571] {
                let mut tree = BoxTree::default();
                for k in 0..COUNT {
                    tree.insert(shape(k * step % COUNT), ());
                }
                let looks = Cell::new(0);
                for index_box in (0..COUNT).map(shape) {
                    let overlaps = |other: &IndexBox| {
                        looks.set(looks.get() + 1);
                        index_box.overlaps(other)
                    };
                    tree.retain_where(overlaps, |_, ()| true);
                }
                assert!(
                    looks.get() < 100 * COUNT,
                    "{} boxes for each search",
                    looks.get() / COUNT
                );
            }
        }
    }
}
