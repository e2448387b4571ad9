//! Finds the parameters of a marked function that are closures or iterators.
//!
//! A device has no value of such a type. It has the function's body in place of each call, where it
//! knows which closure or iterator is meant.

use syn::punctuated::Punctuated;
use syn::{Generics, Ident, Token, Type, TypeParamBound, WherePredicate};

const TRAITS: [&str; 7] = [
    "Fn",
    "FnMut",
    "FnOnce",
    "Iterator",
    "IntoIterator",
    "DoubleEndedIterator",
    "ExactSizeIterator",
];

/// How a closure or an iterator is passed.
#[derive(Clone, Copy)]
pub(crate) enum Passing {
    ByValue,
    ByReference,
}

/// The type parameters that have such a bound.
#[derive(Clone, Default)]
pub(crate) struct ValuelessTypes(Vec<Ident>);

/// Whether `bounds` make a type that of a closure or an iterator.
pub(super) fn are_valueless(bounds: &Punctuated<TypeParamBound, Token![+]>) -> bool {
    bounds.iter().any(|bound| {
        let TypeParamBound::Trait(bound) = bound else {
            return false;
        };
        let last = bound.path.segments.last();
        last.is_some_and(|last| TRAITS.iter().any(|name| last.ident == name))
    })
}

impl ValuelessTypes {
    pub(crate) fn of(generics: &Generics) -> Self {
        let mut names = Vec::new();
        for parameter in generics.type_params() {
            if are_valueless(&parameter.bounds) {
                names.push(parameter.ident.clone());
            }
        }
        let clauses = generics.where_clause.iter();
        for predicate in clauses.flat_map(|clause| &clause.predicates) {
            if let WherePredicate::Type(predicate) = predicate
                && let Type::Path(bounded) = &predicate.bounded_ty
                && are_valueless(&predicate.bounds)
            {
                names.extend(bounded.path.get_ident().cloned());
            }
        }
        Self(names)
    }

    pub(super) fn contains(&self, name: &Ident) -> bool {
        self.0.contains(name)
    }

    /// How a parameter of type `ty` is passed, if it is a closure or an iterator.
    pub(crate) fn passing(&self, ty: &Type) -> Option<Passing> {
        let is_valueless = match ty {
            Type::Reference(reference) => {
                return self.passing(&reference.elem).map(|_| Passing::ByReference);
            }
            Type::Paren(inner) => return self.passing(&inner.elem),
            Type::Group(inner) => return self.passing(&inner.elem),
            Type::ImplTrait(anonymous) => are_valueless(&anonymous.bounds),
            Type::Path(path) => path
                .path
                .get_ident()
                .is_some_and(|name| self.contains(name)),
            _ => false,
        };
        is_valueless.then_some(Passing::ByValue)
    }
}
