//! The loop of one chain.

use super::Writer;
use crate::generate::cpu::lockstep::{bindings, declared_names, has_obstacle, mentions};
use crate::inspect::strip_parens;
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{Block, Expr, ExprClosure, ExprMethodCall, Ident, Pat, ReturnType, Stmt, parse_quote};

/// The code of one pass, while it is put together.
struct Pass {
    /// The statements since the last filter.
    statements: TokenStream,
    /// Those before each filter, with its condition.
    filters: Vec<(TokenStream, Expr)>,
    /// The variables that the closures so far have declared, which are in scope for the rest.
    declared: Vec<Ident>,
}

impl Pass {
    /// Adds the statements of a call of `function`, and gives the expression for its result. It gives
    /// `None` if that body would mean something else outside its closure.
    fn call(&mut self, function: &Expr, arguments: &[TokenStream]) -> Option<Expr> {
        let Expr::Closure(closure) = strip_parens(function) else {
            return None;
        };
        let (statements, result) = body_of(closure)?;
        let mut own = Vec::new();
        for parameter in &closure.inputs {
            own.extend(bindings(parameter).into_iter().map(|binding| binding.ident));
        }
        let would_hide = |name: &Ident| !own.contains(name) && mentions(&closure.body, name);
        if closure.inputs.len() != arguments.len() || self.declared.iter().any(would_hide) {
            return None;
        }
        for (parameter, argument) in closure.inputs.iter().zip(arguments) {
            // A loop's variable is already bound.
            if quote!(#parameter).to_string() != argument.to_string() {
                self.statements.extend(quote!(let #parameter = #argument;));
            }
        }
        self.declared.extend(own);
        self.declared.extend(declared_names(&statements));
        self.statements.extend(quote!(#(#statements)*));
        Some(result)
    }

    fn into_body(self) -> TokenStream {
        let mut body = self.statements;
        for (before, condition) in self.filters.into_iter().rev() {
            body = quote!(#before if (#condition) { #body });
        }
        body
    }
}

/// The statements of `closure` and its last expression, if it is plain enough to do without.
fn body_of(closure: &ExprClosure) -> Option<(Vec<Stmt>, Expr)> {
    let body = &closure.body;
    let mut block: Block = match &**body {
        Expr::Block(block) if block.label.is_none() => block.block.clone(),
        _ => parse_quote!({ (#body) }),
    };
    let is_plain = closure.capture.is_none() && matches!(closure.output, ReturnType::Default);
    if !is_plain || has_obstacle(&block.stmts) {
        return None;
    }
    let result = match block
        .stmts
        .pop_if(|last| matches!(last, Stmt::Expr(_, None)))
    {
        Some(Stmt::Expr(tail, _)) => tail,
        _ => parse_quote!(()),
    };
    Some((block.stmts, result))
}

/// The range at the start of `chain`, and the calls of `map` and `filter` after it.
fn parts_of(chain: &Expr) -> Option<(&Expr, Vec<&ExprMethodCall>)> {
    let call = match strip_parens(chain) {
        Expr::Range(range) if range.start.is_some() && range.end.is_some() => {
            return Some((chain, Vec::new()));
        }
        Expr::MethodCall(call) => call,
        _ => return None,
    };
    let (range, mut stages) = parts_of(&call.receiver)?;
    if (call.method == "rev" || call.method == "step_by") && stages.is_empty() {
        return Some((chain, stages));
    }
    let is_stage = call.method == "map" || call.method == "filter";
    stages.push(call);
    (is_stage && call.args.len() == 1 && call.turbofish.is_none()).then_some((range, stages))
}

/// The variable of the first closure among `calls`, if a loop can bind that itself.
fn own_variable(calls: &[&ExprMethodCall]) -> Option<Ident> {
    let first = calls.first().filter(|call| call.method != "filter")?;
    let Expr::Closure(closure) = strip_parens(first.args.last()?) else {
        return None;
    };
    match closure.inputs.last()? {
        Pat::Ident(binding) if binding.mutability.is_none() => Some(binding.ident.clone()),
        _ => None,
    }
}

impl Writer<'_> {
    /// If `expr` is a whole chain of the right form, this replaces it with the variable for its result,
    /// and returns the statements that compute that.
    pub(super) fn unfold(&mut self, expr: &mut Expr) -> Option<Vec<Stmt>> {
        let Expr::MethodCall(consumer) = &*expr else {
            return None;
        };
        let (range, stages) = parts_of(&consumer.receiver)?;
        let variable = own_variable(&[&stages[..], &[consumer]].concat());
        let variable = variable.unwrap_or_else(|| self.new_name("item"));
        let mut pass = Pass {
            statements: TokenStream::new(),
            filters: Vec::new(),
            declared: Vec::new(),
        };
        let mut item = variable.clone();
        for stage in stages {
            if stage.method == "map" {
                let result = pass.call(&stage.args[0], &[quote!(#item)])?;
                item = self.new_name("item");
                pass.statements.extend(quote!(let #item = #result;));
            } else {
                let condition = pass.call(&stage.args[0], &[quote!(&#item)])?;
                let before = std::mem::take(&mut pass.statements);
                pass.filters.push((before, condition));
            }
        }

        let total = self.new_name("total");
        let (initial, step) = self.consumption(consumer, &total, &item, &mut pass)?;
        pass.statements.extend(quote!(#total = #step;));
        let body = pass.into_body();
        let block: Block = parse_quote!({
            let mut #total = #initial;
            for #variable in #range { #body }
        });
        *expr = parse_quote!(#total);
        Some(block.stmts)
    }

    /// The first value of `total`, and its next one for an `item`.
    fn consumption(
        &self,
        consumer: &ExprMethodCall,
        total: &Ident,
        item: &Ident,
        pass: &mut Pass,
    ) -> Option<(TokenStream, TokenStream)> {
        let runtime = self.runtime;
        let method = &consumer.method;
        let arguments = Vec::from_iter(&consumer.args);
        match (method.to_string().as_str(), &arguments[..]) {
            ("sum" | "product", []) => {
                let turbofish = &consumer.turbofish;
                let empty = format_ident!("empty_{method}");
                let with = format_ident!("{method}_with");
                let step = quote_spanned!(method.span()=> #runtime::probe::#with(#total, #item));
                Some((quote!(#runtime::probe::#empty #turbofish()), step))
            }
            // The first value moves ahead of the range, which only a literal or a constant may.
            ("fold", [initial, step]) if consumer.turbofish.is_none() && self.is_fixed(initial) => {
                let next = pass.call(step, &[quote!(#total), quote!(#item)])?;
                Some((quote!(#initial), quote!(#next)))
            }
            ("for_each", [visit]) => {
                let nothing = pass.call(visit, &[quote!(#item)])?;
                Some((quote!(()), quote!(#nothing)))
            }
            _ => None,
        }
    }

    /// Whether evaluating `expr` does nothing, and gives the same value at any time.
    fn is_fixed(&self, expr: &Expr) -> bool {
        match strip_parens(expr) {
            Expr::Lit(_) | Expr::Verbatim(_) => true,
            Expr::Path(path) => {
                path.path.get_ident().is_none() || self.captures.named_by(expr).is_some()
            }
            Expr::Repeat(repeat) => self.is_fixed(&repeat.expr),
            Expr::Array(array) => array.elems.iter().all(|item| self.is_fixed(item)),
            Expr::Tuple(tuple) => tuple.elems.iter().all(|item| self.is_fixed(item)),
            _ => false,
        }
    }
}
