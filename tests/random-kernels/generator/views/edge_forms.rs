//! Reads that are only just in bounds, each with the slips that put it only just out.
//!
//! `«a¦b¦c»` offers choices. With the first of each, a form never leaves its views. Any other choice
//! makes it do so for some index and extent, and an analysis that errs in that way would not see it.
//!
//! `X` and `Y` are vectors, `N` is the extent of `X`, `I` is a small `usize`, and `S` is an `i32` that
//! may be negative. Each form has the type `u8`. What follows `@` is a function, whose name is `F`.
//!
//! A form has few other checks, since one that fails first would hide one that was dropped.

pub(super) const FORMS: &[&str] = &[
    // Guards.
    "if I «<¦<=» N { X[I] } else { 1 }",
    "if N «>¦>=» I { X[I] } else { 1 }",
    "if I «>=¦>¦<» N { 1 } else { X[I] }",
    "if N «<=¦<» I { return 1; } X[I]",
    "if I «> 0¦>= 0» && I + 1 «<¦<=» N { X[I - 1] ^ X[I + 1] } else { 1 }",
    "if I == «0¦1» «||¦&&» I > N { return 1; } X[I - 1]",
    "if I <= N && I «!=¦==» N { X[I] } else { 1 }",
    "if I <= N «+ 0¦+ 1» && N != I { X[I] } else { 1 }",
    "if (I < N) «&¦|¦^» (I > 1) { X[I] } else { 1 }",
    "if (I >= N) «|¦&» (I == 2) { 1 } else { X[I] }",
    "let inside = if I % 2 == 0 { I < N } else { «false¦true¦I > 2» }; if inside { X[I] } else { 1 }",
    "if I < «X¦Y».extent(0) { X[I] } else { 1 }",
    // The fast box lies within `X`, and no further in than that.
    "if i < N { X[i] ^ X[i.wrapping_add(«0¦1»)] } else { 1 }",
    // Arithmetic.
    "if N > 0 { X[I % «N¦(N + 1)»] } else { 1 }",
    "if N > 2 { X[«S.rem_euclid(3)¦S % 3»] } else { 1 }",
    "if I «<¦<=» 2 * (N % 8) { X[I / 2] } else { 1 }",
    "if I > 0 && I / 2 < «2¦3» && N > 3 { X[I] } else { 1 }",
    "if I > «3¦2» && I < 8 && N > 1 { X[I / 2 - 2] } else { 1 }",
    "if I < «8¦9» && N > 3 { X[I >> 1] } else { 1 }",
    "if S > «-1¦-3» && S < 4 && N > 1 { X[S «/ 2¦/ -2»] } else { 1 }",
    "if I < 3 && N > «4¦3» { X[I << 1] } else { 1 }",
    "if N > «3¦2» { X[I «&¦|» 3] } else { 1 }",
    "if N > 3 && S < 4 { X[S & «3¦-2»] } else { 1 }",
    "if N > 0 { X[I.«min¦max»(N - «1¦0»)] } else { 1 }",
    "if S < 3 && N > 2 { X[S.max(«0¦-1»)] } else { 1 }",
    "if N > 3 { X[S.clamp(«0¦-1», «3¦4»)] } else { 1 }",
    "if S «<= 0¦<= 1» && S > -3 && N > 2 { X[-S] } else { 1 }",
    "if I < N && I > «1¦0» { (60 / (I - 1)) as u8 } else { 1 }",
    "[3u8, 5, 7, 9][I % «4¦5»]",
    "if N > 0 && I <= N { X[I.saturating_sub(«1¦0»)] } else { 1 }",
    "if I < 6 && N > «3¦2» { X[I.abs_diff(3)] } else { 1 }",
    "if S < 3 && S > -4 && N > «3¦2» { X[S.abs()] } else { 1 }",
    // Products, which are sums only once a size is pinned, and tables.
    "if I < 2 && N > 1 { X[I * (N / 2) + N / 2 - «1¦0»] } else { 1 }",
    "if I < N && N > 2 { X[I / (N - 1) * (N - «1¦0»)] } else { 1 }",
    "if N > 3 { X[[0, «3¦4», 1][I % 3]] } else { 1 }",
    "let mut sum = 0; if I < N { for at in [0, I, I + «0¦1»] { sum ^= X[at]; } } sum",
    // A check that the launch's sizes keep from being reached.
    "if N «>¦<» 10000 { X[N] } else { 1 }",
    // Wrapping and casts.
    "if I + «1¦0» < N { X[I + (S > 0) as usize] } else { 1 }",
    "if «I > 0¦true» && I < N { X[I.wrapping_sub((S > 0) as usize)] } else { 1 }",
    "if «I > 0¦true» && I < N { X[I.wrapping_sub(1)] } else { 1 }",
    "if I.wrapping_sub(2) < N { X[«I.wrapping_sub(2)¦I.wrapping_sub(1)»] } else { 1 }",
    "if S >= «0¦-1» && (S as i64) < N as i64 { X[S] } else { 1 }",
    "if (I as u8 as usize) < N { X[«I as u8¦I»] } else { 1 }",
    "if I < «128¦300» && (I as i8) < 3 && N > 2 { X[I as i8 as i32] } else { 1 }",
    "if I < 5 && ((I as u8).wrapping_add(«2¦254») as usize) < N { X[I] } else { 1 }",
    "if I < «6¦7» { I as u8 + 250 } else { 1 }",
    "if I < «6¦7» { I as u8 * 51 } else { 1 }",
    "if I < «8¦9» { 1u8 << I } else { 1 }",
    // Paths that meet.
    "if I >= N { return 1; } X[if I == 0 { N - «1¦0» } else { I - 1 }]",
    "if I >= N { return 1; } X[if I + 1 == N { 0 } else { I + «1¦2» }]",
    "if I % 2 == 0 { if I >= N { return 1; } } else if I «>=¦>» N { return 2; } X[I]",
    "let at = 'found: { if I «<¦<=» N { break 'found I; } if N == 0 { return 1; } 0 }; X[at]",
    "let from = if I % 2 == 1 { X } else { «X¦Y» }; if I < N { from[I] } else { 1 }",
    // Variables that change.
    "let mut at = I; if at >= N { return 1; } if I > 1 { at «-=¦+=» 1; } X[at]",
    "let mut at = I; if at >= N { return 1; } let other = &mut at; *other += «0¦1»; X[at]",
    "let mut pair = [I, I]; if I >= N { return 1; } pair[«1¦0¦I % 2»] = N; X[pair[0]]",
    "let mut at = 0; let mut sum = 0; while at «<¦<=» N { sum ^= X[at]; at += 1; } sum",
    "let mut at = 0; let mut sum = 0; if N > 0 { for _ in 0..«N¦N + 1» { sum ^= X[at]; at += 1; } } sum",
    "if N == 0 { return 1; } let mut at = 0usize; while at + 1 «<¦<=» N { at += 1; } X[at]",
    // Loops.
    "let mut sum = 0; for at in «0..N¦0..=N¦0..N + 1» { sum ^= X[at]; } sum",
    "let mut sum = 0; for at in «1¦0»..N { sum ^= X[at - 1]; } sum",
    "let mut sum = 0; for at in (0«..¦..=»N).rev() { sum ^= X[at]; } sum",
    "let mut sum = 0; for at in (1«..¦..=»N).step_by(2) { sum ^= X[at]; } sum",
    "let mut sum = 0; for at in «0¦S»..(I % 8).min(«N¦7») as i32 { sum ^= X[at]; } sum",
    "for _ in I..N { if I == 1 { return 2; } } if «I < N¦true» { X[I] } else { 1 }",
    "let end = «N¦N + 1¦I % 9»; let mut at = I % 3; let mut sum = 0; while at < end { sum ^= X[at]; at += 1 + (sum % 2) as usize; } sum",
    "let mut at = 0; let mut sum = 0; let end = N; while at < end { at += «0¦1»; sum ^= X[at]; at += 1; } sum",
    // Loops that gather, whose lists are loaded ahead.
    "let mut sum = 0; for at in 0..«N¦N + 1¦I % 9» { sum ^= X[X[at] as usize % (N + «0¦1»)]; } sum",
    "let mut sum = 0; for at in «1¦0»..N { let entry = X[at - 1]; if entry == 3 { break; } sum ^= X[entry as usize % N]; } sum",
    // Checks that share a branch.
    "if I < N && N > 1 { X[I + «0¦1»] ^ X[I.wrapping_sub(«0¦2»)] ^ X[(I as f32 * «0.5¦1.5») as usize] } else { 1 }",
    // Functions and records.
    "if I < F(X) { X[I] } else { 1 } @ fn F(from: Span<u8, 1>) -> usize { from.extent(0) + «0¦1» }",
    "if I < N { F(X, I) ^ F(X, I + «0¦1») } else { 1 } @ fn F(from: Span<u8, 1>, at: usize) -> u8 { from[at] }",
    "if I < N { F(«X¦Y», I) ^ F(X, I) } else { 1 } @ fn F(from: Span<u8, 1>, at: usize) -> u8 { from[at] }",
    "if N > 0 { X[F(I, N)] ^ X[«0¦I»] } else { 1 } @ fn F(at: usize, len: usize) -> usize { if at < len { return at; } len - «1¦0» }",
    "let mut at = I; if at < N { F(&mut at); X[at] } else { 1 } @ fn F(at: &mut usize) { *at += «0¦1»; }",
    "let window = Window { last: N, end: N + 1 }; if F(&window, I) { X[I] } else { 1 } @ fn F(window: &Window, at: usize) -> bool { at < window.«last¦end» }",
];

/// Forms whose `team.reduce` is a plain formula, so that it gets a draft.
pub(super) const TEAM_FORMS: &[&str] = &[
    "team.reduce(0..«N¦N + 1¦I», BitXor, |at| X[at])",
    "team.reduce(0..N.max(1), BitXor, |at| «at as u8¦X[at]»)",
    "team.reduce(«1¦0»..N.max(1), BitXor, |at| X[at - 1])",
    "team.reduce(0..N, BitXor, |at| X[at] ^ «X¦Y»[at])",
    // A draft goes on after the first load has failed, so that is no proof for what follows it.
    "team.reduce(0..«N¦N + 1», BitXor, |at| X[at] ^ (60 / (N - at)) as u8)",
    "team.reduce(0..N, BitXor, |at| X[X[at] as usize % (N + «0¦1»)])",
    "team.reduce(0..«4¦5», BitXor, |at| [3u8, 5, 7, 9][at])",
];
