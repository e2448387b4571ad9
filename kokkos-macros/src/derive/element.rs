//! A struct that views can hold. A device takes rustc's layout, so that memory is copied as it is.

use super::impl_header;
use crate::emit::allow_all_lints;
use crate::emit::runtime_path;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Member, Result};

pub(crate) fn element(input: &DeriveInput) -> Result<TokenStream> {
    let fields = match &input.data {
        Data::Struct(data) if !data.fields.is_empty() => &data.fields,
        _ => {
            let message = "an `Element` is a struct with fields; store an enum as a number, or derive `Capture` if no view holds it";
            return Err(Error::new_spanned(&input.ident, message));
        }
    };
    let is_packed = |attribute: &&syn::Attribute| {
        attribute.path().is_ident("repr")
            && attribute.to_token_stream().to_string().contains("packed")
    };
    if let Some(packed) = input.attrs.iter().find(is_packed) {
        return Err(Error::new_spanned(
            packed,
            "a GPU cannot read unaligned fields; remove `packed`",
        ));
    }
    let (runtime, allow_all_lints, name) =
        (runtime_path(), allow_all_lints(), input.ident.to_string());
    let (ir, element) = (quote!(#runtime::ir), quote!(#runtime::Element));
    let members: Vec<Member> = fields.members().collect();
    let names = members
        .iter()
        .map(|member| member.to_token_stream().to_string());
    let offsets: Vec<TokenStream> = members
        .iter()
        .map(|member| quote!(::core::mem::offset_of!(Self, #member)))
        .collect();
    // Each use of a field's type has the same bound and span, so a wrong type is one error.
    let through = |function: &str| -> Vec<TokenStream> {
        let call = |field: &syn::Field| {
            let (ty, function) = (&field.ty, syn::Ident::new(function, field.ty.span()));
            let visitor = if function == "for_each_primitive" {
                quote!(_)
            } else {
                quote!(fn(_, _))
            };
            quote_spanned!(ty.span()=> (#ir::element_field::of::<#ty, #visitor>().#function))
        };
        fields.iter().map(call).collect()
    };
    let (describe, encode, decode) = (through("describe"), through("encode"), through("decode"));
    let primitives = through("for_each_primitive");
    let [describes, captures, decodes, is_element] = [
        quote!(#ir::DeviceType),
        quote!(#ir::Capture),
        quote!(#ir::Data),
        element.clone(),
    ]
    .map(|path| impl_header(input, &path, &element, &[]));
    Ok(quote!(#allow_all_lints const _: () = {
        // SAFETY: it lists every field, at rustc's offset.
        unsafe #describes {
            type Owned = Self;

            fn describe() -> #ir::Type {
                #ir::Type::element::<Self>(#name, ::std::vec![#(#ir::Field { name: #names, ty: #describe(), offset: #offsets }),*])
            }
        }

        // SAFETY: its fields are elements, each at rustc's offset.
        unsafe #captures {
            const LAYOUT: #ir::DeviceLayout = #ir::DeviceLayout::of::<Self>();

            fn encode(&self, out: &mut #ir::Encoder) {
                out.record(#ir::DeviceLayout::of::<Self>(), |out, start| { #(#encode(out, start + #offsets, &self.#members);)* });
            }
        }

        #decodes {
            fn decode(input: &mut #ir::Decoder<'_>) -> Self {
                input.record(#ir::DeviceLayout::of::<Self>(), |input, start| Self { #(#members: #decode(input, start + #offsets)),* })
            }
        }

        // SAFETY: as above.
        unsafe #is_element {
            #[inline(always)]
            fn for_each_primitive(start: usize, visit: &mut impl FnMut(usize, #ir::element_field::Primitive)) {
                #(#primitives(start + #offsets, visit);)*
            }
        }
    };))
}
