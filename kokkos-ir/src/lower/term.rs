//! What an expression stands for, before it is known whether it will be read, assigned or borrowed.

use super::body::Body;
use super::{Flow, OWN_DEREF, unsupported};
use crate::program::{Operation, Place, Root, Statement, Step, Value};
use crate::{Constant, Type};

/// A place, or a temporary value seen as one. Finding it is done, and nothing has been read from it.
/// So it must be loaded before any later expression is lowered that could change it.
#[derive(Clone)]
pub(super) struct Term {
    pub(super) place: Place,
    pub(super) ty: Type,
    /// Whether it is, or is a part of, a result that no variable holds.
    pub(super) is_temporary: bool,
    /// Whether it is writable memory, which all the threads that act as one here share.
    pub(super) is_shared_by_team: bool,
    /// Whether it is the items of a slice, as `*s` is. Its place then holds the reference `s`.
    pub(super) is_unsized: bool,
}

/// What a new reference may be used for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Shared,
    Mutable,
    /// The syntax does not tell, as for `ref` and `ref mut`.
    Either,
}

impl Access {
    /// That of the reference which Rust adds to an argument for a parameter of type `ty`. It adds one
    /// to a method's receiver, which may be `mutated`, and to the operands of a comparison.
    pub(super) fn of_argument(is_mutated: bool, ty: &Type) -> Self {
        if is_mutated && (matches!(ty, Type::Ref(_)) || ty.slice_item().is_some()) {
            Self::Mutable
        } else {
            Self::Shared
        }
    }
}

impl Term {
    pub(super) fn at(place: Place, ty: Type) -> Self {
        Self {
            place,
            ty,
            is_temporary: false,
            is_shared_by_team: false,
            is_unsized: false,
        }
    }

    /// Its part at `position`, which it has.
    pub(super) fn part(&self, position: usize) -> Self {
        self.step(Step::Part(position))
    }

    pub(super) fn step(&self, step: Step) -> Self {
        let mut part = self.clone();
        part.ty = step.ty(&self.ty).expect("rustc has checked the types");
        part.is_unsized = false;
        part.place.path.push(step);
        part
    }

    /// What it holds, if it only [marks](Type::written) that as written.
    pub(super) fn without_mark(self) -> Self {
        if self.ty.is_written() {
            self.part(0)
        } else {
            self
        }
    }

    /// All its parts.
    pub(super) fn parts(&self) -> Vec<Self> {
        let count = self.ty.part_count().unwrap_or(0);
        (0..count).map(|position| self.part(position)).collect()
    }
}

/// How many references `ty` is made of.
fn reference_depth(ty: &Type) -> usize {
    match ty {
        Type::Ref(target) => 1 + reference_depth(target),
        _ => 0,
    }
}

