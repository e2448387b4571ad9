//! Literals and constants, exact to the bit.

use super::function::{Flow, Value, unsupported};
use super::module::{Module, number_name};
use kokkos_ir::{Constant, Number, Type};

pub(super) fn integer(value: i128, number: Number) -> String {
    // rustc wraps a literal that is out of range, if told to allow it.
    let unused_bits = 128 - 8 * number.bytes() as u32;
    match number {
        Number::Signed(_) => match (value << unused_bits >> unused_bits, number.bytes()) {
            (value @ 0.., 4) => value.to_string(),
            (value, _) if value == i64::MIN.into() => "i64(1ull << 63)".into(),
            (value, _) => format!("{}({value})", number_name(number)),
        },
        _ => match (
            value.cast_unsigned() << unused_bits >> unused_bits,
            number.bytes(),
        ) {
            (value, 8) => format!("{value}ull"),
            (value, 4) => format!("{value}u"),
            (value, _) => format!("{}({value})", number_name(number)),
        },
    }
}

/// Rounds `digits` once, to a float of `bytes` bytes.
pub(super) fn parsed_float(digits: &str, bytes: usize) -> Flow<Value> {
    let bits = if bytes == 4 {
        digits.parse().map(|value: f32| value.to_bits().into())
    } else {
        digits.parse().map(f64::to_bits)
    };
    let Ok(bits) = bits else {
        return unsupported(format!("the literal `{digits}`"));
    };
    Ok(Value::new(
        float(bits, bytes),
        Type::Number(Number::Float(bytes)),
    ))
}

/// The float of `bytes` bytes that has these `bits`.
fn float(bits: u64, bytes: usize) -> String {
    let value = if bytes == 4 {
        f32::from_bits(bits as u32).into()
    } else {
        f64::from_bits(bits)
    };
    // The shortest digits that identify the double. C++ reads them as a double, and narrows it exactly.
    match bytes {
        _ if !value.is_finite() => {
            format!(
                "rust::real::from_bits({})",
                integer(bits.into(), Number::Unsigned(bytes))
            )
        }
        4 => format!("f32({value:?})"),
        _ if value.is_sign_negative() => format!("({value:?})"),
        _ => format!("{value:?}"),
    }
}

impl Module {
    /// A literal, or a table of bytes seen as its type. Only bytes can spell every NaN at compile time.
    pub(super) fn constant(&mut self, name: &str, constant: &Constant) -> Value {
        let bits = || {
            constant
                .bytes
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
        };
        let code = match constant.ty {
            Type::Bool => (bits() != 0).to_string(),
            Type::Number(Number::Float(bytes)) => float(bits(), bytes),
            Type::Number(number) => integer(bits().into(), number),
            _ => {
                let (ty, name) = (self.type_name(&constant.ty), self.fresh(name));
                let bytes: Vec<String> = constant.bytes.iter().map(u8::to_string).collect();
                self.define(&format!(
                    "alignas({ty}) static __device__ const u8 {name}[] = {{{}}};",
                    bytes.join(", ")
                ));
                format!("(*(const {ty}*){name})")
            }
        };
        Value::new(code, constant.ty.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_have_their_rust_type_and_value() {
        assert_eq!(integer(255, Number::Signed(1)), "i8(-1)");
        assert_eq!(
            integer(i64::MIN.into(), Number::Signed(8)),
            "i64(1ull << 63)"
        );
        assert_eq!(
            integer(u64::MAX.into(), Number::Unsigned(8)),
            "18446744073709551615ull"
        );
        assert_eq!(
            float(0.1f32.to_bits().into(), 4),
            "f32(0.10000000149011612)"
        );
        assert_eq!(float((-0.0f64).to_bits(), 8), "(-0.0)");
    }
}
