//! Patterns.

use super::{Translator, unsupported};
use crate::emit::option_tokens;
use crate::hygiene::untagged;
use crate::inspect::{is_capitalised, strip_parens};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{Expr, Ident, Lit, Pat, Path, RangeLimits, Result, Token, UnOp, parse_quote};

struct PatternState {
    /// Whether the pattern can fail, which makes its capitalised names constants.
    is_refutable: bool,
    names: Vec<Ident>,
}

fn variant_name(path: &Path) -> String {
    path.segments
        .last()
        .map(|last| untagged(&last.ident.to_string()))
        .unwrap_or_default()
}

impl Translator<'_> {
    /// Translates `pattern`, and gives the names that it binds.
    pub(crate) fn pattern(
        &mut self,
        pattern: &mut Pat,
        is_refutable: bool,
    ) -> Result<(TokenStream, Vec<Ident>)> {
        let mut context = PatternState {
            is_refutable,
            names: Vec::new(),
        };
        Ok((self.subpattern(pattern, &mut context)?, context.names))
    }

    fn subpattern(&mut self, pattern: &mut Pat, context: &mut PatternState) -> Result<TokenStream> {
        Ok(match pattern {
            Pat::Wild(_) => quote!(Pattern::Ignore),
            Pat::Paren(syn::PatParen { pat, .. }) | Pat::Type(syn::PatType { pat, .. }) => {
                self.subpattern(pat, context)?
            }
            Pat::Ident(binding) if context.is_refutable && is_capitalised(&binding.ident) => {
                let name = &binding.ident;
                self.path_pattern(parse_quote!(#name), pattern)
            }
            Pat::Path(path) => self.path_pattern(path.clone(), pattern),
            Pat::Ident(binding) => {
                context.names.push(binding.ident.clone());
                let (name, by_reference, is_mutable) = (
                    binding.ident.to_string(),
                    binding.by_ref.is_some(),
                    binding.mutability.is_some(),
                );
                let inner = binding
                    .subpat
                    .as_mut()
                    .map(|(_, inner)| self.subpattern(inner, context))
                    .transpose()?;
                let inner = inner.unwrap_or(quote!(Pattern::Ignore));
                quote!(Pattern::Bind { name: #name, by_reference: #by_reference, is_mutable: #is_mutable, inner: &#inner })
            }
            Pat::Reference(reference) => {
                let inner = self.subpattern(&mut reference.pat, context)?;
                quote!(Pattern::Deref(&#inner))
            }
            Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. }) => {
                let items = self.items(elems, context)?;
                quote!(Pattern::Sequence { #items })
            }
            Pat::TupleStruct(variant) => {
                let (name, items) = (
                    variant_name(&variant.path),
                    self.items(&mut variant.elems, context)?,
                );
                quote!(Pattern::Positional { name: #name, #items })
            }
            Pat::Struct(variant) => {
                let name = variant_name(&variant.path);
                let field = |field: &mut syn::FieldPat| {
                    let (name, inner) = (
                        field.member.to_token_stream().to_string(),
                        self.subpattern(&mut field.pat, context)?,
                    );
                    Ok(quote!((#name, #inner)))
                };
                let fields = variant
                    .fields
                    .iter_mut()
                    .map(field)
                    .collect::<Result<Vec<_>>>()?;
                quote!(Pattern::Named { name: #name, fields: &[#(#fields),*] })
            }
            Pat::Or(either) => {
                let cases = either
                    .cases
                    .iter_mut()
                    .map(|case| self.subpattern(case, context))
                    .collect::<Result<Vec<_>>>()?;
                quote!(Pattern::Either(&[#(#cases),*]))
            }
            Pat::Lit(literal) => {
                let value = literal_bound(&literal.lit, false)?;
                quote!(Pattern::Equal(#value))
            }
            Pat::Range(range) => {
                let mut bound = |bound: &Option<Box<Expr>>| {
                    bound
                        .as_deref()
                        .map(|bound| self.bound(bound))
                        .transpose()
                        .map(option_tokens)
                };
                let (start, end) = (bound(&range.start)?, bound(&range.end)?);
                let inclusive = matches!(range.limits, RangeLimits::Closed(_));
                quote!(Pattern::Range { start: #start, end: #end, inclusive: #inclusive })
            }
            _ => return unsupported(pattern, "this pattern", "match the parts one by one"),
        })
    }

    fn items(
        &mut self,
        items: &mut Punctuated<Pat, Token![,]>,
        context: &mut PatternState,
    ) -> Result<TokenStream> {
        let is_rest = |item: &Pat| matches!(item, Pat::Rest(_));
        let rest = option_tokens(items.iter().position(is_rest));
        let items = items
            .iter_mut()
            .filter(|item| !is_rest(item))
            .map(|item| self.subpattern(item, context));
        let items = items.collect::<Result<Vec<_>>>()?;
        Ok(quote!(items: &[#(#items),*], rest: #rest))
    }

    /// A constant, or a unit variant, which needs no value and so no types. With braces, only a variant compiles.
    fn path_pattern(&mut self, path: syn::ExprPath, pattern: &mut Pat) -> TokenStream {
        let name = variant_name(&path.path);
        if !name.contains(char::is_lowercase) {
            let constant = self.constant(&mut Expr::Path(path));
            return quote!(Pattern::Equal(Bound::Constant(#constant)));
        }
        *pattern = parse_quote!(#path {});
        quote!(Pattern::Named { name: #name, fields: &[] })
    }

    fn bound(&mut self, bound: &Expr) -> Result<TokenStream> {
        match strip_parens(bound) {
            Expr::Lit(literal) => literal_bound(&literal.lit, false),
            Expr::Unary(syn::ExprUnary {
                op: UnOp::Neg(_),
                expr,
                ..
            }) => match strip_parens(expr) {
                Expr::Lit(literal) => literal_bound(&literal.lit, true),
                other => unsupported(other, "this bound", "use a literal or a constant"),
            },
            path => {
                let constant = self.constant(&mut path.clone());
                Ok(quote!(Bound::Constant(#constant)))
            }
        }
    }
}

fn literal_bound(literal: &Lit, negated: bool) -> Result<TokenStream> {
    let signed = |digits: &str| format!("{}{digits}", if negated { "-" } else { "" });
    let float = |digits: String| quote!(Bound::Float(#digits));
    let integer = |value: i128| quote!(Bound::Int(#value));
    match literal {
        Lit::Bool(value) => Ok(quote!(Bound::Bool(#value))),
        Lit::Byte(value) => Ok(integer(value.value().into())),
        Lit::Float(value) => Ok(float(signed(value.base10_digits()))),
        Lit::Int(value) if value.suffix().starts_with('f') => {
            Ok(float(signed(value.base10_digits())))
        }
        Lit::Int(value) => Ok(integer(
            value.base10_parse::<i128>()? * if negated { -1 } else { 1 },
        )),
        _ => unsupported(literal, "text", "use numbers, or bytes such as `b'a'`"),
    }
}
