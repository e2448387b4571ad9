//! Tells the C++ compiler what a program takes for granted about its launches.
//!
//! The argument is the same whatever is assumed. The code copies a part of it, and overwrites the
//! copy with constants that it holds already, which the compiler then carries to all their uses.

use super::code::Code;
use super::function::FunctionPrinter;
use crate::shape::{Profile, Variant};
use kokkos_ir::Type;
use kokkos_ir::program::{Coverage, Indices, Place, Program, Property, SHORT_INDEX_LIMIT};
use kokkos_ir::program::{Value, WIDE_ALIGNMENT};

/// The definition of `Offset`, which `for_grid.cu` explains.
pub(super) fn offset_type(program: &Program) -> String {
    let is_short = match &program.assumptions.indices {
        Indices::Any => false,
        Indices::Short => true,
        Indices::Exactly(ranges) => ranges.iter().all(|range| range.end <= SHORT_INDEX_LIMIT),
    };
    let ty = if is_short { "" } else { " long long" };
    format!("using Offset = unsigned{ty};\n")
}

/// The members of `Kernel` that say whether its fast box is the whole launch, and how it is tiled.
pub(super) fn constants(program: &Program, profile: &Profile, variant: Variant, code: &mut Code) {
    let is_whole = program.assumptions.coverage != Coverage::Partial;
    code.line(format!("static constexpr bool IS_WHOLE = {is_whole};"));
    if !profile.walks_box(variant) {
        return;
    }
    let [inner, middle, outer] = variant.tiling.counts;
    let jam_step = variant.tiling.jam_step;
    code.line(format!("static constexpr int JAM_STEP = {jam_step};"));
    code.line(format!(
        "static constexpr int count_at(int depth) {{ \
         return depth == 0 ? {inner} : depth == 1 ? {middle} : depth == 2 ? {outer} : 1; }}"
    ));
}

/// Statements that define `launch` from `argument` in the entry point. Both names end in `suffix`.
pub(super) fn known_launch(program: &Program, suffix: &str) -> String {
    let launch = format!("launch{suffix}");
    let mut text = format!("  Launch {launch} = argument{suffix}.launch;\n");
    for axis in 0..program.syntax.indices.len() {
        let side = format!("{launch}.indices.sides[{axis}]");
        if let Indices::Exactly(ranges) = &program.assumptions.indices {
            text += &format!("  {side}.start = {}ull;\n", ranges[axis].start);
            text += &format!("  {side}.len = {}ull;\n", ranges[axis].len());
        }
        if program.assumptions.coverage != Coverage::Partial {
            text += &format!("  {launch}.fast_start[{axis}] = {side}.start;\n");
            text += &format!("  {launch}.fast_len[{axis}] = {side}.len;\n");
        }
    }
    if program.syntax.indices.len() == 1 {
        text += &format!("  {launch}.indices.count = {launch}.indices.sides[0].len;\n");
    }
    text
}

impl FunctionPrinter<'_> {
    /// If `value` is a view that has just been loaded from `place`, gives it what is fixed about
    /// that.
    pub(super) fn restate_view(&mut self, value: Value, place: &Place) {
        let Type::Span(_, rank) = *self.function.type_of(value) else {
            return;
        };
        let assumptions = &self.program.assumptions;
        let view = self.value(value);
        if assumptions.is_short_view(place) {
            self.code.line(format!("assume_short({view});"));
        }
        for axis in 0..rank {
            let properties = [
                ("extent", Property::Extent(axis)),
                ("stride", Property::Stride(axis)),
            ];
            for (name, property) in properties {
                let field = format!("{view}.axes[{axis}].{name}");
                if let Some(fixed) = assumptions.get(place, property) {
                    self.code.line(format!("{field} = {fixed}ull;"));
                }
            }
        }
        // After this, the compiler no longer moves the view's loads above stores. Only a tile has
        // them in the best order already.
        let is_aligned = assumptions.get(place, Property::Misalignment) == Some(0);
        if is_aligned && self.program.tile.is_some() {
            self.code.line(format!(
                "gpu::assume_aligned<{WIDE_ALIGNMENT}>({view}.data);"
            ));
        }
    }
}
