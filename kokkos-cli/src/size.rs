//! Sizes as people type and read them.

const UNITS: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];

const ADVICE: &str = "give a whole, positive number of bytes, such as 4096, 4k, 16MiB or 1.5g";

/// The number of bytes that `text` stands for.
///
/// `k`, `kb`, `Ki` and `KiB` all mean 1024, as they do to other file benchmarks. A fraction of a
/// unit, such as `1.1G`, is rounded to the nearest byte.
pub(crate) fn parse(text: &str) -> Result<usize, String> {
    // The parser needs a digit before the point of `.5k`, and knows no blank but the space.
    let text = format!("0{}", text.trim().replace(char::is_whitespace, " "));
    let parser = parse_size::Config::new().with_binary();
    let bytes = parser.parse_size(&text).map_err(|_| ADVICE)?;
    if bytes == 0 || is_fraction_of_bytes(&text) {
        return Err(ADVICE.into());
    }
    usize::try_from(bytes).map_err(|_| ADVICE.into())
}

/// Whether `text` is like `1.5` or `1.5B`. Rounding that would hide a forgotten unit.
fn is_fraction_of_bytes(text: &str) -> bool {
    let number = text.trim_end_matches(['b', 'B', ' ']).parse::<f64>();
    number.is_ok_and(|number| number.fract() != 0.0)
}

/// `bytes` in the largest unit that it fills, with up to two decimals: `1.5 KiB` for 1536.
pub(crate) fn show(bytes: usize) -> String {
    // Each unit takes ten more bits than the one before.
    let power = (bytes.max(1).ilog2() as usize / 10).min(UNITS.len() - 1);
    let unit_bytes = 1u64 << (10 * power);
    let number = format!("{:.2}", bytes as f64 / unit_bytes as f64);
    let number = number.trim_end_matches('0').trim_end_matches('.');
    format!("{number} {}", UNITS[power])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_the_first_release_keeps_its_value() {
        let units = [
            ("", 0),
            ("b", 0),
            ("k kb kib", 10),
            ("m mb mib", 20),
            ("g gb gib", 30),
            ("t tb tib", 40),
        ];
        // Each number comes with its value in 1024ths.
        let numbers = [
            ("7", 7 << 10),
            ("007", 7 << 10),
            ("7.", 7 << 10),
            ("7.0000000000000000000000", 7 << 10),
            ("16777215", 16_777_215 << 10),
            ("1.5", 1536),
            (".5", 512),
            ("0.0009765625", 1),
            ("16777215.9990234375", (1 << 34) - 1),
        ];
        for (names, shift) in units {
            for (number, in_1024ths) in numbers {
                let scaled: u128 = in_1024ths << shift;
                if !scaled.is_multiple_of(1024) {
                    continue;
                }
                for unit in names.split(' ') {
                    assert_any_blanks_and_case_give(number, unit, (scaled / 1024) as usize);
                }
            }
        }
        assert_eq!(parse("16MiB"), Ok(16 << 20));
        assert_eq!(parse(&usize::MAX.to_string()), Ok(usize::MAX));
    }

    fn assert_any_blanks_and_case_give(number: &str, unit: &str, bytes: usize) {
        for blank in ["", " ", "  ", "\t", "\n", "\u{a0}"] {
            let text = format!("{blank}{number}{blank}{unit}{blank}");
            assert_eq!(parse(&text), Ok(bytes), "{text:?}");
            assert_eq!(parse(&text.to_uppercase()), Ok(bytes), "{text:?}");
        }
    }

    #[test]
    fn a_fraction_of_a_unit_is_rounded_and_the_b_is_optional() {
        assert_eq!(parse("1.1G"), Ok(1_181_116_006));
        assert_eq!(parse("1.4k"), Ok(1434));
        assert_eq!(parse("4Mi"), Ok(4 << 20));
    }

    #[test]
    fn what_is_no_positive_number_of_bytes_is_refused() {
        let not_positive = ["", ".", "0", "0.0001k", "-4k", "k"];
        let malformed = ["4x", "4bb", "1.2.3k", "4,096", "4é"];
        let impossible = ["1.3", "1.3 B", "99999999999T"];
        for text in [&not_positive[..], &malformed, &impossible].concat() {
            assert_eq!(parse(text), Err(ADVICE.into()), "{text}");
        }
    }

    #[test]
    fn sizes_are_shown_in_their_largest_unit() {
        assert_eq!(
            [0, 1000, 1536, 1 << 30].map(show),
            ["0 B", "1000 B", "1.5 KiB", "1 GiB"]
        );
    }
}
