//! Prints the public items in the rustdoc JSON file that is its argument. `scripts/public-api` runs it.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os()
        .nth(1)
        .ok_or("usage: public-api-listing FILE.json")?;
    let listing = public_api::Builder::from_rustdoc_json(path)
        .omit_blanket_impls(true)
        .omit_auto_derived_impls(false)
        .build()?;
    // These follow from the fields, and no program is likely to rely on them.
    let is_incidental = |line: &String| {
        [
            "::Freeze for",
            "UnwindSafe for",
            "Unpin for",
            "::StructuralPartialEq for",
        ]
        .iter()
        .any(|name| line.contains(name))
    };
    let lines = listing
        .items()
        .map(ToString::to_string)
        .filter(|line| !is_incidental(line));
    lines.for_each(|line| println!("{line}"));
    Ok(())
}
