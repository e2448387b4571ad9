//! Writes the code for a [`Plan`].
//!
//! The statements between two shared ones become one loop over the lanes. Each such loop starts by
//! bringing the variables back into scope. One that is [varying](super::variation) is taken from its
//! array. Any other is computed again, so that the optimiser still sees that `x[k]`, after
//! `let k = i + 1`, is one vector load.

use super::contents::{bindings, for_each_jump, mentions};
use super::plan::{Gain, Plan, Sharing, Step};
use super::variation::{Variation, Variations};
use super::{borrows, first, values};
use crate::analyse::CaptureTable;
use crate::emit::generated_name;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, ExprForLoop, ExprIf, Ident, Lifetime, Local, Pat, PatIdent, Stmt, parse_quote};

/// What becomes of the value of a block.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    /// It goes into [`values`].
    Value,
    Nothing,
}

/// An expression that runs the first of `len` indices by `plan`, and gives their number.
pub(super) fn form(
    runtime: &TokenStream,
    captures: &CaptureTable,
    indices: &[Ident],
    plan: &Plan,
    len: &TokenStream,
    ending: Ending,
) -> Option<Expr> {
    let mut emitter = Emitter {
        lockstep: quote!(#runtime::lockstep),
        indices,
        borrowers: borrows::borrowers(captures, &plan.statements),
        arrays: Vec::new(),
        witnesses: Vec::new(),
        names_made: 0,
    };
    let scope = Scope {
        variations: Variations::new(captures, indices.last()?),
        entries: Vec::new(),
        afterwards: TokenStream::new(),
    };
    let code = emitter.block(&plan.steps, scope, ending)?;

    let lockstep = &emitter.lockstep;
    let gains = plan.gains.iter().map(|gain| match gain {
        Gain::Always => quote!(true),
        Gain::IfLong(range, least) => quote!(#lockstep::is_long(#range, #least)),
    });
    let arrays = &emitter.arrays;
    let witnesses = &emitter.witnesses;
    let width = plan.width;
    let count = count();
    Some(parse_quote!({
        #(let mut #arrays = #lockstep::Lanes::<_, #width>::EMPTY;)*
        #(let #witnesses = #lockstep::Witness::UNKNOWN;)*
        if (#(#gains)||*) #(&& #arrays.is_affordable())* {
            let #count = #lockstep::count(#len, #width);
            #code
            #count
        } else {
            0
        }
    }))
}

fn lane() -> Ident {
    generated_name("lane")
}

/// The variable with the number of lanes.
fn count() -> Ident {
    generated_name("count")
}

fn statements_of(steps: &[Step]) -> TokenStream {
    let statements = steps.iter().map(|step| &step.statement);
    quote!(#(#statements)*)
}

/// What a loop over the lanes needs in order to go on from one point of the body.
#[derive(Clone)]
struct Scope<'a> {
    variations: Variations<'a>,
    /// In the order of their declarations, so that names hide each other as they did in the body.
    entries: Vec<Entry>,
    /// The code that may run once the present block has ended.
    afterwards: TokenStream,
}

#[derive(Clone)]
enum Entry {
    /// Statements that compute the variables with these `names` again.
    Repeated {
        code: TokenStream,
        names: Vec<Ident>,
        is_uniform: bool,
    },
    /// A variable that lives in `array`.
    Stored { variable: PatIdent, array: Ident },
    /// Only the lanes that are set in this array go on. The others have no later variables.
    Mask(Ident),
}

impl Entry {
    fn declares(&self, name: &Ident) -> bool {
        match self {
            Self::Repeated { names, .. } => names.contains(name),
            Self::Stored { variable, .. } => variable.ident == *name,
            Self::Mask(_) => false,
        }
    }
}

impl Scope<'_> {
    /// The same scope, in which `code` may run later too.
    fn followed_by(&self, code: impl ToTokens) -> Self {
        let mut scope = self.clone();
        code.to_tokens(&mut scope.afterwards);
        scope
    }
}

struct Emitter<'a> {
    /// The path of the runtime's module.
    lockstep: TokenStream,
    indices: &'a [Ident],
    /// The variables that cannot move into arrays.
    borrowers: Vec<Ident>,
    arrays: Vec<Ident>,
    witnesses: Vec<Ident>,
    names_made: usize,
}

