use crate::Error;
use core::ops::Range;

/// A borrowed table of numbers, laid out by row or by column.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a, T> {
    pub(crate) storage: Storage<'a, T>,
    pub(crate) first: usize,
    len: usize,
    width: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Storage<'a, T> {
    ByRow(&'a [T]),
    ByColumn(&'a [&'a [T]]),
}

impl<'a, T: Copy> Rows<'a, T> {
    /// Rows of `width` values, one after another.
    pub fn by_row(values: &'a [T], width: usize) -> Result<Self, Error> {
        Error::require(width > 0, "width", "at least 1", width)?;
        let len = values.len() / width;
        if len * width != values.len() {
            let found = values.len() % width;
            return Err(Error::Size { what: "values in the last row", expected: width, found });
        }
        Ok(Self { storage: Storage::ByRow(values), first: 0, len, width })
    }

    /// One slice per column, all equally long. The kernels read this layout fastest.
    pub fn by_column(columns: &'a [&'a [T]]) -> Result<Self, Error> {
        let len = columns.first().map_or(0, |column| column.len());
        for column in columns {
            Error::require_size("rows in every column", len, column.len())?;
        }
        Ok(Self { storage: Storage::ByColumn(columns), first: 0, len, width: columns.len() })
    }

    /// A single row.
    pub fn one(row: &'a [T]) -> Self {
        Self { storage: Storage::ByRow(row), first: 0, len: 1, width: row.len() }
    }

    /// The values of its only row, if they lie side by side.
    pub(crate) fn as_one(&self) -> Option<&'a [T]> {
        match self.storage {
            Storage::ByRow(values) if self.len == 1 => {
                Some(&values[self.first * self.width..][..self.width])
            }
            _ => None,
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The rows of `range` that exist.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let end = range.end.min(self.len);
        let start = range.start.min(end);
        Self { first: self.first + start, len: end - start, ..*self }
    }

    /// One value. Like indexing a slice, it panics outside the table.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> T {
        assert!(row < self.len && column < self.width, "cell outside the table");
        match self.storage {
            Storage::ByRow(values) => values[(self.first + row) * self.width + column],
            Storage::ByColumn(columns) => columns[column][self.first + row],
        }
    }

    /// Calls `visit` with each row's number and its value in `column`.
    #[inline(always)]
    pub fn for_each_in_column(&self, column: usize, mut visit: impl FnMut(usize, T)) {
        let rows = self.first..self.first + self.len;
        match self.storage {
            Storage::ByRow(values) => {
                let values = &values[rows.start * self.width..rows.end * self.width];
                let rows = values.chunks_exact(self.width).enumerate();
                rows.for_each(|(i, row)| visit(i, row[column]));
            }
            Storage::ByColumn(columns) => {
                columns[column][rows].iter().enumerate().for_each(|(i, &value)| visit(i, value));
            }
        }
    }
}
