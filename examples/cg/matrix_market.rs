//! Reads a real square matrix in Matrix Market form.
//!
//! The crates that do this either refuse ordinary files (letter case, blank lines) or cannot say on which
//! line a file is wrong.

use crate::matrix::{Entry, Matrix};
use std::path::Path;

const BANNER: &str = "%%MatrixMarket matrix coordinate real symmetric";

pub(crate) fn read_file(path: &Path) -> Result<Matrix, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read it: {error}"))?;
    match bytes[..] {
        [0x1f, 0x8b, ..] => Err("it is compressed with gzip; unpack it first".into()),
        [b'P', b'K', 3, 4, ..] => Err("it is a zip archive; unpack it first".into()),
        [b'B', b'Z', b'h', ..] => Err("it is compressed with bzip2; unpack it first".into()),
        [0xfd, b'7', b'z', b'X', ..] => Err("it is compressed with xz; unpack it first".into()),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Err("it is compressed with zstd; unpack it first".into()),
        [0x89, b'H', b'D', b'F', ..] => {
            Err("it is HDF5; write the matrix with `scipy.io.mmwrite`".into())
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            Err("it is UTF-16; save it as ASCII or UTF-8".into())
        }
        // Comments come in many encodings.
        _ => parse(&String::from_utf8_lossy(&bytes)),
    }
}

struct Format {
    is_dense: bool,
    is_symmetric: bool,
}

fn parse(text: &str) -> Result<Matrix, String> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    let lines = text
        .trim_start_matches('\u{feff}')
        .split(ending)
        .map(str::trim)
        .zip(1..);
    let mut lines = lines.filter(|(line, _)| !line.is_empty());
    let on_line = |number: usize| move |problem: String| format!("line {number}: {problem}");

    let (banner, number) = lines.next().ok_or("it is empty")?;
    let format = parse_banner(banner).map_err(on_line(number))?;
    let mut lines = lines.filter(|(line, _)| !line.starts_with('%'));
    let (sizes, number) = lines
        .next()
        .ok_or("it ends before the line with the sizes")?;
    let (rows, declared) = parse_sizes(sizes, &format).map_err(on_line(number))?;

    // A dense file lists its columns in turn, each from the diagonal down if it is symmetric.
    let first_row = |column: u32| if format.is_symmetric { column } else { 0 };
    let mut dense_positions =
        (0..rows).flat_map(|column| (first_row(column)..rows).map(move |row| (row, column)));
    let mut entries = Vec::new();
    for (line, number) in lines {
        if entries.len() == declared {
            return Err(on_line(number)(format!(
                "there are more entries than the {declared} declared"
            )));
        }
        let position = dense_positions.next().filter(|_| format.is_dense);
        entries.push(parse_entry(line, rows, position).map_err(on_line(number))?);
    }
    if entries.len() < declared {
        return Err(format!(
            "it ends after {} of its {declared} entries",
            entries.len()
        ));
    }
    if declared < rows as usize {
        return Err(format!(
            "the matrix is singular: it has {rows} rows but only {declared} entries"
        ));
    }
    entries.retain(|entry| entry.2 != 0.0);
    if format.is_symmetric {
        mirror(&mut entries)?;
    }
    let matrix = Matrix::from_entries(rows as usize, entries);
    matrix.check().map(|()| matrix)
}

fn parse_banner(line: &str) -> Result<Format, String> {
    let lower = line.to_ascii_lowercase();
    let words: Vec<&str> = lower.trim_start_matches('%').split_whitespace().collect();
    let ["matrixmarket", "matrix", layout, field, symmetry] = words[..] else {
        return Err(format!(
            "expected a header such as `{BANNER}`, found {}",
            quoted(line)
        ));
    };
    let choose = |word: &str, what: &str, known: &[&str]| {
        let position = known.iter().position(|known| *known == word);
        position.ok_or_else(|| {
            format!(
                "the {what} is {}, but this solver needs one of: {}",
                quoted(word),
                known.join(", ")
            )
        })
    };
    choose(
        field,
        "field",
        &["real", "double", "integer", "unsigned-integer"],
    )?;
    Ok(Format {
        is_dense: choose(layout, "format", &["coordinate", "array"])? == 1,
        is_symmetric: choose(symmetry, "symmetry", &["general", "symmetric", "hermitian"])? > 0,
    })
}

/// The number of rows, and of entries that follow.
fn parse_sizes(line: &str, format: &Format) -> Result<(u32, usize), String> {
    let numbers: Option<Vec<usize>> = line
        .split_whitespace()
        .map(|word| word.parse().ok())
        .collect();
    let (rows, columns, declared) = match (numbers.as_deref(), format.is_dense) {
        (Some(&[rows, columns, entries]), false) => (rows, columns, Some(entries)),
        (Some(&[rows, columns]), true) => (rows, columns, None),
        (_, false) => {
            return Err(format!(
                "expected `rows columns entries`, found {}",
                quoted(line)
            ));
        }
        (_, true) => return Err(format!("expected `rows columns`, found {}", quoted(line))),
    };
    let Some(side) = u32::try_from(rows)
        .ok()
        .filter(|&side| side > 0 && rows == columns)
    else {
        return Err(format!(
            "the matrix is {rows} by {columns}, but must be square, with 1 to {} rows",
            u32::MAX
        ));
    };
    Ok((
        side,
        declared.unwrap_or(if format.is_symmetric {
            rows * (rows + 1) / 2
        } else {
            rows * rows
        }),
    ))
}