impl Emitter<'_> {
    fn new_name(&mut self, kind: &str) -> Ident {
        self.names_made += 1;
        generated_name(&format!("{kind}_{}", self.names_made))
    }

    fn new_array(&mut self) -> Ident {
        let array = self.new_name("lanes");
        self.arrays.push(array.clone());
        array
    }

    /// The code for the `steps` of one block, or `None` if a variable cannot be kept.
    fn block(
        &mut self,
        steps: &[Step],
        mut scope: Scope<'_>,
        ending: Ending,
    ) -> Option<TokenStream> {
        let mut code = TokenStream::new();
        let mut rest = steps;
        loop {
            let unshared = rest.iter().take_while(|step| !step.is_shared()).count();
            let (run, later) = rest.split_at(unshared);
            let Some((shared, after)) = later.split_first() else {
                code.extend(self.run(run, later, &mut scope, ending)?);
                return Some(code);
            };
            code.extend(self.run(run, later, &mut scope, Ending::Nothing)?);
            code.extend(self.shared(shared, &scope.followed_by(statements_of(after)))?);
            rest = after;
        }
    }

    /// A loop over the lanes, for a `run` of unshared steps. The variables that the `later` steps
    /// of its block need are added to `scope`.
    fn run(
        &mut self,
        run: &[Step],
        later: &[Step],
        scope: &mut Scope<'_>,
        ending: Ending,
    ) -> Option<TokenStream> {
        if run.is_empty() && ending == Ending::Nothing {
            return Some(TokenStream::new());
        }
        let before = scope.clone();
        let later = statements_of(later);
        let mut code = TokenStream::new();
        for step in run {
            step.statement.to_tokens(&mut code);
            if let Stmt::Local(local) = &step.statement
                && !later.is_empty()
            {
                code.extend(self.declare(local, &later, scope)?);
            }
        }

        let lane = lane();
        let declared = &scope.entries[before.entries.len()..];
        for (position, entry) in declared.iter().enumerate() {
            if let Entry::Stored { variable, array } = entry {
                let name = &variable.ident;
                let is_hidden = declared[position + 1..]
                    .iter()
                    .any(|other| other.declares(name));
                if is_hidden {
                    // Nothing reads this array, so only this gives it a type.
                    code.extend(quote!(#array.put(#lane, ());));
                } else {
                    code.extend(quote!(#array.put(#lane, #name);));
                }
            }
        }
        if ending == Ending::Value {
            let values = values();
            code = quote!(#values[#lane].write({ #code }););
        }
        // A variable that is not needed again may have been moved, and so cannot be put back.
        let is_needed = |name: &Ident| {
            let is_hidden = declared.iter().any(|entry| entry.declares(name));
            mentions(&before.afterwards, name) || (mentions(&later, name) && !is_hidden)
        };
        let code = self.in_lane(&before, code, &is_needed);
        let count = count();
        Some(quote!(for #lane in 0..#count { #code }))
    }

    /// Adds the variables of `local` to `scope`, and returns the statements that must follow it.
    fn declare(
        &mut self,
        local: &Local,
        later: &TokenStream,
        scope: &mut Scope<'_>,
    ) -> Option<TokenStream> {
        let init = local.init.as_ref();
        let is_uniform =
            init.is_some_and(|init| scope.variations.of(&init.expr) == Variation::Uniform);
        if scope.variations.declare(local) {
            return Some(self.repeat(local, &local.pat, is_uniform, scope));
        }
        for variable in bindings(&local.pat) {
            if !mentions(later, &variable.ident) {
                continue;
            }
            if init.is_none() || self.borrowers.contains(&variable.ident) {
                return None;
            }
            scope.entries.push(Entry::Stored {
                variable,
                array: self.new_array(),
            });
        }
        Some(TokenStream::new())
    }

    /// Has every later loop repeat `statement`, which binds `pattern`.
    ///
    /// rustc infers the types in each copy by itself, so `let h = 0.1` could be an `f32` in one and
    /// an `f64` in another. This returns the statements that tie the copies together.
    fn repeat(
        &mut self,
        statement: impl ToTokens,
        pattern: &Pat,
        is_uniform: bool,
        scope: &mut Scope<'_>,
    ) -> TokenStream {
        let mut names = Vec::new();
        let mut ties = TokenStream::new();
        for PatIdent { ident: name, .. } in bindings(pattern) {
            let witness = self.new_name("witness");
            ties.extend(quote!(#witness.sees(&#name);));
            self.witnesses.push(witness);
            names.push(name);
        }
        scope.entries.push(Entry::Repeated {
            code: quote!(#statement #ties),
            names,
            is_uniform,
        });
        ties
    }

    /// `code` for one lane, with the variables of `scope` around it. Those that it may have changed
    /// go back into their arrays if they are needed again.
    fn in_lane(
        &self,
        scope: &Scope<'_>,
        code: TokenStream,
        is_needed: &dyn Fn(&Ident) -> bool,
    ) -> TokenStream {
        let lane = lane();
        let mut wrapped = quote!({ #code });
        for (position, entry) in scope.entries.iter().enumerate().rev() {
            let inner = &scope.entries[position + 1..];
            match entry {
                Entry::Repeated { code, .. } => wrapped = quote!(#code #wrapped),
                Entry::Stored { variable, array } => {
                    let name = &variable.ident;
                    let is_hidden = inner.iter().any(|other| other.declares(name));
                    if is_hidden || !mentions(&code, name) {
                        continue;
                    }
                    let mutability = variable.mutability;
                    wrapped = quote! {
                        // SAFETY: the lane has been through the variable's declaration, and each
                        // copy ends with its pass.
                        let #mutability #name = unsafe { #array.take(#lane) };
                        #wrapped
                    };
                    if mutability.is_some() && is_needed(name) {
                        wrapped.extend(quote!(#array.put(#lane, #name);));
                    }
                }
                // The variables from before a mask are taken and put back outside it. That needs a
                // blend, where the alternative is a masked store, which is slow to read back.
                Entry::Mask(mask) => {
                    wrapped = quote! {
                        // SAFETY: a mask has a value for every lane before it enters a scope.
                        if unsafe { #mask.take(#lane) } { #wrapped }
                    };
                }
            }
        }
        let indices = self.bind_indices(&lane.to_token_stream());
        quote!(#indices #wrapped)
    }

    fn bind_indices(&self, lane: &TokenStream) -> TokenStream {
        let lockstep = &self.lockstep;
        let indices = self.indices;
        let first = first();
        quote!(let [#(#indices),*] = #lockstep::index(#first, #lane);)
    }

    fn shared(&mut self, step: &Step, scope: &Scope<'_>) -> Option<TokenStream> {
        match (&step.sharing, &step.statement) {
            (Sharing::Loop(steps), Stmt::Expr(Expr::ForLoop(for_loop), _)) => {
                let mut inner = scope.followed_by(for_loop);
                let header = self.loop_header(for_loop, &mut inner);
                let body = self.block(steps, inner, Ending::Nothing)?;
                Some(quote!(#header { #body }))
            }
            (Sharing::Branch(steps), Stmt::Expr(Expr::If(branch), _)) => {
                self.branch(branch, steps, scope)
            }
            (Sharing::MaskedLoop, Stmt::Expr(masked_loop, _)) => {
                Some(self.masked_loop(masked_loop, scope))
            }
            _ => unreachable!("the plan pairs each kind of sharing with its kind of statement"),
        }
    }

    /// The `for … in …` that all lanes share. Its variable is added to `scope`.
    fn loop_header(&mut self, for_loop: &ExprForLoop, scope: &mut Scope<'_>) -> TokenStream {
        let mut uniforms = self.bind_indices(&quote!(0));
        for entry in &scope.entries {
            if let Entry::Repeated {
                code,
                is_uniform: true,
                ..
            } = entry
            {
                uniforms.extend(code.clone());
            }
        }
        let item = self.new_name("item");
        let pattern = &for_loop.pat;
        scope.variations.bind(pattern, Variation::Uniform);
        self.repeat(quote!(let #pattern = #item;), pattern, true, scope);
        let range = &for_loop.expr;
        quote!(for #item in { #uniforms #range })
    }

    /// Statements that set `mask` to `test` in the lanes that are in `scope`, and clear it in the
    /// others. They leave the variable `any`, which says whether a lane is set.
    fn set_mask(&self, mask: &Ident, test: impl ToTokens, scope: &Scope<'_>) -> TokenStream {
        let lane = lane();
        let count = count();
        let any = generated_name("any");
        let is_set = generated_name("is_set");
        let is_needed = |name: &Ident| mentions(&scope.afterwards, name);
        let code = self.in_lane(scope, quote!(#is_set = #test;), &is_needed);
        quote! {
            let mut #any = false;
            for #lane in 0..#count {
                let mut #is_set = false;
                { #code }
                #mask.put(#lane, #is_set);
                #any |= #is_set;
            }
        }
    }

    fn branch(
        &mut self,
        branch: &ExprIf,
        steps: &[Step],
        scope: &Scope<'_>,
    ) -> Option<TokenStream> {
        let mask = self.new_array();
        let before = scope.followed_by(&branch.then_branch);
        let set_mask = self.set_mask(&mask, &branch.cond, &before);
        let mut inner = scope.clone();
        inner.entries.push(Entry::Mask(mask));
        let body = self.block(steps, inner, Ending::Nothing)?;
        // A range in the body could fault, and must not be evaluated if no lane gets that far.
        let any = generated_name("any");
        Some(quote!(#set_mask if #any { #body }))
    }

    fn masked_loop(&mut self, masked_loop: &Expr, scope: &Scope<'_>) -> TokenStream {
        let mask = self.new_array();
        let start_mask = self.set_mask(&mask, true, scope);
        let mut inner = scope.followed_by(masked_loop);
        inner.entries.push(Entry::Mask(mask.clone()));

        // One pass evaluates to whether the lane stays in the loop.
        let (header, label, mut pass): (_, _, Expr) = match masked_loop {
            Expr::ForLoop(for_loop) => {
                let body = &for_loop.body;
                let header = self.loop_header(for_loop, &mut inner);
                (header, &for_loop.label, parse_quote!({ #body; true }))
            }
            Expr::While(while_loop) => {
                let condition = &while_loop.cond;
                let body = &while_loop.body;
                let pass = parse_quote!(if #condition { #body; true } else { false });
                (quote!(loop), &while_loop.label, pass)
            }
            Expr::Loop(endless) => {
                let body = &endless.body;
                (quote!(loop), &endless.label, parse_quote!({ #body; true }))
            }
            _ => unreachable!("the plan masks only loops"),
        };
        let pass_label = Lifetime::new("'__kokkos_pass", Span::mixed_site());
        for_each_jump(&mut pass, label.as_ref(), &mut |jump| {
            let stays = matches!(jump, Expr::Continue(_));
            *jump = parse_quote!(break #pass_label #stays);
        });

        let update_mask = self.set_mask(&mask, quote!(#pass_label: { #pass }), &inner);
        let any = generated_name("any");
        quote! {
            #start_mask
            #header {
                #update_mask
                if !#any {
                    break;
                }
            }
        }
    }
}
