//! Finds the literals in arithmetic on a generic number, as in `0.5 * x` for `x: T`.
//!
//! Rust does not allow that, and rustc's advice is a bound that only `f64` meets. So this reports the
//! real cure, and applies it, so that rustc has nothing to add. It knows a value to be generic only
//! where the function's signature shows that.

use crate::inspect::{identifiers, is_arithmetic, plain_name, strip_parens};
use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Error, Expr, ExprLit, FnArg, GenericArgument, Generics, Ident, Item, Lit};
use syn::{Local, Pat, PatIdent, PathArguments, Signature, Type, parse_quote};

/// Common methods of `Real` whose result has the type of their receiver.
const KEEPING_METHODS: [&str; 9] = [
    "abs", "cos", "exp", "ln", "max", "min", "powi", "sin", "sqrt",
];

/// Mends `body`, and gives an error for each literal. `outer` are the generics of its `impl`.
pub(super) fn mend(outer: &Generics, signature: &Signature, body: &mut Block) -> Vec<Error> {
    let mut mender = Mender::default();
    for parameter in outer.type_params().chain(signature.generics.type_params()) {
        // A further bound might make the arithmetic valid.
        let bounds = identifiers(parameter.bounds.to_token_stream());
        if matches!(&bounds[..], [only] if only == "Real" || only == "Scalar") {
            mender.numbers.push(parameter.ident.clone());
        }
    }
    if mender.numbers.is_empty()
        || outer.where_clause.is_some()
        || signature.generics.where_clause.is_some()
    {
        return Vec::new();
    }
    for input in &signature.inputs {
        if let FnArg::Typed(typed) = input {
            mender.bind(&typed.pat, mender.of_type(&typed.ty));
        }
    }
    mender.visit_block_mut(body);
    mender.errors
}

/// A type that is the generic `number`, inside so many arrays, slices or spans.
#[derive(Clone)]
struct Generic {
    number: Ident,
    depth: usize,
}

/// It forgets a name for good once anything else is bound to it.
#[derive(Default)]
struct Mender {
    numbers: Vec<Ident>,
    variables: Vec<(Ident, Generic)>,
    errors: Vec<Error>,
}

impl Mender {
    fn bind(&mut self, pattern: &Pat, generic: Option<Generic>) {
        if let (Pat::Ident(binding), Some(generic)) = (pattern, generic) {
            self.variables.push((binding.ident.clone(), generic));
        }
    }

    fn of_number(&self, name: &Ident) -> Option<Generic> {
        let number = name.clone();
        self.numbers
            .contains(name)
            .then_some(Generic { number, depth: 0 })
    }

    fn of_type(&self, ty: &Type) -> Option<Generic> {
        let item = match ty {
            Type::Reference(reference) => return self.of_type(&reference.elem),
            Type::Array(array) => &*array.elem,
            Type::Slice(slice) => &*slice.elem,
            Type::Path(path) => {
                let last = path.path.segments.last()?;
                let PathArguments::AngleBracketed(arguments) = &last.arguments else {
                    return self.of_number(path.path.get_ident()?);
                };
                let mut types = arguments.args.iter().filter_map(|argument| match argument {
                    GenericArgument::Type(ty) => Some(ty),
                    _ => None,
                });
                types.next().filter(|_| last.ident == "Span")?
            }
            _ => return None,
        };
        let item = self.of_type(item)?;
        Some(Generic {
            depth: item.depth + 1,
            ..item
        })
    }

    fn of_value(&self, expr: &Expr) -> Option<Generic> {
        match strip_parens(expr) {
            Expr::Unary(unary) => self.of_value(&unary.expr),
            Expr::Index(site) => {
                let whole = self.of_value(&site.expr)?;
                Some(Generic {
                    depth: whole.depth.checked_sub(1)?,
                    ..whole
                })
            }
            Expr::Binary(binary) if is_arithmetic(&binary.op) => {
                self.of_value(&binary.right)?;
                self.of_value(&binary.left)
            }
            Expr::MethodCall(call) if KEEPING_METHODS.iter().any(|name| call.method == name) => {
                self.of_value(&call.receiver)
                    .filter(|generic| generic.depth == 0)
            }
            Expr::Call(call) => match &identifiers(call.func.to_token_stream())[..] {
                [number, function] if function == "lit" => self.of_number(number),
                _ => None,
            },
            other => {
                let name = plain_name(other)?;
                let (_, generic) = self.variables.iter().find(|(known, _)| known == name)?;
                Some(generic.clone())
            }
        }
    }

    /// Mends `operand`, if it is a float literal and its `partner` is a generic number.
    fn mend(&mut self, operand: &mut Expr, partner: &Expr) {
        let Expr::Lit(ExprLit {
            lit: Lit::Float(literal),
            ..
        }) = strip_parens(operand).clone()
        else {
            return;
        };
        if let Some(Generic { number, depth: 0 }) = self.of_value(partner) {
            let message = format!(
                "`{literal}` is not of the generic type `{number}`; write `{number}::lit({literal})`"
            );
            self.errors.push(Error::new_spanned(&literal, message));
            *operand = parse_quote!(#number::lit(#literal as f64));
        }
    }
}

impl VisitMut for Mender {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Binary(binary) = expr {
            self.mend(&mut binary.left, &binary.right);
            self.mend(&mut binary.right, &binary.left);
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let mut outer = self.variables.clone();
        visit_mut::visit_block_mut(self, block);
        // The block's own variables are gone, and those that it has forgotten stay so.
        outer.retain(|(name, _)| self.variables.iter().any(|(known, _)| known == name));
        self.variables = outer;
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        let mut generic = None;
        if let Some(init) = &mut local.init {
            self.visit_local_init_mut(init);
            generic = self.of_value(&init.expr);
        }
        self.visit_pat_mut(&mut local.pat);
        self.bind(&local.pat, generic);
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.variables.retain(|(name, _)| *name != binding.ident);
        visit_mut::visit_pat_ident_mut(self, binding);
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
