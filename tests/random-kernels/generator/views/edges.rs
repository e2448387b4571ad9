//! Kernels that try the range analysis at its edges.
//!
//! Such a kernel is a `match` on the captured `arm`, and each arm is one reading of one of the forms.
//! So a launch runs just one, and no other can hide its fault.

use super::edge_forms::{FORMS, TEAM_FORMS};
use super::plan::{Family, Role, View};
use super::{Generator, block};

/// The test has the same number. Kernels take the readings in turn, and 100 seeds cover them all.
const ARMS: usize = 18;
/// Ways to come by a form's `I`. The analysis sees through some and not through others.
const POSITIONS: [&str; 4] = ["i", "i", "i ^ 1", "i as u32 as usize"];

/// `form` with every first choice, and then with each other choice by itself.
fn readings(form: &str) -> Vec<String> {
    // Every second piece is a list of choices. The others count as lists of one.
    let pieces: Vec<Vec<&str>> = form
        .split(['«', '»'])
        .map(|piece| piece.split('¦').collect())
        .collect();
    let sound: Vec<&str> = pieces.iter().map(|choices| choices[0]).collect();
    let mut all = vec![sound.concat()];
    for (position, choices) in pieces.iter().enumerate() {
        for slip in &choices[1..] {
            let mut spoiled = sound.clone();
            spoiled[position] = slip;
            all.push(spoiled.concat());
        }
    }
    all
}

/// `text` with a meaning in place of each word that has one.
fn with_words(text: &str, meanings: &[(&str, &str)]) -> String {
    let is_separator = |letter: char| !letter.is_alphanumeric();
    let mut result = String::new();
    for piece in text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        match meanings.iter().find(|(name, _)| *name == word) {
            Some((_, meaning)) => result += meaning,
            None => result += word,
        }
        result += &piece[word.len()..];
    }
    result
}

impl Generator {
    pub(super) fn plan_edges(&mut self) {
        self.least_starts = vec![0];
        self.scope.returned = Some("u32");
        for name in ["first", "second"] {
            self.views.push(View {
                name: name.into(),
                element: "u8",
                axes: vec![Some(0)],
                role: Role::Read,
            });
        }
    }

    pub(super) fn edges_body(&mut self, seed: u64) -> String {
        let forms = match self.family {
            Family::TeamEdges => TEAM_FORMS,
            _ => FORMS,
        };
        let all: Vec<String> = forms.iter().flat_map(|form| readings(form)).collect();
        assert!(all.len() <= 10 * ARMS, "100 seeds should cover them all");
        let first = (seed / 10) as usize * ARMS;
        let mut arms = Vec::new();
        for arm in 0..ARMS {
            let body = self.arm(&all[(first + arm) % all.len()]);
            arms.push(format!("{arm} => {body}"));
        }
        arms.push("_ => 0,".into());
        block(&[
            format!("let found: u8 = match arm {};", block(&arms)),
            "found as u32".into(),
        ])
    }

    fn arm(&mut self, reading: &str) -> String {
        let helper = self.fresh("helper");
        let extent = self.pick(&["len", "first.extent(0)"]);
        let meanings = [
            ("X", "first"),
            ("Y", "second"),
            ("N", extent),
            ("I", "position"),
            ("S", "signed"),
            ("F", &helper),
        ];
        let text = with_words(reading, &meanings);
        let mut parts = text.split(" @ ");
        let read = parts.next().expect("a split has a first part");
        self.helpers.extend(parts.map(String::from));

        let mut statements = vec![format!("let position = {};", self.pick(&POSITIONS))];
        if read.contains("signed") {
            statements.push("let signed = (position as i32).wrapping_sub(3);".into());
        }
        if extent == "len" {
            statements.push("let len = first.extent(0);".into());
        }
        statements.push(read.into());
        block(&statements)
    }
}
