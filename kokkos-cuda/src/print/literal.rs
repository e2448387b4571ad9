//! Literals and tables, exact to the bit.

use kokkos_ir::{Number, Type};

/// The `bool` or the number that has these bits. It has exactly the type `ty`, and needs no
/// parentheses as an operand.
pub(super) fn literal(bits: u64, ty: &Type) -> String {
    match *ty {
        Type::Number(Number::Float(bytes)) => float(bits, bytes),
        Type::Number(number) => integer(bits, number),
        _ => (bits != 0).to_string(),
    }
}

fn integer(bits: u64, number: Number) -> String {
    let value = number.wrap(bits.into());
    match number {
        Number::Unsigned(8) => format!("{value}ull"),
        Number::Unsigned(4) => format!("{value}u"),
        Number::Signed(4) if value >= 0 => value.to_string(),
        // C++ would read this one as the negation of a number that is too large.
        _ if value == i64::MIN.into() => "i64(1ull << 63)".into(),
        _ => format!("{number}({value})"),
    }
}

fn float(bits: u64, bytes: usize) -> String {
    let value = if bytes == 4 {
        f32::from_bits(bits as u32).into()
    } else {
        f64::from_bits(bits)
    };
    if !value.is_finite() {
        return format!(
            "rust::real::from_bits({})",
            integer(bits, Number::Unsigned(bytes))
        );
    }
    // These are the shortest digits that identify the double. C++ reads them as a double, and
    // narrows that exactly.
    let digits = format!("{value:?}");
    if bytes == 4 {
        format!("f32({digits})")
    } else if value.is_sign_negative() {
        format!("({digits})")
    } else {
        digits
    }
}

/// The definition of a table of the C++ type `ty`. Only bytes can spell every NaN at compile time.
pub(super) fn table(name: &str, ty: &str, bytes: &[u8]) -> String {
    let bytes: Vec<String> = bytes.iter().map(u8::to_string).collect();
    format!(
        "alignas({ty}) static __device__ const u8 {name}[] = {{{}}};",
        bytes.join(", ")
    )
}

/// The table `name` as a place of the C++ type `ty`.
pub(super) fn table_place(name: &str, ty: &str) -> String {
    format!("(*(const {ty}*){name})")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_have_their_rust_type_and_value() {
        assert_eq!(integer(255, Number::Signed(1)), "i8(-1)");
        assert_eq!(integer(1 << 63, Number::Signed(8)), "i64(1ull << 63)");
        assert_eq!(
            integer(u64::MAX, Number::Unsigned(8)),
            "18446744073709551615ull"
        );
        assert_eq!(
            float(0.1f32.to_bits().into(), 4),
            "f32(0.10000000149011612)"
        );
        assert_eq!(float((-0.0f64).to_bits(), 8), "(-0.0)");
    }
}