/// A dense file gives only the value, for a known `position`.
fn parse_entry(line: &str, rows: u32, position: Option<(u32, u32)>) -> Result<Entry, String> {
    let index = |word: &str| match word.parse::<u32>() {
        Ok(index) if (1..=rows).contains(&index) => Ok(index - 1),
        _ => Err(format!("{} is not an index from 1 to {rows}", quoted(word))),
    };
    let ((row, column), value) = match (&line.split_whitespace().collect::<Vec<_>>()[..], position)
    {
        (&[row, column, value], None) => ((index(row)?, index(column)?), value),
        (&[value], Some(position)) => (position, value),
        (_, None) => {
            return Err(format!(
                "expected `row column value`, found {}",
                quoted(line)
            ));
        }
        (_, Some(_)) => return Err(format!("expected one value, found {}", quoted(line))),
    };
    // Fortran writes exponents with a D.
    let number = value
        .replace(['d', 'D'], "e")
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite());
    Ok((
        row,
        column,
        number.ok_or_else(|| format!("{} is not a finite number", quoted(value)))?,
    ))
}

/// Adds the triangle that a symmetric file leaves out.
fn mirror(entries: &mut Vec<Entry>) -> Result<(), String> {
    let mut below: Vec<(u32, u32)> = entries
        .iter()
        .filter(|entry| entry.0 > entry.1)
        .map(|entry| (entry.1, entry.0))
        .collect();
    below.sort_unstable();
    if let Some((row, column, _)) = entries
        .iter()
        .find(|entry| below.binary_search(&(entry.0, entry.1)).is_ok())
    {
        let (row, column) = (row + 1, column + 1);
        return Err(format!(
            "it has both ({row}, {column}) and ({column}, {row}), so its header should say `general`"
        ));
    }
    let off_diagonal = entries.iter().filter(|entry| entry.0 != entry.1);
    let mirrored: Vec<Entry> = off_diagonal
        .map(|&(row, column, value)| (column, row, value))
        .collect();
    entries.extend(mirrored);
    Ok(())
}

/// The start of `text`, safe to print.
fn quoted(text: &str) -> String {
    format!(
        "`{}`",
        text.chars()
            .take(60)
            .flat_map(char::escape_debug)
            .collect::<String>()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_matrix() {
        let expected = Matrix {
            starts: vec![0, 2, 4],
            columns: vec![0, 1, 0, 1],
            values: vec![4.0, -1.0, -1.0, 30.0],
        };
        let spellings = [
            "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 4\n2 1 -1\n2 2 30\n",
            "\u{feff}%%MATRIXMARKET Matrix Coordinate REAL Symmetric\r\n%\r\n\r\n 2\t2 3\r\n1 2 -1.\r\n% c\r\n2 2 3D+1\r\n1 1 +4",
            "%MatrixMarket matrix coordinate integer general\r2 2 5\r2 2 10\r1 1 4\r1 2 -1\r2 1 -1\r2 2 20\r\r",
            "%%MatrixMarket matrix array real general\n2 2\n4\n-1\n-1\n30\n",
            "%%MatrixMarket matrix array real symmetric\n2 2\n4\n-1\n30\n",
        ];
        for text in spellings {
            assert_eq!(parse(text).as_ref(), Ok(&expected), "{text}");
        }
    }

    #[test]
    fn unsigned_integers_and_the_rounding_of_f32_are_accepted() {
        let unsigned = "%%MatrixMarket matrix coordinate unsigned-integer symmetric\n1 1 1\n1 1 4";
        assert_eq!(parse(unsigned).unwrap().values, [4.0]);
        let rounded = "%%MatrixMarket matrix array real general\n2 2\n4\n2.1045227\n2.1045229\n5";
        assert_eq!(parse(rounded).unwrap().rows(), 2);
    }

    #[test]
    fn a_bad_file_is_explained() {
        let general = |rest: &str| format!("{}\n{rest}", BANNER.replace("symmetric", "general"));
        let cases = [
            (String::new(), "empty"),
            ("1 1 1\n1 1 1".into(), "line 1: expected a header"),
            (BANNER.into(), "ends before"),
            (BANNER.replace("real", "complex"), "the field is `complex`"),
            (BANNER.replace("real", "pattern"), "the field is `pattern`"),
            (
                BANNER.replace("symmetric", "skew-symmetric"),
                "the symmetry is `skew-symmetric`",
            ),
            (general("2 3 1\n1 1 1"), "line 2: the matrix is 2 by 3"),
            (general("0 0 0"), "0 by 0"),
            (general("2 2"), "line 2: expected `rows columns entries`"),
            (general("4000000000 4000000000 1\n1 1 1"), "singular"),
            (
                general("1 1 99999999999999\n1 1 1"),
                "ends after 1 of its 99999999999999",
            ),
            (
                general("1 1 1\n1 1 1\n\n1 1 1"),
                "line 5: there are more entries",
            ),
            (
                general("1 1 1\n0 1 1"),
                "line 3: `0` is not an index from 1 to 1",
            ),
            (general("1 1 1\n1 2 1"), "`2` is not an index"),
            (general("1 1 1\n1 1"), "expected `row column value`"),
            (general("1 1 1\n1 1 nan"), "`nan` is not a finite number"),
            (general("1 1 1\n1 1 1,5"), "`1,5` is not a finite number"),
            (general("2 2 2\n1 1 1\n2 1 1"), "entry (2, 2) is 0"),
            (
                general("2 2 3\n1 1 2\n2 1 1\n2 2 2"),
                "not symmetric: entry (2, 1) is 1, but (1, 2) is 0",
            ),
            (
                format!("{BANNER}\n2 2 4\n1 1 2\n2 1 1\n1 2 1\n2 2 2"),
                "should say `general`",
            ),
        ];
        for (text, words) in cases {
            let problem = parse(&text).unwrap_err();
            assert!(problem.contains(words), "{text:?} gave: {problem}");
        }
    }
}
