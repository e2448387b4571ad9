//! Translates patterns.
//!
//! A macro cannot see whether a name in a pattern is a new variable, a constant or a variant. In a
//! pattern that can fail, it goes by Rust's naming conventions:
//!
//! | The pattern | Its syntax |
//! |---|---|
//! | `limit` | `Pattern::Bind { name: "limit", … }` |
//! | `LIMIT` | `Pattern::Equal(Bound::Constant(0))` |
//! | `Wall::Open` | `Pattern::Named { name: "Open", fields: &[] }` |
//! | `Some(_)` | `Pattern::Positional { name: "Some", items: &[Pattern::Ignore], rest: None }` |

use super::number::{Number, Sign};
use super::{Translator, last_ident, unsupported};
use crate::emit::option_tokens;
use crate::hygiene::untagged;
use crate::inspect::{is_capitalised, strip_parens};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{
    Expr, ExprPath, Ident, Lit, Pat, PatIdent, PatSlice, PatStruct, PatTuple, Path, RangeLimits,
    Result, Token, UnOp, parse_quote,
};

/// What all the parts of one pattern share.
struct PatternState {
    /// Whether the pattern can fail, which makes its capitalised names constants or variants.
    is_refutable: bool,
    /// The variables that it has bound so far.
    variables: Vec<Ident>,
}

impl PatternState {
    fn new(is_refutable: bool) -> Self {
        Self {
            is_refutable,
            variables: Vec::new(),
        }
    }
}

