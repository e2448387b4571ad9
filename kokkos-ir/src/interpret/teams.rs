//! Scratch and team loops, as one thread runs them.

use super::frame::Frame;
use super::reducers::Joiner;
use super::{Bytes, Outcome, Stop, word};
use crate::program::{Lambda, ReducerId, TeamAction, TeamLoop, Value};

/// An index of a team loop, as the arguments of its lambda.
type Index = Vec<Bytes>;

impl<'a> Frame<'a, '_> {
    pub(super) fn scratch(&mut self, extents: &[Value], initial: Value) -> Bytes {
        let mut axes = Vec::new();
        let mut len = 1;
        for &extent in extents.iter().rev() {
            let extent = self.word(extent);
            axes.splice(0..0, [extent, len]);
            len *= extent;
        }
        let contents = self.get(initial).repeat(len);
        let address = self.interpreter.allocate(contents.len());
        self.interpreter.write(address, &contents);
        // No view of the launch has this number, which is how a fault tells that it is scratch.
        [address, usize::MAX]
            .into_iter()
            .chain(axes)
            .flat_map(word)
            .collect()
    }

    pub(super) fn team_loop(&mut self, team: &TeamLoop) -> Outcome<Bytes> {
        let indices = self.indices(team);
        match &team.action {
            TeamAction::ForEach => {
                self.results(&team.body, &indices)?;
                Ok(vec![0])
            }
            TeamAction::Reduce {
                reducer,
                state,
                draft,
            } => {
                let results = match draft {
                    Some(draft) => self.drafted_results(draft, &team.body, &indices)?,
                    None => self.results(&team.body, &indices)?,
                };
                let joiner = self.joiner(*reducer, *state);
                let leaves = self.leaves(&joiner, &results, &indices)?;
                self.total(&joiner, &leaves, team)
            }
            TeamAction::Scan {
                reducer,
                state,
                is_inclusive,
                store,
            } => {
                let results = self.results(&team.body, &indices)?;
                let joiner = self.joiner(*reducer, *state);
                let leaves = self.leaves(&joiner, &results, &indices)?;
                let mut prefixes = joiner.prefixes(self.interpreter, &leaves)?;
                let own = &prefixes[self.word(*is_inclusive)..];
                for (index, prefix) in indices.iter().zip(own) {
                    self.run(
                        &store.parameters,
                        &[index[0].clone(), prefix.clone()],
                        &store.body,
                    )?;
                }
                Ok(prefixes.pop().expect("there is a prefix of no values"))
            }
        }
    }

    /// In row-major order.
    fn indices(&mut self, team: &TeamLoop) -> Vec<Index> {
        let mut ranges = Vec::new();
        for &[start, end] in &team.ranges {
            ranges.push(self.word(start)..self.word(end));
        }
        // The other axis of an empty box may be too long to list.
        if ranges.iter().any(|range| range.is_empty()) {
            return Vec::new();
        }
        let mut indices = vec![Index::new()];
        for range in ranges {
            let mut longer = Vec::new();
            for index in indices {
                longer.extend(
                    range
                        .clone()
                        .map(|last| [&index[..], &[word(last)]].concat()),
                );
            }
            indices = longer;
        }
        indices
    }

    fn results(&mut self, lambda: &Lambda, indices: &[Index]) -> Outcome<Vec<Bytes>> {
        indices
            .iter()
            .map(|index| self.run(&lambda.parameters, index, &lambda.body))
            .collect()
    }

    fn drafted_results(
        &mut self,
        draft: &Lambda,
        body: &Lambda,
        indices: &[Index],
    ) -> Outcome<Vec<Bytes>> {
        self.interpreter.is_flagged = false;
        match self.results(draft, indices) {
            Ok(results) if !self.interpreter.is_flagged => return Ok(results),
            Err(unsound @ Stop::Unsound(_)) => return Err(unsound),
            Ok(_) | Err(Stop::Failed(..)) => {}
        }
        self.results(body, indices)?;
        Err(Stop::Unsound("a draft fails where its body does not"))
    }

    fn joiner(&mut self, reducer: ReducerId, state: Value) -> Joiner<'a> {
        let reducer = &self.interpreter.program.reducers[reducer.0];
        Joiner {
            combiner: &reducer.combiner,
            state: self.word(state),
            state_type: reducer.state.clone(),
            value: reducer.value.clone(),
            partial: reducer.partial.clone(),
        }
    }

    fn leaves(
        &mut self,
        joiner: &Joiner<'_>,
        results: &[Bytes],
        indices: &[Index],
    ) -> Outcome<Vec<Bytes>> {
        let mut leaves = Vec::new();
        for (result, index) in results.iter().zip(indices) {
            leaves.push(joiner.lift(self.interpreter, result, &index.concat())?);
        }
        Ok(leaves)
    }

    /// Each row has a tree of its own, and the rows have one too.
    fn total(&mut self, joiner: &Joiner<'_>, leaves: &[Bytes], team: &TeamLoop) -> Outcome<Bytes> {
        if leaves.is_empty() {
            return joiner.identity(self.interpreter);
        }
        let [start, end] = team.ranges[team.ranges.len() - 1];
        let row_len = self.word(end) - self.word(start);
        let mut rows = Vec::new();
        for row in leaves.chunks(row_len) {
            rows.push(joiner.tree(self.interpreter, row)?);
        }
        joiner.tree(self.interpreter, &rows)
    }
}
