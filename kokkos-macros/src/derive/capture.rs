//! A struct or an enum that kernels can capture and build. A device lays it out in its own way.

use super::impl_header;
use crate::emit::allow_all_lints;
use crate::emit::runtime_path;
use crate::generate::operator_code;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Ident, Member, Result, Type};

/// A struct, or one variant of an enum.
struct Variant<'a> {
    path: TokenStream,
    name: String,
    members: Vec<Member>,
    types: Vec<&'a Type>,
    bindings: Vec<Ident>,
}

impl<'a> Variant<'a> {
    fn new(path: TokenStream, name: &Ident, fields: &'a Fields) -> Self {
        let bindings = (0..fields.len())
            .map(|k| format_ident!("__kokkos_field_{k}", span = Span::mixed_site()))
            .collect();
        Self {
            path,
            name: name.to_string(),
            members: fields.members().collect(),
            types: fields.iter().map(|field| &field.ty).collect(),
            bindings,
        }
    }

    /// The shape with `values` in its fields, as an expression or a pattern.
    fn with(&self, values: impl IntoIterator<Item = impl ToTokens>) -> TokenStream {
        let (path, members, values) = (&self.path, &self.members, values.into_iter());
        quote!(#path { #(#members: #values),* })
    }

    /// `item` of each field's `Capture`. They have one bound and span, so a wrong type is one error.
    fn each(&self, ir: &TokenStream, item: &str) -> Vec<TokenStream> {
        let path = |ty: &&Type| {
            let item = Ident::new(item, ty.span());
            quote_spanned!(ty.span()=> <#ty as #ir::Capture>::#item)
        };
        self.types.iter().map(path).collect()
    }
}

pub(crate) fn capture(input: &DeriveInput) -> Result<TokenStream> {
    let (shapes, is_enum): (Vec<Variant<'_>>, bool) = match &input.data {
        Data::Struct(data) => (
            vec![Variant::new(quote!(Self), &input.ident, &data.fields)],
            false,
        ),
        Data::Enum(data) if !data.variants.is_empty() => {
            let variants = data.variants.iter();
            (
                variants
                    .map(|syn::Variant { ident, fields, .. }| {
                        Variant::new(quote!(Self::#ident), ident, fields)
                    })
                    .collect(),
                true,
            )
        }
        _ => {
            return Err(Error::new_spanned(
                &input.ident,
                "`Capture` is for a struct, or an enum with variants",
            ));
        }
    };
    let (runtime, allow_all_lints) = (runtime_path(), allow_all_lints());
    let ir = &quote!(#runtime::ir);
    let is_fieldless = is_enum && shapes.iter().all(|shape| shape.types.is_empty());
    let description = description(input, ir, &shapes, is_enum, is_fieldless);
    let (capture, data) = (
        capture_impl(input, ir, &shapes, is_enum),
        data_impl(input, ir, &shapes, is_enum),
    );
    let equality = is_fieldless.then(|| {
        let (code, variants) =
            (operator_code("PartialEq"), shapes.iter().map(|shape| shape.with([(); 0].map(|()| quote!()))));
        let header = impl_header(
            input,
            &quote!(#runtime::probe::Operator<#code, Self>),
            &quote!(Sized),
            &[quote!(for<'any> Self: PartialEq)],
        );
        quote!(#header {
            fn callee() -> #ir::Callee { #ir::Callee::Equality(|| #runtime::probe::equal_pairs(&[#(#variants),*])) }
        })
    });
    Ok(quote!(#allow_all_lints const _: () = { #description #capture #data #equality };))
}

fn description(
    input: &DeriveInput,
    ir: &TokenStream,
    shapes: &[Variant<'_>],
    is_enum: bool,
    is_fieldless: bool,
) -> TokenStream {
    let fields = |shape: &Variant<'_>| {
        let (names, describe) = (
            shape
                .members
                .iter()
                .map(|member| member.to_token_stream().to_string()),
            shape.each(ir, "describe_field"),
        );
        quote!(::std::vec![#((#names, #describe())),*])
    };
    let name = input.ident.to_string();
    let ty = if is_enum {
        let variants = shapes.iter().map(|shape| {
            let (name, fields, value) = (
                &shape.name,
                fields(shape),
                shape.with([(); 0].map(|()| quote!())),
            );
            let discriminant = if is_fieldless {
                quote!(#value as i128)
            } else {
                quote!(0)
            };
            quote!((#name, #discriminant, #fields))
        });
        quote!(#ir::Type::enumeration(#name, ::std::vec![#(#variants),*]))
    } else {
        let fields = fields(&shapes[0]);
        quote!(#ir::Type::structure(#name, #fields))
    };
    let header = impl_header(input, &quote!(#ir::DeviceType), &quote!(#ir::Capture), &[]);
    // SAFETY: it lists the same fields as the `Capture` below.
    quote!(unsafe #header {
        type Owned = Self;

        fn describe() -> #ir::Type { #ty }
    })
}

/// Statements that pass over the fields of the variants before number `position`.
fn skip_earlier(
    ir: &TokenStream,
    shapes: &[Variant<'_>],
    position: usize,
    stream: &TokenStream,
) -> TokenStream {
    let layouts = shapes[..position]
        .iter()
        .flat_map(|shape| shape.each(ir, "LAYOUT"));
    quote!(#(#stream.skip(#layouts);)*)
}

fn capture_impl(
    input: &DeriveInput,
    ir: &TokenStream,
    shapes: &[Variant<'_>],
    is_enum: bool,
) -> TokenStream {
    let patterns: Vec<TokenStream> = shapes
        .iter()
        .map(|shape| shape.with(&shape.bindings))
        .collect();
    let encodes = shapes.iter().enumerate().map(|(position, shape)| {
        let (encode, bindings, tag) = (shape.each(ir, "encode"), &shape.bindings, position as u32);
        let (tag, skips) = (
            is_enum.then(|| quote!(#ir::Capture::encode(&#tag, out);)),
            skip_earlier(ir, shapes, position, &quote!(out)),
        );
        quote!(#tag #skips #(#encode(#bindings, out);)*)
    });
    let visits = shapes.iter().map(|shape| {
        let (visit_views, bindings) = (shape.each(ir, "visit_views"), &shape.bindings);
        quote!(#(#visit_views(#bindings, visit);)*)
    });
    let detached = shapes.iter().map(|shape| {
        shape.with(
            shape
                .each(ir, "detach")
                .iter()
                .zip(&shape.bindings)
                .map(|(detach, binding)| quote!(#detach(#binding))),
        )
    });
    let tag = is_enum.then(|| quote!(<u32 as #ir::Capture>::LAYOUT));
    let layouts = tag
        .into_iter()
        .chain(shapes.iter().flat_map(|shape| shape.each(ir, "LAYOUT")));
    let header = impl_header(input, &quote!(#ir::Capture), &quote!(#ir::Capture), &[]);
    quote! {
        // SAFETY: every item goes through the same fields in the same order.
        unsafe #header {
            const LAYOUT: #ir::DeviceLayout = #ir::DeviceLayout::of_fields(&[#(#layouts),*]);

            fn encode(&self, out: &mut #ir::Encoder) {
                out.record(<Self as #ir::Capture>::LAYOUT, |out, _| match self { #(#patterns => { #encodes })* });
            }

            fn visit_views<'__view>(&'__view self, visit: &mut dyn FnMut(#ir::ViewInfo<'__view>)) {
                match self { #(#patterns => { #visits })* }
            }

            unsafe fn detach(&self) -> Self {
                // SAFETY: the caller's promise covers the fields.
                unsafe { match self { #(#patterns => #detached,)* } }
            }
        }
    }
}

/// The type is plain data if its fields are. With `for<…>`, a bound that cannot hold is no error.
fn data_impl(
    input: &DeriveInput,
    ir: &TokenStream,
    shapes: &[Variant<'_>],
    is_enum: bool,
) -> TokenStream {
    let fields = shapes
        .iter()
        .flat_map(|shape| &shape.types)
        .map(|ty| quote!(for<'any> #ty: #ir::Data));
    let bounds: Vec<TokenStream> = fields.chain([quote!(for<'any> Self: #ir::Capture + #ir::DeviceType<Owned = Self> + Copy + Send + Sync + 'static)]).collect();
    let arms = shapes.iter().enumerate().map(|(position, shape)| {
        let tag = if position + 1 == shapes.len() {
            quote!(_)
        } else {
            (position as u32).into_token_stream()
        };
        let (skips, value) = (
            skip_earlier(ir, shapes, position, &quote!(input)),
            shape.with(
                shape
                    .types
                    .iter()
                    .map(|ty| quote!(<#ty as #ir::Data>::decode(input))),
            ),
        );
        quote!(#tag => { #skips #value })
    });
    let tag = if is_enum {
        quote!(<u32 as #ir::Data>::decode(input))
    } else {
        quote!(())
    };
    let header = impl_header(input, &quote!(#ir::Data), &quote!(#ir::Data), &bounds);
    quote!(#header {
        fn decode(input: &mut #ir::Decoder<'_>) -> Self {
            input.record(<Self as #ir::Capture>::LAYOUT, |input, _| match #tag { #(#arms)* })
        }
    })
}