impl Body<'_> {
    pub(super) fn temporary(&self, value: Value) -> Term {
        let term = Term::at(Place::from(Root::Value(value)), self.type_of(value));
        Term {
            is_temporary: true,
            ..term
        }
    }

    /// The part of `whole` at `position`. If the whole was put together here, that is the very value
    /// which it was made from, so that a literal stays one.
    pub(super) fn spelt_out_part(&self, whole: &Term, position: usize) -> Term {
        if let Root::Value(value) = whole.place.root
            && whole.place.path.is_empty()
            && let Some(Operation::Aggregate(parts)) = self.spelt_out.get(&value)
        {
            return self.temporary(parts[position]);
        }
        whole.part(position)
    }

    /// The constant of this number among those that the source names.
    pub(super) fn named_constant(&mut self, number: usize) -> Term {
        let facts = self.source.facts.clone();
        self.constant(&facts.constants[number])
    }

    pub(super) fn constant(&mut self, constant: &Constant) -> Term {
        let Some(bits) = constant.bits() else {
            let table = self.module.table(constant);
            return Term::at(Place::from(Root::Table(table)), constant.ty.clone());
        };
        let literal = self.define(constant.ty.clone(), Operation::Literal(bits));
        self.temporary(literal)
    }

    pub(super) fn load(&mut self, term: Term) -> Value {
        match term.place.root {
            Root::Value(value) if term.place.path.is_empty() => value,
            _ => self.define(term.ty, Operation::Load(term.place)),
        }
    }

    pub(super) fn store(&mut self, term: Term, value: Value) {
        if term.is_shared_by_team {
            self.emit(Statement::StoreOnce(term.place, value));
        } else if term.place.root.is_writable() {
            // Rust also lets a temporary or a constant be assigned to, with no effect.
            self.emit(Statement::Store(term.place, value));
        }
    }

    /// `*term`.
    pub(super) fn pointee(&mut self, term: Term) -> Flow<Term> {
        match &term.ty {
            Type::Ref(_) => Ok(self.follow(term)),
            // A shared reference to a view is that view.
            Type::Span(..) => Ok(term),
            ty if ty.slice_item().is_some() => Ok(Term {
                is_unsized: true,
                ..term
            }),
            _ => unsupported(OWN_DEREF),
        }
    }

    /// What `term` points at, through every reference.
    pub(super) fn dereference(&mut self, mut term: Term) -> Term {
        while matches!(term.ty, Type::Ref(_)) {
            term = self.follow(term);
        }
        term.without_mark()
    }

    /// The value that `term` points at, through every reference.
    pub(super) fn load_dereferenced(&mut self, term: Term) -> Value {
        let target = self.dereference(term);
        self.load(target)
    }

    fn follow(&mut self, reference: Term) -> Term {
        let Type::Ref(target) = reference.ty.clone() else {
            unreachable!("the caller has found a reference")
        };
        let address = self.load(reference);
        Term::at(Place::from(Root::Pointee(address)), *target)
    }

    /// `&term`, or a reference whose kind is not known. For a view, that is the view itself.
    pub(super) fn borrow(&mut self, term: Term, access: Access) -> Value {
        if matches!(term.ty, Type::Span(..)) {
            self.load(term)
        } else {
            self.address_of(term, access)
        }
    }

    pub(super) fn address_of(&mut self, mut term: Term, access: Access) -> Value {
        // `&*s` is `s` again.
        if term.is_unsized {
            return self.load(term);
        }
        if access == Access::Mutable && term.is_shared_by_team {
            return self.lend(term);
        }
        let is_mutable = match access {
            Access::Shared => false,
            Access::Mutable => true,
            Access::Either => term.is_temporary || term.place.root.is_writable(),
        };
        if let Some(table) = self.promoted(&term, access) {
            term = table;
        } else if self.needs_copy_to_borrow(&term, is_mutable) {
            term = self.lasting_copy(term);
        }
        let is_mutable = is_mutable && term.place.root.is_writable();
        let ty = Type::Ref(Box::new(term.ty));
        self.define(
            ty,
            Operation::Address {
                place: term.place,
                is_mutable,
            },
        )
    }

    /// A kernel cannot compare addresses, so a copy of what cannot change serves as well as that.
    fn needs_copy_to_borrow(&self, term: &Term, is_mutable: bool) -> bool {
        // A temporary can outlive the block that makes it, as in `let r = if c { &f() } else …`.
        if term.is_temporary {
            return true;
        }
        match term.place.root {
            // A back end need not give a literal an address.
            Root::Value(value) if self.function.type_of(value).is_primitive() => true,
            _ => is_mutable && !term.place.root.is_writable(),
        }
    }

    /// A copy of `term` that stays until the function ends.
    pub(super) fn lasting_copy(&mut self, term: Term) -> Term {
        let local = self.new_lasting_local(term.ty.clone());
        let copy = self.local(local);
        let value = self.load(term);
        self.emit(Statement::Store(copy.place.clone(), value));
        copy
    }

    /// rustc keeps what `&[1.0, 2.0]` refers to for ever, so a function may return that reference.
    /// In such a function, this gives a table in place of a temporary that is made of literals.
    fn promoted(&mut self, term: &Term, access: Access) -> Option<Term> {
        let Root::Value(value) = term.place.root else {
            return None;
        };
        if access == Access::Mutable || !self.output().holds_reference() {
            return None;
        }
        let constant = Constant {
            ty: self.type_of(value),
            bytes: self.literal_bytes(value)?,
        };
        let root = Root::Table(self.module.table(&constant));
        let place = Place {
            root,
            path: term.place.path.clone(),
        };
        Some(Term::at(place, term.ty.clone()))
    }

    fn literal_bytes(&self, value: Value) -> Option<Vec<u8>> {
        let ty = self.function.type_of(value);
        let mut bytes = vec![0; ty.layout().size];
        let parts = match self.spelt_out.get(&value)? {
            Operation::Literal(bits) => return Some(bits.to_le_bytes()[..bytes.len()].to_vec()),
            Operation::Aggregate(parts) => parts.clone(),
            Operation::Repeat(item) => vec![*item; ty.part_count()?],
            _ => return None,
        };
        for (position, part) in parts.into_iter().enumerate() {
            let part = self.literal_bytes(part)?;
            bytes[ty.offset_of(position)..][..part.len()].copy_from_slice(&part);
        }
        Some(bytes)
    }

    /// Adds or follows references as Rust does where it knows that a value of type `expected` is
    /// needed. `access` is that of a reference that this adds.
    pub(super) fn coerce(
        &mut self,
        mut term: Term,
        expected: &Type,
        access: Access,
    ) -> Flow<Value> {
        if expected.slice_item().is_some() {
            return self.slice_from(term, access);
        }
        if term.is_unsized {
            // The reference to the items is itself borrowed, as the operands of `==` are.
            term.is_unsized = false;
        }
        while reference_depth(&term.ty) > reference_depth(expected) {
            term = self.follow(term);
        }
        let value = if reference_depth(&term.ty) == reference_depth(expected) {
            self.load(term)
        } else if matches!(term.ty, Type::Span(..)) {
            // Only a mutable reference to a view is more than the view.
            self.address_of(term, Access::Mutable)
        } else {
            self.address_of(term, access)
        };
        let ty = self.function.type_of(value);
        let is_array = |ty: &Type| matches!(ty.dereferenced(), Type::Array(..));
        if ty != expected && is_array(expected) && (is_array(ty) || ty.slice_item().is_some()) {
            return unsupported("a choice among arrays as slices; write each as `&array[..]`");
        }
        // No other coercion takes a record to another type.
        if ty != expected && matches!(ty.dereferenced(), Type::Record(_)) {
            return unsupported(OWN_DEREF);
        }
        Ok(value)
    }

    /// As [`coerce`](Self::coerce), for a value that has been computed.
    pub(super) fn coerce_value(&mut self, value: Value, expected: &Type) -> Flow<Value> {
        self.coerce(self.temporary(value), expected, Access::Either)
    }
}
