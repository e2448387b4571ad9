//! A square sparse matrix on the host, in compressed rows.

/// A row, a column and a value. Indices count from 0.
pub(crate) type Entry = (u32, u32, f64);

#[derive(Debug, PartialEq)]
pub(crate) struct Matrix {
    pub(crate) starts: Vec<usize>,
    pub(crate) columns: Vec<u32>,
    pub(crate) values: Vec<f64>,
}

impl Matrix {
    /// Entries may come in any order. Those at one position add up.
    pub(crate) fn from_entries(rows: usize, mut entries: Vec<Entry>) -> Self {
        entries.sort_by_key(|&(row, column, _)| (row, column));
        let mut matrix = Self {
            starts: vec![0; rows + 1],
            columns: Vec::new(),
            values: Vec::new(),
        };
        for same in entries.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            matrix.starts[same[0].0 as usize + 1] += 1;
            matrix.columns.push(same[0].1);
            matrix.values.push(same.iter().map(|entry| entry.2).sum());
        }
        for row in 0..rows {
            matrix.starts[row + 1] += matrix.starts[row];
        }
        matrix
    }

    /// The 7-point Laplacian on a cube.
    pub(crate) fn poisson(side: u32) -> Self {
        let mut entries = Vec::new();
        for row in 0..side.pow(3) {
            entries.push((row, row, 6.0));
            for stride in [1, side, side * side]
                .into_iter()
                .filter(|stride| row / stride % side > 0)
            {
                entries.extend([(row, row - stride, -1.0), (row - stride, row, -1.0)]);
            }
        }
        Self::from_entries(side.pow(3) as usize, entries)
    }

    pub(crate) fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    fn at(&self, row: usize, column: usize) -> f64 {
        let start = self.starts[row];
        let found = self.columns[start..self.starts[row + 1]].binary_search(&(column as u32));
        found.map_or(0.0, |position| self.values[start + position])
    }

    pub(crate) fn diagonal(&self) -> Vec<f64> {
        (0..self.rows()).map(|row| self.at(row, row)).collect()
    }

    /// What can be checked of symmetry and positive definiteness before solving. Messages count from 1.
    pub(crate) fn check(&self) -> Result<(), String> {
        let diagonal = self.diagonal();
        if let Some(row) = diagonal.iter().position(|&value| value <= 0.0) {
            return Err(format!(
                "the matrix is not positive definite: entry ({0}, {0}) is {1}",
                row + 1,
                diagonal[row]
            ));
        }
        for row in 0..self.rows() {
            for k in self.starts[row]..self.starts[row + 1] {
                let (column, value) = (self.columns[k] as usize, self.values[k]);
                let mirrored = self.at(column, row);
                // Assembly and printing leave rounding errors, which may be those of `f32`.
                if (value - mirrored).abs() > 1e-6 * diagonal[row].sqrt() * diagonal[column].sqrt()
                {
                    let (row, column) = (row + 1, column + 1);
                    let pair = format!(
                        "entry ({row}, {column}) is {value}, but ({column}, {row}) is {mirrored}"
                    );
                    return Err(format!("the matrix is not symmetric: {pair}"));
                }
            }
        }
        Ok(())
    }
}
