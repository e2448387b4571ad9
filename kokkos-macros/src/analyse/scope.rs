//! Which variable each name means.

use syn::Ident;

#[derive(Default)]
pub(super) struct Scopes {
    /// Each variable's binding (for a capture, its first use), then its other mentions.
    mentions: Vec<Vec<Ident>>,
    /// The locals in scope, innermost last.
    visible: Vec<usize>,
    captured: Vec<usize>,
    closures: Vec<usize>,
    /// Each scratch variable, and its entry among the captures.
    scratches: Vec<(usize, usize)>,
    /// Every use of a local so far.
    uses: Vec<(usize, Ident)>,
}

/// A point in the walk.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    variables: usize,
    uses: usize,
}

impl Scopes {
    pub(super) fn mark(&self) -> Checkpoint {
        Checkpoint {
            variables: self.mentions.len(),
            uses: self.uses.len(),
        }
    }

    /// The locals that were bound before `mark` and used after it.
    pub(super) fn outer_locals_used_since(&self, mark: Checkpoint) -> Vec<Ident> {
        let uses = self.uses[mark.uses..]
            .iter()
            .filter(|(variable, _)| *variable < mark.variables);
        uses.map(|(_, name)| name.clone()).collect()
    }

    pub(super) fn is_bound_before(&self, name: &Ident, mark: Checkpoint) -> bool {
        self.find(&self.visible, name)
            .is_some_and(|variable| variable < mark.variables)
    }

    /// Marks the latest binding as scratch.
    pub(super) fn bound_scratch(&mut self, entry: usize) {
        self.scratches
            .extend(self.visible.last().map(|&variable| (variable, entry)));
    }

    pub(super) fn scratch(&self, name: &Ident) -> Option<usize> {
        let variable = self.find(&self.visible, name)?;
        self.scratches
            .iter()
            .find(|(known, _)| *known == variable)
            .map(|&(_, entry)| entry)
    }

    pub(super) fn depth(&self) -> usize {
        self.visible.len()
    }

    pub(super) fn leave_to(&mut self, depth: usize) {
        self.visible.truncate(depth);
    }

    pub(super) fn bind(&mut self, name: &Ident) {
        self.visible.push(self.mentions.len());
        self.mentions.push(vec![name.clone()]);
    }

    /// Marks the latest binding as a closure.
    pub(super) fn bound_a_closure(&mut self) {
        self.closures.extend(self.visible.last());
    }

    pub(super) fn is_closure(&self, name: &Ident) -> bool {
        self.find(&self.visible, name)
            .is_some_and(|variable| self.closures.contains(&variable))
    }

    fn find(&self, among: &[usize], name: &Ident) -> Option<usize> {
        among
            .iter()
            .rev()
            .copied()
            .find(|&variable| self.mentions[variable][0] == *name)
    }

    pub(super) fn is_local(&self, name: &Ident) -> bool {
        self.find(&self.visible, name).is_some()
    }

    /// Notes a use of a local, or else of a captured variable.
    pub(super) fn mention(&mut self, name: &Ident) {
        self.uses.extend(
            self.find(&self.visible, name)
                .map(|variable| (variable, name.clone())),
        );
        match self
            .find(&self.visible, name)
            .or_else(|| self.find(&self.captured, name))
        {
            Some(variable) => self.mentions[variable].push(name.clone()),
            None => {
                self.captured.push(self.mentions.len());
                self.mentions.push(vec![name.clone()]);
            }
        }
    }

    /// The variables that the hygiene check can bind.
    pub(super) fn into_mentions(self) -> Vec<Vec<Ident>> {
        self.mentions
            .into_iter()
            .filter(|mentions| mentions[0] != "self")
            .collect()
    }
}
