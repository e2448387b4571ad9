//! `#[derive(Element)]`, for a struct that views can hold.
//!
//! A device takes rustc's layout of the struct, so that a view's memory can be copied as it is.
//! Every impl therefore goes through the fields at the offsets that rustc chose. For
//! `struct Cell { mass: f64 }`, with `AT` for `offset_of!(Self, mass)`, they are:
//!
//! ```text
//! unsafe impl DeviceType for Cell {
//!     fn describe() -> Type {
//!         let mass = Field { name: "mass", ty: describe::<f64>(), offset: AT };
//!         Type::element::<Self>("Cell", vec![mass])
//!     }
//! }
//! unsafe impl Capture for Cell { /* Encodes `self.mass` at `AT`. */ }
//! impl Data for Cell { /* Decodes `mass` from `AT`. */ }
//! unsafe impl Element for Cell { /* Visits the numbers in `mass`, from `AT` on. */ }
//! ```

use super::{impl_header, sum};
use crate::emit::{allow_all_lints, runtime_path};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Data, DeriveInput, Error, Fields, Ident, Result};

pub(crate) fn element(input: &DeriveInput) -> Result<TokenStream> {
    let fields = match &input.data {
        Data::Struct(data) if !data.fields.is_empty() => &data.fields,
        _ => {
            let message = "an `Element` is a struct with fields; store an enum as a number, \
                           or derive `Capture` if no view holds it";
            return Err(Error::new_spanned(&input.ident, message));
        }
    };
    if let Some(packed) = input.attrs.iter().find(|attribute| is_packed(attribute)) {
        let message = "a GPU cannot read unaligned fields; remove `packed`";
        return Err(Error::new_spanned(packed, message));
    }

    let runtime = runtime_path();
    let derive = ElementDerive {
        input,
        fields,
        ir: quote!(#runtime::ir),
        element_trait: quote!(#runtime::Element),
    };
    let device_type_impl = derive.device_type_impl();
    let capture_impl = derive.capture_impl();
    let data_impl = derive.data_impl();
    let element_impl = derive.element_impl();
    let sum_impls = sum::is_asked_for(input)?.then(|| sum::impls(input, fields));
    let allow_all_lints = allow_all_lints();
    Ok(quote! {
        #allow_all_lints
        const _: () = {
            #device_type_impl
            #capture_impl
            #data_impl
            #element_impl
            #sum_impls
        };
    })
}

fn is_packed(attribute: &Attribute) -> bool {
    attribute.path().is_ident("repr") && attribute.to_token_stream().to_string().contains("packed")
}

/// What the four impls are written from.
struct ElementDerive<'a> {
    input: &'a DeriveInput,
    fields: &'a Fields,
    /// The path of the runtime's module that describes types.
    ir: TokenStream,
    element_trait: TokenStream,
}

impl ElementDerive<'_> {
    fn header(&self, trait_path: &TokenStream) -> TokenStream {
        impl_header(self.input, trait_path, &self.element_trait, &[])
    }

    /// An expression for the offset of each field.
    fn offsets(&self) -> Vec<TokenStream> {
        self.fields
            .members()
            .map(|member| quote!(::core::mem::offset_of!(Self, #member)))
            .collect()
    }

    /// An expression for the function called `name` of each field's type.
    ///
    /// They all go through `element_field::of`, with the span of that type. If a field is not an
    /// `Element`, every impl then has the very same error, which rustc prints only once.
    fn field_functions(&self, name: &str) -> Vec<TokenStream> {
        let ir = &self.ir;
        // Only `for_each_primitive` takes a visitor, from which rustc could infer this type.
        let visitor = if name == "for_each_primitive" {
            quote!(_)
        } else {
            quote!(fn(_, _))
        };
        let mut functions = Vec::new();
        for field in self.fields {
            let ty = &field.ty;
            let function = Ident::new(name, ty.span());
            functions.push(quote_spanned! {ty.span()=>
                (#ir::element_field::of::<#ty, #visitor>().#function)
            });
        }
        functions
    }

    fn device_type_impl(&self) -> TokenStream {
        let ir = &self.ir;
        let header = self.header(&quote!(#ir::DeviceType));
        let type_name = self.input.ident.to_string();
        let members = self.fields.members();
        let names = members.map(|member| member.to_token_stream().to_string());
        let describe = self.field_functions("describe");
        let offsets = self.offsets();
        quote! {
            // SAFETY: the description lists every field, at rustc's offset.
            unsafe #header {
                type Owned = Self;

                fn describe() -> #ir::Type {
                    #ir::Type::element::<Self>(
                        #type_name,
                        ::std::vec![
                            #(#ir::Field { name: #names, ty: #describe(), offset: #offsets }),*
                        ]
                    )
                }
            }
        }
    }

    fn capture_impl(&self) -> TokenStream {
        let ir = &self.ir;
        let header = self.header(&quote!(#ir::Capture));
        let members = self.fields.members();
        let encode = self.field_functions("encode");
        let offsets = self.offsets();
        quote! {
            // SAFETY: the fields are elements, and each is encoded at rustc's offset.
            unsafe #header {
                const LAYOUT: #ir::DeviceLayout = #ir::DeviceLayout::of::<Self>();

                fn encode(&self, out: &mut #ir::Encoder) {
                    out.record(#ir::DeviceLayout::of::<Self>(), |out, start| {
                        #(#encode(out, start + #offsets, &self.#members);)*
                    });
                }
            }
        }
    }

    fn data_impl(&self) -> TokenStream {
        let ir = &self.ir;
        let header = self.header(&quote!(#ir::Data));
        let members = self.fields.members();
        let decode = self.field_functions("decode");
        let offsets = self.offsets();
        quote! {
            #header {
                fn decode(input: &mut #ir::Decoder<'_>) -> Self {
                    input.record(#ir::DeviceLayout::of::<Self>(), |input, start| Self {
                        #(#members: #decode(input, start + #offsets)),*
                    })
                }
            }
        }
    }

    fn element_impl(&self) -> TokenStream {
        let ir = &self.ir;
        let header = self.header(&self.element_trait);
        let has_arithmetic = self.field_functions("has_arithmetic");
        let for_each_primitive = self.field_functions("for_each_primitive");
        let offsets = self.offsets();
        quote! {
            // SAFETY: the fields are elements, and each is visited at rustc's offset.
            unsafe #header {
                const HAS_ARITHMETIC: bool = #(#has_arithmetic)&&*;

                #[inline(always)]
                fn for_each_primitive(
                    start: usize,
                    visit: &mut impl FnMut(usize, #ir::element_field::Primitive)
                ) {
                    #(#for_each_primitive(start + #offsets, visit);)*
                }
            }
        }
    }
}
