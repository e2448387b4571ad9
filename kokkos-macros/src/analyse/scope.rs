//! Which variable each name means at the point that the walk has reached.
//!
//! Variables are numbered in the order in which the walk meets them. Below, the index `i` is
//! variable 0, the captured `x` is variable 1, and the local `x` that then hides it is variable 2:
//!
//! ```text
//! |i| { let x = x[i]; x * x }
//! ```

use crate::hygiene::untagged;
use syn::Ident;

#[derive(Default)]
pub(super) struct Scopes {
    /// Every variable so far, including those that have gone out of scope.
    variables: Vec<Variable>,
    /// The numbers of the locals that are in scope, innermost last.
    visible: Vec<usize>,
    /// The numbers of the captured variables.
    captured: Vec<usize>,
    /// Every use of a local so far, with the number of its variable.
    local_uses: Vec<(usize, Ident)>,
}

struct Variable {
    /// Its binding, and then its uses. For a captured variable, the first use counts as the
    /// binding.
    mentions: Vec<Ident>,
    kind: VariableKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum VariableKind {
    Plain,
    Closure,
    /// A team's scratch array, with the number of its entry in the table of captures.
    Scratch(usize),
}

/// A point in the walk, as the counts of what had been seen by then.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    variables: usize,
    local_uses: usize,
}

impl Scopes {
    /// Brings a new local into scope.
    pub(super) fn bind(&mut self, name: &Ident) {
        let number = self.add_variable(name);
        self.visible.push(number);
    }

    /// Notes that the local which was bound last is a closure.
    pub(super) fn mark_last_as_closure(&mut self) {
        self.mark_last_as(VariableKind::Closure);
    }

    /// Notes that the local which was bound last is the scratch array with this `entry`.
    pub(super) fn mark_last_as_scratch(&mut self, entry: usize) {
        self.mark_last_as(VariableKind::Scratch(entry));
    }

    fn mark_last_as(&mut self, kind: VariableKind) {
        if let Some(&number) = self.visible.last() {
            self.variables[number].kind = kind;
        }
    }

    /// Notes a use of `name`, which is a local if there is one in scope, and otherwise captured.
    pub(super) fn mention(&mut self, name: &Ident) {
        if let Some(number) = self.find_local(name) {
            self.local_uses.push((number, name.clone()));
            self.variables[number].mentions.push(name.clone());
        } else if let Some(number) = self.find(&self.captured, name) {
            self.variables[number].mentions.push(name.clone());
        } else {
            let number = self.add_variable(name);
            self.captured.push(number);
        }
    }

    fn add_variable(&mut self, name: &Ident) -> usize {
        self.variables.push(Variable {
            mentions: vec![name.clone()],
            kind: VariableKind::Plain,
        });
        self.variables.len() - 1
    }

    /// What [`Self::leave_to`] takes to end the scope of all the locals that are bound from now on.
    pub(super) fn depth(&self) -> usize {
        self.visible.len()
    }

    pub(super) fn leave_to(&mut self, depth: usize) {
        self.visible.truncate(depth);
    }

    pub(super) fn is_local(&self, name: &Ident) -> bool {
        self.find_local(name).is_some()
    }

    /// Whether a local in scope is spelt as `name`, whichever macro either comes from.
    pub(super) fn has_spelling(&self, name: &Ident) -> bool {
        let spelling = untagged(&name.to_string());
        let mut bindings = self
            .visible
            .iter()
            .map(|&number| &self.variables[number].mentions[0]);
        bindings.any(|binding| untagged(&binding.to_string()) == spelling)
    }

    pub(super) fn is_closure(&self, name: &Ident) -> bool {
        self.kind_of(name) == Some(VariableKind::Closure)
    }

    /// The entry of `name` in the table of captures, if it is a scratch array.
    pub(super) fn scratch_entry(&self, name: &Ident) -> Option<usize> {
        match self.kind_of(name)? {
            VariableKind::Scratch(entry) => Some(entry),
            VariableKind::Plain | VariableKind::Closure => None,
        }
    }

    fn kind_of(&self, name: &Ident) -> Option<VariableKind> {
        let number = self.find_local(name)?;
        Some(self.variables[number].kind)
    }

    fn find_local(&self, name: &Ident) -> Option<usize> {
        self.find(&self.visible, name)
    }

    /// The last of the variables `among` that is called `name`, since it shadows the earlier ones.
    fn find(&self, among: &[usize], name: &Ident) -> Option<usize> {
        let mut numbers = among.iter().copied();
        numbers.rfind(|&number| self.variables[number].mentions[0] == *name)
    }

    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            variables: self.variables.len(),
            local_uses: self.local_uses.len(),
        }
    }

    /// Whether `name` is a local that was bound before `checkpoint`.
    pub(super) fn is_bound_before(&self, name: &Ident, checkpoint: Checkpoint) -> bool {
        self.find_local(name)
            .is_some_and(|number| number < checkpoint.variables)
    }

    /// Each use since `checkpoint` of a local that was bound before it.
    pub(super) fn outer_locals_used_since(&self, checkpoint: Checkpoint) -> Vec<Ident> {
        let mut names = Vec::new();
        for (number, name) in &self.local_uses[checkpoint.local_uses..] {
            if *number < checkpoint.variables {
                names.push(name.clone());
            }
        }
        names
    }

    /// The mentions of each variable, for the hygiene checks. Those bind each name with `let`,
    /// which cannot bind `self`, so that is left out.
    pub(super) fn into_mentions(self) -> Vec<Vec<Ident>> {
        self.variables
            .into_iter()
            .map(|variable| variable.mentions)
            .filter(|mentions| mentions[0] != "self")
            .collect()
    }
}
