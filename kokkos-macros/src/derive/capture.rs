//! `#[derive(Capture)]`, for a struct or an enum that kernels can capture and build.
//!
//! A device lays such a value out in its own way, so it is encoded field by field. An enum is a
//! `u32` tag, followed by the fields of *all* its variants, of which only one variant's are set.
//! For `enum Wall { Fixed(f64), Leaky(f32) }`, the encoding is:
//!
//! ```text
//! match self {
//!     Self::Fixed { 0: field_0 } => {
//!         encode(&0u32, out);
//!         f64::encode(field_0, out);
//!     }
//!     Self::Leaky { 0: field_0 } => {
//!         encode(&1u32, out);
//!         out.skip(f64::LAYOUT);
//!         f32::encode(field_0, out);
//!     }
//! }
//! ```
//!
//! The derive implements `DeviceType`, `Capture`, and `Data` if all the fields have that. An enum
//! with no fields also gets `==` in kernels.

use super::impl_header;
use crate::emit::{allow_all_lints, generated_name, runtime_path};
use crate::generate::operator_code;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Ident, Member, Result, Type};

pub(crate) fn capture(input: &DeriveInput) -> Result<TokenStream> {
    let runtime = runtime_path();
    let derive = CaptureDerive {
        input,
        variants: variants_of(input)?,
        is_enum: matches!(input.data, Data::Enum(_)),
        ir: quote!(#runtime::ir),
    };
    let mut impls = vec![
        derive.device_type_impl(),
        derive.capture_impl(),
        derive.data_impl(),
    ];
    if derive.is_fieldless_enum() {
        impls.push(derive.equality_impl(&runtime));
    }
    let allow_all_lints = allow_all_lints();
    Ok(quote! {
        #allow_all_lints
        const _: () = { #(#impls)* };
    })
}

fn variants_of(input: &DeriveInput) -> Result<Vec<Variant<'_>>> {
    match &input.data {
        Data::Struct(data) => Ok(vec![Variant::new(quote!(Self), &input.ident, &data.fields)]),
        Data::Enum(data) if !data.variants.is_empty() => {
            let mut variants = Vec::new();
            for variant in &data.variants {
                let name = &variant.ident;
                variants.push(Variant::new(quote!(Self::#name), name, &variant.fields));
            }
            Ok(variants)
        }
        _ => {
            let message = "`Capture` is for a struct, or an enum with variants";
            Err(Error::new_spanned(&input.ident, message))
        }
    }
}

/// One variant of an enum. A struct counts as its own only variant.
struct Variant<'a> {
    /// `Self` for a struct, and otherwise `Self::Name`.
    path: TokenStream,
    name: String,
    /// The name or the number of each field.
    members: Vec<Member>,
    types: Vec<&'a Type>,
    /// The variable that a pattern binds each field to.
    bindings: Vec<Ident>,
}

impl<'a> Variant<'a> {
    fn new(path: TokenStream, name: &Ident, fields: &'a Fields) -> Self {
        let bindings = (0..fields.len())
            .map(|position| generated_name(&format!("field_{position}")))
            .collect();
        Self {
            path,
            name: name.to_string(),
            members: fields.members().collect(),
            types: fields.iter().map(|field| &field.ty).collect(),
            bindings,
        }
    }

    /// The variant with `values` in its fields, as an expression or a pattern. The form with braces
    /// works for every kind of variant, as in `Self::Fixed { 0: value }`.
    fn with_fields(&self, values: &[impl ToTokens]) -> TokenStream {
        let path = &self.path;
        let members = &self.members;
        quote!(#path { #(#members: #values),* })
    }

    /// The value of a variant that has no fields.
    fn unit_value(&self) -> TokenStream {
        let path = &self.path;
        quote!(#path {})
    }

    /// The path `<Type as Capture>::name` for the type of each field.
    ///
    /// Each has the span of that type. If a field is not a `Capture`, every use of it then has the
    /// very same error, which rustc prints only once.
    fn field_items(&self, ir: &TokenStream, name: &str) -> Vec<TokenStream> {
        let mut paths = Vec::new();
        for ty in &self.types {
            let item = Ident::new(name, ty.span());
            paths.push(quote_spanned!(ty.span()=> <#ty as #ir::Capture>::#item));
        }
        paths
    }

    /// An expression for a `Vec` with the name and the type of each field.
    fn describe_fields(&self, ir: &TokenStream) -> TokenStream {
        let members = self.members.iter();
        let names = members.map(|member| member.to_token_stream().to_string());
        let describe = self.field_items(ir, "describe_field");
        quote!(::std::vec![#((#names, #describe())),*])
    }
}

/// What the impls are written from.
struct CaptureDerive<'a> {
    input: &'a DeriveInput,
    variants: Vec<Variant<'a>>,
    is_enum: bool,
    /// The path of the runtime's module that describes types.
    ir: TokenStream,
}

impl CaptureDerive<'_> {
    fn is_fieldless_enum(&self) -> bool {
        self.is_enum && self.variants.iter().all(|variant| variant.types.is_empty())
    }

    fn device_type_impl(&self) -> TokenStream {
        let ir = &self.ir;
        let header = impl_header(
            self.input,
            &quote!(#ir::DeviceType),
            &quote!(#ir::Capture),
            &[],
        );
        let description = self.description();
        quote! {
            // SAFETY: the description lists the same fields as the impl of `Capture` encodes.
            unsafe #header {
                type Owned = Self;

                fn describe() -> #ir::Type {
                    #description
                }
            }
        }
    }

    /// An expression for the `Type` that describes the struct or the enum.
    fn description(&self) -> TokenStream {
        let ir = &self.ir;
        let type_name = self.input.ident.to_string();
        if !self.is_enum {
            let fields = self.variants[0].describe_fields(ir);
            return quote!(#ir::Type::structure(#type_name, #fields));
        }
        let mut variants = Vec::new();
        for variant in &self.variants {
            let name = &variant.name;
            let fields = variant.describe_fields(ir);
            // A device needs the discriminants only for `as`, which an enum with fields lacks.
            let discriminant = if self.is_fieldless_enum() {
                let value = variant.unit_value();
                quote!(#value as i128)
            } else {
                quote!(0)
            };
            variants.push(quote!((#name, #discriminant, #fields)));
        }
        quote!(#ir::Type::enumeration(#type_name, ::std::vec![#(#variants),*]))
    }

    fn capture_impl(&self) -> TokenStream {
        let ir = &self.ir;
        let mut layouts = Vec::new();
        if self.is_enum {
            layouts.push(quote!(<u32 as #ir::Capture>::LAYOUT));
        }
        let mut encode_arms = Vec::new();
        let mut visit_arms = Vec::new();
        let mut detach_arms = Vec::new();
        for (position, variant) in self.variants.iter().enumerate() {
            layouts.extend(variant.field_items(ir, "LAYOUT"));
            encode_arms.push(self.encode_arm(position));
            visit_arms.push(self.visit_arm(variant));
            detach_arms.push(self.detach_arm(variant));
        }

        let capture_trait = quote!(#ir::Capture);
        let header = impl_header(self.input, &capture_trait, &capture_trait, &[]);
        quote! {
            // SAFETY: every item goes through the same fields in the same order.
            unsafe #header {
                const LAYOUT: #ir::DeviceLayout = #ir::DeviceLayout::of_fields(&[#(#layouts),*]);

                fn encode(&self, out: &mut #ir::Encoder) {
                    out.record(<Self as #ir::Capture>::LAYOUT, |out, _| match self {
                        #(#encode_arms)*
                    });
                }

                fn visit_views<'__view>(
                    &'__view self,
                    visit: &mut dyn FnMut(#ir::ViewInfo<'__view>)
                ) {
                    match self { #(#visit_arms)* }
                }

                unsafe fn detach(&self) -> Self {
                    // SAFETY: the caller's promise covers the fields.
                    unsafe { match self { #(#detach_arms)* } }
                }
            }
        }
    }

    fn encode_arm(&self, position: usize) -> TokenStream {
        let ir = &self.ir;
        let variant = &self.variants[position];
        let bindings = &variant.bindings;
        let pattern = variant.with_fields(bindings);
        let mut encode_tag = TokenStream::new();
        if self.is_enum {
            let tag = position as u32;
            encode_tag = quote!(#ir::Capture::encode(&#tag, out););
        }
        let skip_earlier = self.skip_variants_before(position, &quote!(out));
        let encode = variant.field_items(ir, "encode");
        quote! {
            #pattern => {
                #encode_tag
                #skip_earlier
                #(#encode(#bindings, out);)*
            }
        }
    }

    fn visit_arm(&self, variant: &Variant<'_>) -> TokenStream {
        let bindings = &variant.bindings;
        let pattern = variant.with_fields(bindings);
        let visit_views = variant.field_items(&self.ir, "visit_views");
        quote! {
            #pattern => {
                #(#visit_views(#bindings, visit);)*
            }
        }
    }

    fn detach_arm(&self, variant: &Variant<'_>) -> TokenStream {
        let pattern = variant.with_fields(&variant.bindings);
        let functions = variant.field_items(&self.ir, "detach");
        let mut fields = Vec::new();
        for (detach, binding) in functions.iter().zip(&variant.bindings) {
            fields.push(quote!(#detach(#binding)));
        }
        let detached = variant.with_fields(&fields);
        quote!(#pattern => #detached,)
    }

    /// Statements that move `stream`, an encoder or a decoder, past the fields of the variants
    /// before number `position`.
    fn skip_variants_before(&self, position: usize, stream: &TokenStream) -> TokenStream {
        let layouts = self.variants[..position]
            .iter()
            .flat_map(|variant| variant.field_items(&self.ir, "LAYOUT"));
        quote!(#(#stream.skip(#layouts);)*)
    }

    /// The type is plain data if all its fields are.
    fn data_impl(&self) -> TokenStream {
        let ir = &self.ir;
        // rustc refuses a bound that can never hold, such as `View<f64>: Data`. With `for<…>` it
        // accepts the bound, and the impl merely does not apply.
        let mut bounds = Vec::new();
        for ty in self.variants.iter().flat_map(|variant| &variant.types) {
            bounds.push(quote!(for<'any> #ty: #ir::Data));
        }
        bounds.push(quote! {
            for<'any> Self:
                #ir::Capture + #ir::DeviceType<Owned = Self> + Copy + Send + Sync + 'static
        });
        let data_trait = quote!(#ir::Data);
        let header = impl_header(self.input, &data_trait, &data_trait, &bounds);

        let tag = if self.is_enum {
            quote!(<u32 as #ir::Data>::decode(input))
        } else {
            quote!(())
        };
        let arms = (0..self.variants.len()).map(|position| self.decode_arm(position));
        quote! {
            #header {
                fn decode(input: &mut #ir::Decoder<'_>) -> Self {
                    input.record(<Self as #ir::Capture>::LAYOUT, |input, _| match #tag {
                        #(#arms)*
                    })
                }
            }
        }
    }

    fn decode_arm(&self, position: usize) -> TokenStream {
        let ir = &self.ir;
        let variant = &self.variants[position];
        // The last arm takes any tag, which makes the `match` exhaustive.
        let tag = if position + 1 == self.variants.len() {
            quote!(_)
        } else {
            (position as u32).into_token_stream()
        };
        let skip_earlier = self.skip_variants_before(position, &quote!(input));
        let mut fields = Vec::new();
        for ty in &variant.types {
            fields.push(quote!(<#ty as #ir::Data>::decode(input)));
        }
        let value = variant.with_fields(&fields);
        quote! {
            #tag => {
                #skip_earlier
                #value
            }
        }
    }

    /// Lets kernels use `==` on an enum with no fields, if it has `PartialEq`. The host compares
    /// each pair of variants, so a device agrees with it even if that impl is not derived.
    fn equality_impl(&self, runtime: &TokenStream) -> TokenStream {
        let ir = &self.ir;
        let code = operator_code("PartialEq");
        let header = impl_header(
            self.input,
            &quote!(#runtime::probe::Operator<#code, Self>),
            &quote!(Sized),
            &[quote!(for<'any> Self: PartialEq)],
        );
        let values = self.variants.iter().map(Variant::unit_value);
        quote! {
            #header {
                fn callee() -> #ir::Callee {
                    #ir::Callee::Equality(|| #runtime::probe::equal_pairs(&[#(#values),*]))
                }
            }
        }
    }
}
