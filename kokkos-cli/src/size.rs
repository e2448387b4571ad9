//! Sizes as people type and read them.

const UNITS: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];

/// `k`, `kb` and `KiB` all mean 1024, as they do to other file benchmarks.
pub(crate) fn parse(text: &str) -> Result<usize, String> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len()),
    );
    let (unit, (whole, fraction)) = (
        unit.trim_start(),
        number.split_once('.').unwrap_or((number, "")),
    );
    let is_unit = |name: &&str| {
        [&name[..1], &name.replace('i', ""), name]
            .iter()
            .any(|form| form.eq_ignore_ascii_case(unit))
    };
    let power = if unit.is_empty() {
        Some(0)
    } else {
        UNITS.iter().position(is_unit)
    };
    let bytes = || {
        let scaled = format!("{whole}{fraction}")
            .parse::<u128>()
            .ok()?
            .checked_mul(1 << (10 * power?))?;
        let divisor = 10u128.checked_pow(fraction.len() as u32)?;
        usize::try_from(scaled / divisor)
            .ok()
            .filter(|&bytes| bytes > 0 && scaled % divisor == 0)
    };
    bytes().ok_or_else(|| {
        "give a whole, positive number of bytes, such as 4096, 4k, 16MiB or 1.5g".into()
    })
}

pub(crate) fn show(bytes: usize) -> String {
    let power = (bytes.max(1).ilog2() as usize / 10).min(UNITS.len() - 1);
    let number = format!("{:.2}", bytes as f64 / (1u64 << (10 * power)) as f64);
    format!(
        "{} {}",
        number.trim_end_matches('0').trim_end_matches('.'),
        UNITS[power]
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_read_in_any_usual_spelling() {
        for (text, bytes) in [
            ("7", 7),
            ("4k", 4096),
            ("4 KB", 4096),
            (" 16MiB ", 16 << 20),
            ("1.5g", 3 << 29),
            ("8B", 8),
        ] {
            assert_eq!(parse(text), Ok(bytes), "{text}");
        }
        for text in [
            "",
            "0",
            "-4k",
            "k",
            "4x",
            "4bb",
            "1.3",
            "1.2.3k",
            "4,096",
            "99999999999T",
            "4é",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
        assert_eq!(
            [0, 1000, 1536, 1 << 30].map(show),
            ["0 B", "1000 B", "1.5 KiB", "1 GiB"]
        );
    }
}