impl Translator<'_> {
    /// Translates a pattern that always matches, such as that of a parameter or of a plain `let`.
    pub(crate) fn irrefutable_pattern(&mut self, pattern: &mut Pat) -> Result<TokenStream> {
        self.pattern(pattern, &mut PatternState::new(false))
    }

    /// Translates a pattern that may fail to match, such as that of an `if let` or of an arm.
    pub(super) fn refutable_pattern(&mut self, pattern: &mut Pat) -> Result<TokenStream> {
        self.pattern(pattern, &mut PatternState::new(true))
    }

    /// Checks the pattern of a `let` with no value, and returns the variables that it binds.
    pub(super) fn declared_variables(&mut self, pattern: &mut Pat) -> Result<Vec<Ident>> {
        let mut state = PatternState::new(false);
        self.pattern(pattern, &mut state)?;
        Ok(state.variables)
    }

    fn pattern(&mut self, pattern: &mut Pat, state: &mut PatternState) -> Result<TokenStream> {
        match pattern {
            Pat::Wild(_) => Ok(quote!(Pattern::Ignore)),
            Pat::Paren(inner) => self.pattern(&mut inner.pat, state),
            Pat::Type(typed) => self.pattern(&mut typed.pat, state),
            Pat::Ident(binding) if state.is_refutable && is_capitalised(&binding.ident) => {
                let name = &binding.ident;
                Ok(self.path_pattern(parse_quote!(#name), pattern))
            }
            Pat::Path(path) => Ok(self.path_pattern(path.clone(), pattern)),
            Pat::Ident(binding) => self.binding_pattern(binding, state),
            Pat::Reference(reference) => {
                let inner = self.pattern(&mut reference.pat, state)?;
                Ok(quote!(Pattern::Deref(&#inner)))
            }
            Pat::Tuple(PatTuple { elems, .. }) | Pat::Slice(PatSlice { elems, .. }) => {
                let items = self.positional_items(elems, state)?;
                Ok(quote!(Pattern::Sequence { #items }))
            }
            Pat::TupleStruct(variant) => {
                let name = variant_name(&variant.path);
                let items = self.positional_items(&mut variant.elems, state)?;
                Ok(quote!(Pattern::Positional { name: #name, #items }))
            }
            Pat::Struct(variant) => self.struct_pattern(variant, state),
            Pat::Or(either) => {
                let mut cases = Vec::new();
                for case in &mut either.cases {
                    cases.push(self.pattern(case, state)?);
                }
                Ok(quote!(Pattern::Either(&[#(#cases),*])))
            }
            Pat::Lit(literal) => {
                let value = literal_bound(&literal.lit, Sign::Positive)?;
                Ok(quote!(Pattern::Equal(#value)))
            }
            Pat::Range(range) => {
                let start = self.optional_bound(range.start.as_deref())?;
                let end = self.optional_bound(range.end.as_deref())?;
                let inclusive = matches!(range.limits, RangeLimits::Closed(_));
                Ok(quote!(Pattern::Range { start: #start, end: #end, inclusive: #inclusive }))
            }
            _ => unsupported(pattern, "this pattern", "match the parts one by one"),
        }
    }

    /// Translates `ref mut name @ inner`, of which all but the name is optional.
    fn binding_pattern(
        &mut self,
        binding: &mut PatIdent,
        state: &mut PatternState,
    ) -> Result<TokenStream> {
        state.variables.push(binding.ident.clone());
        let name = binding.ident.to_string();
        let by_reference = binding.by_ref.is_some();
        let is_mutable = binding.mutability.is_some();
        let inner = match &mut binding.subpat {
            Some((_, inner)) => self.pattern(inner, state)?,
            None => quote!(Pattern::Ignore),
        };
        Ok(quote! {
            Pattern::Bind {
                name: #name,
                by_reference: #by_reference,
                is_mutable: #is_mutable,
                inner: &#inner
            }
        })
    }

    fn struct_pattern(
        &mut self,
        variant: &mut PatStruct,
        state: &mut PatternState,
    ) -> Result<TokenStream> {
        let mut fields = Vec::new();
        for field in &mut variant.fields {
            let field_name = field.member.to_token_stream().to_string();
            let inner = self.pattern(&mut field.pat, state)?;
            fields.push(quote!((#field_name, #inner)));
        }
        let name = variant_name(&variant.path);
        Ok(quote!(Pattern::Named { name: #name, fields: &[#(#fields),*] }))
    }

    /// The fields `items` and `rest` for a list of patterns. `rest` is the position of its `..`.
    fn positional_items(
        &mut self,
        patterns: &mut Punctuated<Pat, Token![,]>,
        state: &mut PatternState,
    ) -> Result<TokenStream> {
        let is_rest = |pattern: &Pat| matches!(pattern, Pat::Rest(_));
        let rest = option_tokens(patterns.iter().position(is_rest));
        let mut items = Vec::new();
        for pattern in patterns {
            if !is_rest(pattern) {
                items.push(self.pattern(pattern, state)?);
            }
        }
        Ok(quote!(items: &[#(#items),*], rest: #rest))
    }

    /// Translates `pattern`, which is `path`: a constant, or a variant with no fields.
    fn path_pattern(&mut self, path: ExprPath, pattern: &mut Pat) -> TokenStream {
        let name = variant_name(&path.path);
        if !name.contains(char::is_lowercase) {
            let constant = self.new_constant(&mut Expr::Path(path));
            return quote!(Pattern::Equal(Bound::Constant(#constant)));
        }
        // A variant is matched by name, because making its value could need type arguments that
        // nothing gives, as for `None`. With braces, the probe compiles only if it is a variant.
        *pattern = parse_quote!(#path {});
        quote!(Pattern::Named { name: #name, fields: &[] })
    }

    fn optional_bound(&mut self, bound: Option<&Expr>) -> Result<TokenStream> {
        let syntax = match bound {
            Some(bound) => Some(self.bound(bound)?),
            None => None,
        };
        Ok(option_tokens(syntax))
    }

    /// Translates one end of a range pattern.
    fn bound(&mut self, bound: &Expr) -> Result<TokenStream> {
        match strip_parens(bound) {
            Expr::Lit(literal) => literal_bound(&literal.lit, Sign::Positive),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
                match strip_parens(&unary.expr) {
                    Expr::Lit(literal) => literal_bound(&literal.lit, Sign::Negative),
                    other => unsupported(other, "this bound", "use a literal or a constant"),
                }
            }
            path => {
                // A pattern cannot name a variable, so the probe keeps the path itself.
                let constant = self.new_constant(&mut path.clone());
                Ok(quote!(Bound::Constant(#constant)))
            }
        }
    }
}

/// The last name of `path`. It may have been tagged as a variable, but an item has no hygiene.
fn variant_name(path: &Path) -> String {
    untagged(&last_ident(path).to_string())
}

/// The syntax of a literal in a pattern. It needs no slot, since it has the matched value's type.
fn literal_bound(literal: &Lit, sign: Sign) -> Result<TokenStream> {
    if let Lit::Bool(value) = literal {
        return Ok(quote!(Bound::Bool(#value)));
    }
    match Number::of(literal, sign)? {
        Some(Number::Int(value)) => Ok(quote!(Bound::Int(#value))),
        Some(Number::Float(digits)) => Ok(quote!(Bound::Float(#digits))),
        None => unsupported(literal, "text", "use numbers, or bytes such as `b'a'`"),
    }
}
