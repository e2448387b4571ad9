//! Writes the code for a [`Plan`]. With the example of the parent module, that is roughly:
//!
//! ```text
//! let mut items = 0..count[i];
//! while may_split && has_group(&items) {
//!     let mut count = 0;
//!     for (lane, k) in next_group(&items) {
//!         if !list.contains([i, k]) { break }
//!         let load_1 = list[[i, k]];
//!         let j = load_1;
//!         if !x.contains(j) { break }
//!         buffer_2.put(lane, x[j]);
//!         count = lane + 1;
//!     }
//!     if count < MIN_GROUP { break }
//!     skip(&mut items, count);
//!     for lane in padded(count) {
//!         let d = here - buffer_2.take(lane);
//!         buffer_3.put(lane, d);
//!         conditions.put(lane, d.norm2() < CUT);
//!     }
//!     for lane in select(&conditions, count) {
//!         let d = buffer_3.take(lane);
//!         f += force(d);
//!     }
//! }
//! for k in items { /* The user's own body. */ }
//! ```
//!
//! The optimiser drops the buffers that no later stage reads.

use super::loads::{Load, names_any};
use super::may_split_flag;
use super::plan::{Plan, names_in};
use crate::emit::{allow_all_lints, generated_name};
use crate::generate::binding::as_pointer;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, ExprForLoop, Ident, Pat, parse_quote};

pub(super) fn form(runtime: &TokenStream, for_loop: &ExprForLoop, plan: &Plan) -> Expr {
    let mut emitter = Emitter {
        runtime,
        buffers: Vec::new(),
        witnesses: Vec::new(),
        load: TokenStream::new(),
        loaded: Vec::new(),
        compute: TokenStream::new(),
        restore_head: TokenStream::new(),
    };
    let item = generated_name("item");
    let pattern = &for_loop.pat;
    emitter.keep_loaded(&item, pattern);
    emitter.load.extend(quote!(let #pattern = #item;));
    emitter.head(plan);
    let finished_lanes = emitter.filter(plan);
    let (pad, restore_inputs) = emitter.inputs_of_compute();

    let Emitter {
        buffers,
        witnesses,
        load,
        loaded,
        compute,
        restore_head,
        ..
    } = emitter;
    let restore_loads = loaded.iter().map(|loaded| &loaded.restore);
    let splitting = quote!(#runtime::splitting);
    let may_split = may_split_flag();
    let items = generated_name("items");
    let lane = lane();
    let count = count();
    let label = &for_loop.label;
    let tail = &plan.tail;
    let allow_all_lints = allow_all_lints();
    let range = &for_loop.expr;
    let mut rest = for_loop.clone();
    rest.expr = parse_quote!(#items.start..#items.end);
    parse_quote!({
        let mut #items = #range;
        #allow_all_lints
        if #runtime::lockstep::IS_COMPILED && #may_split {
            #(let mut #buffers = #splitting::Buffer::EMPTY;)*
            #(let #witnesses = #runtime::lockstep::Witness::UNKNOWN;)*
            while #splitting::has_group(&#items) #(&& #buffers.is_affordable())* {
                let mut #count = 0;
                for (#lane, #item) in #splitting::next_group(&#items) {
                    #load
                    #count = #lane + 1;
                }
                if #count < #splitting::MIN_GROUP {
                    break;
                }
                #splitting::skip(&mut #items, #count);
                #pad
                for #lane in #splitting::padded(#count) {
                    #restore_inputs
                    #compute
                }
                #label for #lane in #finished_lanes {
                    #(#restore_loads)*
                    #restore_head
                    #(#tail)*
                }
            }
        }
        #rest
    })
}

fn lane() -> Ident {
    generated_name("split_lane")
}

/// The variable with the number of passes in the group.
fn count() -> Ident {
    generated_name("split_count")
}

/// Collects the statements of each stage.
struct Emitter<'a> {
    runtime: &'a TokenStream,
    buffers: Vec<Ident>,
    witnesses: Vec<Ident>,
    /// One pass of the first stage.
    load: TokenStream,
    loaded: Vec<Loaded>,
    /// One pass of the second stage.
    compute: TokenStream,
    /// What brings the results of that back into scope.
    restore_head: TokenStream,
}

/// A result of the first stage.
struct Loaded {
    buffer: Ident,
    /// What brings it back into scope, under these `names`.
    restore: TokenStream,
    names: Vec<Ident>,
}

