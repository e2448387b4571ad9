//! Translates expressions, other than operators, calls and control flow.
//!
//! | The body | Its syntax | Its probe |
//! |---|---|---|
//! | `t.re` | `Expr::Field(&Expr::Name("t"), "re")` | `t.re` |
//! | `-1` | `Expr::Int { value: -1, ty: 0 }` | `slot0.sees(-1)` |
//! | `k as f64` | `Expr::Cast(&Expr::Name("k"), 0)` | `slot0.sees(k as f64)` |
//! | `consts::PI` | `Expr::Constant(0)` | `value0` |

use super::number::{Number, Sign};
use super::{Translator, last_ident, unsupported};
use crate::analyse::may_be_range;
use crate::emit::{line_of, located_at, option_tokens};
use crate::generate::team::is_team_call;
use crate::inspect::{plain_name, strip_parens};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprArray, ExprIndex, ExprRange, ExprStruct, ExprTuple, Lit, RangeLimits};
use syn::{Result, UnOp, parse_quote_spanned};

/// The syntax of the parts of a struct or a variant that is being built.
#[derive(Default)]
pub(super) struct ConstructorFields {
    /// The name or the number of each field, with its value.
    pub(super) values: Vec<(String, TokenStream)>,
    /// The `base` of `..base`.
    pub(super) base: Option<TokenStream>,
}

