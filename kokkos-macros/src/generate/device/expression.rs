//! Expressions other than calls and control flow.

use super::{Translator, unsupported};
use crate::analyse::{CaptureTable, Subscript, subscripts};
use crate::emit::{line_of, option_tokens};
use crate::inspect::{plain_name, strip_parens};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Expr, ExprIndex, Ident, Lit, Result, UnOp};

/// The mask of the axes of `site` whose checks the launch can do once.
pub(crate) fn hoisted_axes(site: &ExprIndex, captures: &CaptureTable, indices: &[Ident]) -> u8 {
    if plain_name(&site.expr)
        .and_then(|name| captures.lookup(name))
        .is_none()
    {
        return 0;
    }
    let axes = subscripts(&site.index, indices)
        .into_iter()
        .zip(0..u8::BITS);
    axes.map(|(subscript, axis)| u8::from(subscript != Subscript::Other) << axis)
        .sum()
}

impl Translator<'_> {
    pub(crate) fn expr(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        self.expr_cast_to(expr, None)
    }

    pub(super) fn exprs<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e mut Expr>,
    ) -> Result<TokenStream> {
        let items = exprs
            .into_iter()
            .map(|expr| self.expr(expr))
            .collect::<Result<Vec<_>>>()?;
        Ok(quote!(&[#(#items),*]))
    }

    /// `cast` is the slot of an enclosing `as`. rustc gives its type to a literal directly beneath it,
    /// which a slot around that literal would prevent.
    pub(super) fn expr_cast_to(
        &mut self,
        expr: &mut Expr,
        cast: Option<usize>,
    ) -> Result<TokenStream> {
        let span = expr.span();
        Ok(match expr {
            Expr::Paren(inner) => self.expr_cast_to(&mut inner.expr, cast)?,
            Expr::Group(inner) => self.expr_cast_to(&mut inner.expr, cast)?,
            Expr::Lit(literal) => {
                let literal = literal.lit.clone();
                self.literal(expr, &literal, false, cast)?
            }
            Expr::Path(_) | Expr::Verbatim(_) => match plain_name(expr) {
                Some(name) if name == "None" => self.constructed(expr, "None", &[], None),
                Some(name) => {
                    let name = self
                        .captures
                        .lookup(name)
                        .map_or(name.to_string(), |capture| capture.name.clone());
                    quote!(Expr::Name(#name))
                }
                None => {
                    let constant = self.constant(expr);
                    quote!(Expr::Constant(#constant))
                }
            },
            Expr::Struct(literal) => {
                let name = literal
                    .path
                    .segments
                    .last()
                    .map(|last| last.ident.to_string())
                    .unwrap_or_default();
                let mut fields = Vec::new();
                for field in &mut literal.fields {
                    field.colon_token.get_or_insert_default();
                    fields.push((
                        field.member.to_token_stream().to_string(),
                        self.expr(&mut field.expr)?,
                    ));
                }
                let rest = literal
                    .rest
                    .as_mut()
                    .map(|rest| self.expr(rest))
                    .transpose()?;
                self.constructed(expr, &name, &fields, rest)
            }
            Expr::Tuple(tuple) => {
                let items = self.exprs(&mut tuple.elems)?;
                quote!(Expr::Tuple(#items))
            }
            Expr::Array(array) if array.elems.is_empty() => {
                let slot = self.new_slot(span);
                Self::observe(expr, slot);
                quote!(Expr::EmptyArray(#slot))
            }
            Expr::Array(array) => {
                let items = self.exprs(&mut array.elems)?;
                quote!(Expr::Array(#items))
            }
            Expr::Repeat(repeat) => {
                let (element, slot) = (self.expr(&mut repeat.expr)?, self.new_slot(span));
                Self::observe(expr, slot);
                quote!(Expr::Repeat { element: &#element, ty: #slot })
            }
            Expr::Field(field) => {
                let (base, name) = (
                    self.expr(&mut field.base)?,
                    field.member.to_token_stream().to_string(),
                );
                quote!(Expr::Field(&#base, #name))
            }
            Expr::Index(site) => {
                let (hoisted, line) = (
                    hoisted_axes(site, self.captures, self.indices),
                    line_of(site.span()),
                );
                let base = self.expr(&mut site.expr)?;
                let index = match &*site.index {
                    Expr::Array(array) if array.elems.is_empty() => quote!(Expr::Tuple(&[])),
                    _ => self.expr(&mut site.index)?,
                };
                let (runtime, at) = (self.runtime, &site.index);
                site.index = syn::parse_quote!(#runtime::Hoisted::checked(#at));
                quote!(Expr::Index { base: &#base, index: &#index, hoisted: #hoisted, line: #line })
            }
            Expr::Reference(borrow) => {
                let (place, mutable) = (self.expr(&mut borrow.expr)?, borrow.mutability.is_some());
                quote!(Expr::Borrow { place: &#place, mutable: #mutable })
            }
            Expr::Unary(unary) => match (unary.op, strip_parens(&unary.expr)) {
                (UnOp::Neg(_), Expr::Lit(literal)) => {
                    let literal = literal.lit.clone();
                    self.literal(expr, &literal, true, cast)?
                }
                _ => self.unary(unary, cast)?,
            },
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Assign(assign) => {
                let (target, value) = (
                    self.assignee(&mut assign.left)?,
                    self.expr(&mut assign.right)?,
                );
                quote!(Expr::Assign(&#target, &#value))
            }
            Expr::Cast(conversion) => {
                let slot = self.new_slot(span);
                let operand = self.expr_cast_to(&mut conversion.expr, Some(slot))?;
                Self::observe(expr, slot);
                quote!(Expr::Cast(&#operand, #slot))
            }
            Expr::MethodCall(call) if crate::generate::team::is_team_call(call) => {
                self.team_call(expr)?
            }
            Expr::Call(_) | Expr::MethodCall(_) => self.call(expr)?,
            Expr::Closure(closure) => self.closure(closure)?,
            Expr::Block(block) => self.block(&mut block.block, block.label.as_ref(), cast)?,
            _ => self.control_flow(expr)?,
        })
    }

    /// `expr` builds a struct or the variant `name`.
    pub(super) fn constructed(
        &mut self,
        expr: &mut Expr,
        name: &str,
        fields: &[(String, TokenStream)],
        rest: Option<TokenStream>,
    ) -> TokenStream {
        let (slot, rest) = (
            self.new_slot(expr.span()),
            option_tokens(rest.map(|rest| quote!(&#rest))),
        );
        Self::observe(expr, slot);
        let fields = fields.iter().map(|(name, value)| quote!((#name, #value)));
        quote!(Expr::Construct { name: #name, fields: &[#(#fields),*], rest: #rest, ty: #slot })
    }

    /// The left side of `=`, which may take a tuple or an array apart.
    fn assignee(&mut self, target: &mut Expr) -> Result<TokenStream> {
        match target {
            Expr::Infer(_) => Ok(quote!(Expr::Tuple(&[]))),
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                let items = elems
                    .iter_mut()
                    .map(|item| self.assignee(item))
                    .collect::<Result<Vec<_>>>()?;
                Ok(quote!(Expr::Tuple(&[#(#items),*])))
            }
            Expr::Struct(_) | Expr::Call(_) | Expr::Range(_) => {
                unsupported(target, "an assignment to this pattern", "use `let`")
            }
            _ => self.expr(target),
        }
    }

    /// `expr` is `literal`, or its negation.
    fn literal(
        &mut self,
        expr: &mut Expr,
        literal: &Lit,
        negated: bool,
        cast: Option<usize>,
    ) -> Result<TokenStream> {
        if let Lit::Bool(value) = literal {
            return Ok(quote!(Expr::Bool(#value)));
        }
        let span = expr.span();
        let slot = match cast {
            Some(slot) if literal.suffix().is_empty() && !matches!(literal, Lit::Byte(_)) => slot,
            _ => {
                let slot = self.new_slot(span);
                Self::observe(expr, slot);
                slot
            }
        };
        let float = |digits: &str| {
            let digits = format!("{}{digits}", if negated { "-" } else { "" });
            quote!(Expr::Float { digits: #digits, ty: #slot })
        };
        let integer = |magnitude: i128| {
            let value = if negated { -magnitude } else { magnitude };
            quote!(Expr::Int { value: #value, ty: #slot })
        };
        match literal {
            Lit::Float(value) => Ok(float(value.base10_digits())),
            Lit::Int(value) if value.suffix().starts_with('f') => Ok(float(value.base10_digits())),
            Lit::Int(value) => Ok(integer(value.base10_parse()?)),
            Lit::Byte(value) => Ok(integer(value.value().into())),
            _ => unsupported(
                literal,
                "text outside `println!` and its kin",
                "use numbers, or bytes such as `b'a'`",
            ),
        }
    }
}
