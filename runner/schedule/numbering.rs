//! Numbers the cells of a table that can grow in both directions, so that no cell ever changes its
//! number. A row is a round of a tournament or a position of a probe. A column is a lineup (the
//! players of one game) or one player of a probe.
//!
//! Cells are numbered row by row, so new rows simply follow the old ones. When columns are added,
//! their cells in the existing rows get the next numbers. Here a table of two columns and two rows
//! has gained a column and a row:
//!
//! ```text
//! 0 1 4
//! 2 3 5
//! 6 7 8
//! ```

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cell {
    pub row: u64,
    pub column: u64,
}

#[derive(Clone, Copy, Default)]
pub struct TableSize {
    pub rows: u64,
    pub columns: u64,
}

#[derive(Clone)]
pub struct Numbering {
    /// The size of the table before each addition of columns, oldest first.
    earlier: Vec<TableSize>,
    columns: u64,
}

impl TableSize {
    fn cells(self) -> u64 {
        self.rows * self.columns
    }
}

impl Numbering {
    pub fn new(earlier: impl IntoIterator<Item = TableSize>, columns: usize) -> Self {
        Self { earlier: earlier.into_iter().collect(), columns: columns as u64 }
    }

    pub fn cell(&self, number: u64) -> Cell {
        let (before, columns) = self.when_added(|size| number < size.cells());
        if number >= before.rows * columns {
            return Cell { row: number / columns, column: number % columns };
        }
        let offset = number - before.cells();
        let added = columns - before.columns;
        Cell { row: offset / added, column: before.columns + offset % added }
    }

    pub fn number(&self, Cell { row, column }: Cell) -> u64 {
        let (before, columns) = self.when_added(|size| row < size.rows && column < size.columns);
        if row >= before.rows {
            return row * columns + column;
        }
        before.cells() + row * (columns - before.columns) + column - before.columns
    }

    /// Returns the last earlier size that lacked a cell, and the number of columns that the table
    /// had after that.
    fn when_added(&self, has_cell: impl Fn(TableSize) -> bool) -> (TableSize, u64) {
        let lacking = self.earlier.partition_point(|&size| !has_cell(size));
        let before = self.earlier[..lacking].last().copied().unwrap_or_default();
        (before, self.earlier.get(lacking).map_or(self.columns, |size| size.columns))
    }
}

#[cfg(test)]
mod tests {
    use aireversi_games::Rng;

    use super::*;

    #[test]
    fn a_growing_table_uses_each_number_once_and_never_renumbers_a_cell() {
        for seed in 0..200 {
            let mut rng = Rng::new(seed, "sizes");
            let mut earlier = Vec::new();
            let mut size = TableSize::default();
            let mut cells = Vec::new();
            for _ in 0..4 {
                size.columns += 1 + rng.below(3) as u64;
                size.rows = (size.rows + rng.below(3) as u64).max(1);
                let numbering = Numbering::new(earlier.clone(), size.columns as usize);
                let grown = Vec::from_iter((0..size.cells()).map(|it| numbering.cell(it)));
                assert!(grown.starts_with(&cells));
                for (&cell, number) in grown.iter().zip(0..) {
                    assert!(cell.row < size.rows && cell.column < size.columns);
                    assert_eq!(numbering.number(cell), number);
                }
                cells = grown;
                earlier.push(size);
            }
        }
    }
}