impl Translator<'_> {
    /// Returns the syntax of any expression, and edits `expr` into its probe.
    pub(crate) fn expr(&mut self, expr: &mut Expr) -> Result<TokenStream> {
        self.expr_under_cast(expr, None)
    }

    /// Translates each of `exprs`, and returns a slice of their syntax.
    pub(super) fn exprs<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e mut Expr>,
    ) -> Result<TokenStream> {
        let mut items = Vec::new();
        for expr in exprs {
            items.push(self.expr(expr)?);
        }
        Ok(quote!(&[#(#items),*]))
    }

    /// Translates `expr`, where `cast` is the slot of an `as` that applies directly to it.
    ///
    /// In `5_000_000_000 as u64`, rustc gives the literal the type `u64`. Inside `slot.sees(…)` it
    /// would fall back to `i32`. So such a literal stays as it is, and shares the slot of its cast.
    pub(super) fn expr_under_cast(
        &mut self,
        expr: &mut Expr,
        cast: Option<usize>,
    ) -> Result<TokenStream> {
        // This is taken before the operands are edited, so that it still covers the user's code.
        let span = expr.span();
        match expr {
            Expr::Paren(inner) => self.expr_under_cast(&mut inner.expr, cast),
            Expr::Group(inner) => self.expr_under_cast(&mut inner.expr, cast),
            Expr::Lit(literal) => {
                let literal = literal.lit.clone();
                self.literal(expr, &literal, Sign::Positive, cast)
            }
            Expr::Path(_) | Expr::Verbatim(_) => Ok(self.path(expr)),
            Expr::Struct(literal) => {
                let name = last_ident(&literal.path).to_string();
                let fields = self.struct_fields(literal)?;
                Ok(self.construction(expr, &name, fields))
            }
            Expr::Tuple(tuple) => {
                let items = self.exprs(&mut tuple.elems)?;
                Ok(quote!(Expr::Tuple(#items)))
            }
            // An empty array has no element that could give it a type.
            Expr::Array(array) if array.elems.is_empty() => {
                let slot = self.new_slot(span);
                Self::record_type(expr, slot);
                Ok(quote!(Expr::EmptyArray(#slot)))
            }
            Expr::Array(array) => {
                let items = self.exprs(&mut array.elems)?;
                Ok(quote!(Expr::Array(#items)))
            }
            // The length may be any constant expression, so a device reads it from the type.
            Expr::Repeat(repeat) => {
                let element = self.expr(&mut repeat.expr)?;
                let slot = self.new_slot(span);
                Self::record_type(expr, slot);
                Ok(quote!(Expr::Repeat { element: &#element, ty: #slot }))
            }
            Expr::Field(field) => {
                let base = self.expr(&mut field.base)?;
                let name = field.member.to_token_stream().to_string();
                Ok(quote!(Expr::Field(&#base, #name)))
            }
            Expr::Index(site) => self.element(site),
            Expr::Range(range) => self.range(range),
            Expr::Reference(borrow) => {
                let mutable = borrow.mutability.is_some();
                let place = self.borrowed(&mut borrow.expr, mutable)?;
                Ok(quote!(Expr::Borrow { place: &#place, mutable: #mutable }))
            }
            Expr::Unary(unary) => {
                // A negated literal is one number, since `-128i8` is valid and `128i8` is not.
                if let UnOp::Neg(_) = unary.op
                    && let Expr::Lit(literal) = strip_parens(&unary.expr)
                {
                    let literal = literal.lit.clone();
                    return self.literal(expr, &literal, Sign::Negative, cast);
                }
                self.unary(unary, cast)
            }
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assign) => {
                let target = self.assignee(&mut assign.left)?;
                let value = self.expr(&mut assign.right)?;
                Ok(quote!(Expr::Assign(&#target, &#value)))
            }
            Expr::Cast(conversion) => {
                let slot = self.new_slot(span);
                let operand = self.expr_under_cast(&mut conversion.expr, Some(slot))?;
                Self::record_type(expr, slot);
                Ok(quote!(Expr::Cast(&#operand, #slot)))
            }
            Expr::MethodCall(call) if is_team_call(call) => self.team_call(expr),
            Expr::MethodCall(_) => self.method_call(expr),
            Expr::Call(_) => self.call(expr),
            Expr::Closure(closure) => self.closure(closure),
            Expr::Block(block) => self.block(&mut block.block, block.label.as_ref(), cast),
            _ => self.control_flow(expr),
        }
    }

    /// Translates a variable, `None`, or a constant.
    fn path(&mut self, expr: &mut Expr) -> TokenStream {
        let Some(name) = plain_name(expr) else {
            let constant = self.new_constant(expr);
            return quote!(Expr::Constant(#constant));
        };
        if name == "None" {
            return self.construction(expr, "None", ConstructorFields::default());
        }
        // A device knows a capture by the user's name for it.
        let name = match self.captures.lookup(name) {
            Some(capture) => capture.name.clone(),
            None => name.to_string(),
        };
        quote!(Expr::Name(#name))
    }

    fn element(&mut self, site: &mut ExprIndex) -> Result<TokenStream> {
        let line = line_of(site.span());
        let span = site.bracket_token.span.join();
        let may_be_range = may_be_range(site);
        let base = self.expr(&mut site.expr)?;
        let index = match &*site.index {
            // The subscript `[]`, of a view with no axes, has no element type for a slot to record.
            Expr::Array(array) if array.elems.is_empty() => quote!(Expr::Tuple(&[])),
            _ => self.expr(&mut site.index)?,
        };
        // The CPU's copy has this wrapper too, and the probe must infer the same types as that.
        let runtime = self.runtime;
        let subscript = &site.index;
        let at = Span::call_site().located_at(span);
        let runtime = located_at(runtime.clone(), span);
        let mut hoisted = quote_spanned!(at=> #runtime::Hoisted::checked(#subscript));
        if may_be_range {
            hoisted.extend(quote_spanned!(at=> .or_range()));
        }
        let slot = self.new_slot(span);
        let slot_name = Self::slot_name(slot, span);
        site.index = parse_quote_spanned!(at=> #hoisted.recorded_in(#slot_name));
        Ok(quote!(Expr::Index { base: &#base, index: &#index, callee: #slot, line: #line }))
    }

    fn range(&mut self, range: &mut ExprRange) -> Result<TokenStream> {
        let start = self.optional_expr(range.start.as_deref_mut())?;
        let end = self.optional_expr(range.end.as_deref_mut())?;
        let inclusive = matches!(range.limits, RangeLimits::Closed(_));
        Ok(quote!(Expr::Range { start: #start, end: #end, inclusive: #inclusive }))
    }

    fn struct_fields(&mut self, literal: &mut ExprStruct) -> Result<ConstructorFields> {
        let mut fields = ConstructorFields::default();
        for field in &mut literal.fields {
            // The value in `Point { x }` may be edited, so the field's name must be written out.
            field.colon_token.get_or_insert_default();
            let name = field.member.to_token_stream().to_string();
            let value = self.expr(&mut field.expr)?;
            fields.values.push((name, value));
        }
        if let Some(base) = &mut literal.rest {
            fields.base = Some(self.expr(base)?);
        }
        Ok(fields)
    }

    /// Finishes translating `expr`, which builds the struct or the variant `name` from `fields`.
    pub(super) fn construction(
        &mut self,
        expr: &mut Expr,
        name: &str,
        fields: ConstructorFields,
    ) -> TokenStream {
        let slot = self.new_slot(expr.span());
        Self::record_type(expr, slot);
        let values = fields.values.iter();
        let values = values.map(|(field, value)| quote!((#field, #value)));
        let base = option_tokens(fields.base.map(|base| quote!(&#base)));
        quote!(Expr::Construct { name: #name, fields: &[#(#values),*], rest: #base, ty: #slot })
    }

    /// Translates the left side of `=`, which may take a tuple or an array apart.
    fn assignee(&mut self, target: &mut Expr) -> Result<TokenStream> {
        match target {
            // The target `_` takes nothing from its value, just as an empty tuple does.
            Expr::Infer(_) => Ok(quote!(Expr::Tuple(&[]))),
            Expr::Tuple(ExprTuple { elems, .. }) | Expr::Array(ExprArray { elems, .. }) => {
                let mut items = Vec::new();
                for item in elems {
                    items.push(self.assignee(item)?);
                }
                Ok(quote!(Expr::Tuple(&[#(#items),*])))
            }
            Expr::Struct(_) | Expr::Call(_) | Expr::Range(_) => {
                unsupported(target, "an assignment to this pattern", "use `let`")
            }
            _ => self.expr(target),
        }
    }

    /// Translates `expr`, which is `literal` with this `sign`.
    fn literal(
        &mut self,
        expr: &mut Expr,
        literal: &Lit,
        sign: Sign,
        cast: Option<usize>,
    ) -> Result<TokenStream> {
        if let Lit::Bool(value) = literal {
            return Ok(quote!(Expr::Bool(#value)));
        }
        let has_own_type = !literal.suffix().is_empty() || matches!(literal, Lit::Byte(_));
        let slot = match cast {
            Some(cast_slot) if !has_own_type => cast_slot,
            _ => {
                let slot = self.new_slot(expr.span());
                Self::record_type(expr, slot);
                slot
            }
        };
        match Number::of(literal, sign)? {
            Some(Number::Int(value)) => Ok(quote!(Expr::Int { value: #value, ty: #slot })),
            Some(Number::Float(digits)) => Ok(quote!(Expr::Float { digits: #digits, ty: #slot })),
            None => unsupported(
                literal,
                "text outside `println!` and its kin",
                "use numbers, or bytes such as `b'a'`",
            ),
        }
    }
}