impl Emitter<'_> {
    fn new_buffer(&mut self) -> Ident {
        let buffer = generated_name(&format!("buffer_{}", self.buffers.len()));
        self.buffers.push(buffer.clone());
        buffer
    }

    /// A new buffer for the variable `name`, and the statements that put it there and take it out.
    fn buffer_for(&mut self, name: &Ident) -> (Ident, TokenStream, TokenStream) {
        let buffer = self.new_buffer();
        let runtime = self.runtime;
        let lane = lane();
        // SAFETY: the lane is in a padded group. The buffer is affordable, so its type needs no drop,
        // and a head has nothing mutable.
        let put =
            quote!(unsafe { #buffer.put_unchecked(#lane, #runtime::splitting::copy(&#name)) };);
        // SAFETY: an earlier stage has set the lane.
        let take = quote!(let #name = unsafe { #buffer.take(#lane) };);
        (buffer, put, take)
    }

    /// Carries the variable `name` from the first stage to the others, where it is bound to `pattern`.
    fn keep_loaded(&mut self, name: &Ident, pattern: &Pat) {
        let (buffer, put, take) = self.buffer_for(name);
        self.load.extend(put);
        self.loaded.push(Loaded {
            buffer,
            restore: quote!(#take let #pattern = #name;),
            names: names_in(pattern),
        });
    }

    /// The statements that pad the buffers which the second stage reads, and those that read them.
    fn inputs_of_compute(&self) -> (TokenStream, TokenStream) {
        let runtime = self.runtime;
        let count = count();
        let mut pad = TokenStream::new();
        let mut restore = TokenStream::new();
        for loaded in &self.loaded {
            if names_any(&self.compute, &loaded.names) {
                let buffer = &loaded.buffer;
                // SAFETY: the first stage has set so many lanes.
                pad.extend(quote!(unsafe { #runtime::splitting::pad(&mut #buffer, #count) };));
                loaded.restore.to_tokens(&mut restore);
            }
        }
        (pad, restore)
    }

    fn test_and_load(&mut self, load: &Load) {
        let runtime = self.runtime;
        let Load {
            capture,
            index,
            fields,
            ..
        } = load;
        let pointer = as_pointer(capture);
        let at = generated_name("index");
        let mut is_safe = quote!(#runtime::splitting::Contains::contains(&#pointer, &#at));
        if load.is_conditional {
            // The proof of an array's subscript may rest on the condition.
            is_safe.extend(quote!(&& #runtime::counting::Bounded::is_view(&#pointer)));
        }
        self.load.extend(quote! {
            let #at = #index;
            if !(#is_safe) {
                break;
            }
        });
        let Some(name) = &load.name else {
            // Only its use as a subscript may give the index its type.
            return self.load.extend(quote!(let _ = &#capture[#at];));
        };
        self.load.extend(quote! {
            let #name = &#capture[#at] #(.#fields)*;
            // SAFETY: a kernel captures nothing that needs a drop, and no mutable reference.
            let #name = unsafe { #runtime::splitting::Load::load(#name) };
        });
        self.keep_loaded(name, &parse_quote!(#name));
    }

    fn head(&mut self, plan: &Plan) {
        for (definition, uses) in plan.head.iter().zip(Uses::of_head(plan)) {
            let statement = &definition.statement;
            for load in &definition.loads {
                self.test_and_load(load);
            }
            statement.to_tokens(&mut self.compute);
            if uses.is_in_subscript {
                statement.to_tokens(&mut self.load);
            }
            if uses.may_borrow {
                // A reference would point into an earlier stage, so the tail computes it again.
                if uses.is_in_tail {
                    statement.to_tokens(&mut self.restore_head);
                }
                continue;
            }
            for name in &definition.names {
                if uses.is_in_subscript {
                    self.tie_types(name);
                }
                if uses.is_in_tail {
                    let (_, put, take) = self.buffer_for(name);
                    self.compute.extend(put);
                    self.restore_head.extend(take);
                }
            }
        }
    }

    /// Has rustc infer one type for the variable `name` in the first two stages.
    fn tie_types(&mut self, name: &Ident) {
        let witness = generated_name(&format!("split_witness_{}", self.witnesses.len()));
        self.load.extend(quote!(#witness.sees(&#name);));
        self.compute.extend(quote!(#witness.sees(&#name);));
        self.witnesses.push(witness);
    }

    /// Adds the filter, if there is one. It returns an expression for the lanes whose tails run.
    fn filter(&mut self, plan: &Plan) -> TokenStream {
        let count = count();
        let Some(filter) = &plan.filter else {
            return quote!(0..#count);
        };
        for load in &filter.loads {
            self.test_and_load(load);
        }
        let conditions = self.new_buffer();
        let chosen = self.new_buffer();
        let runtime = self.runtime;
        let lane = lane();
        let condition = &filter.condition;
        let holds = generated_name("holds");
        self.compute.extend(quote! {
            let #holds: bool = #condition;
            // SAFETY: the lane is in a padded group.
            unsafe { #conditions.put_unchecked(#lane, #holds) };
        });
        // SAFETY: the second stage has set the condition of each pass.
        quote!(unsafe { #runtime::splitting::select(&#conditions, #count, &mut #chosen) })
    }
}

/// What the other stages need of one definition.
struct Uses {
    is_in_subscript: bool,
    is_in_tail: bool,
    may_borrow: bool,
}

impl Uses {
    /// Those of each definition. A name that is hidden before its use counts too, which does no harm.
    fn of_head(plan: &Plan) -> Vec<Self> {
        let mut in_subscripts = TokenStream::new();
        for load in plan.filter.iter().flat_map(|filter| &filter.loads) {
            load.index.to_tokens(&mut in_subscripts);
        }
        let tail = &plan.tail;
        let mut in_tail = quote!(#(#tail)*);

        let mut all = Vec::new();
        for definition in plan.head.iter().rev() {
            let names = &definition.names;
            let uses = Self {
                is_in_subscript: names_any(&in_subscripts, names),
                is_in_tail: names_any(&in_tail, names),
                may_borrow: definition.may_borrow(&plan.borrowers),
            };
            // A stage that repeats a definition needs all that it names.
            if uses.is_in_subscript {
                definition.statement.to_tokens(&mut in_subscripts);
            }
            if uses.is_in_tail && uses.may_borrow {
                definition.statement.to_tokens(&mut in_tail);
            }
            for load in &definition.loads {
                load.index.to_tokens(&mut in_subscripts);
            }
            all.push(uses);
        }
        all.reverse();
        all
    }
}
