//! What stands below a table's last row: empty rows, and totals or other summaries of the columns.

use super::fields::{Cursor, last_line};
use super::labels::label_of;
use super::number::is_among;
use super::rule::{Line, Rule};

/// A last row with one of these labels is a summary.
const TOTALS: [&str; 16] = [
    "total",
    "totals",
    "grandtotal",
    "subtotal",
    "sum",
    "mean",
    "average",
    "avg",
    "summe",
    "gesamt",
    "mittelwert",
    "somme",
    "moyenne",
    "totale",
    "suma",
    "promedio",
];
/// Labels of other statistics. They may also be names, so they count only in a footer that has one of `TOTALS`.
const STATISTICS: &str = "min max minimum maximum range median mediane mode count n anzahl sd std stdev stddev \
    stdeviation stddeviation standarddeviation standardabweichung stabw sigma se sem stderr stderror standarderror \
    var variance varianz cv rsd rms";

/// The end of a table's text that holds no row.
#[derive(Debug, Default)]
pub struct Footer {
    /// The length of the text before it.
    pub start: usize,
    /// The line of each summary, counted from 0 at its own start.
    pub summaries: Vec<usize>,
    /// Whether some label can only be a summary's, as `Total` can. `Average` may be a grade, and `Suma` a name.
    pub is_sure: bool,
    pub comments: Vec<usize>,
    /// How many of its lines hold only separators.
    pub empty_rows: usize,
}

impl Footer {
    /// The footer of a table that ends with `text`.
    pub fn find(text: &[u8], rule: &Rule<'_>) -> Self {
        match Self::find_with(text, rule, &STATISTICS.split(' ').collect::<Vec<_>>()) {
            (footer, true) => footer,
            (_, false) => Self::find_with(text, rule, &[]).0,
        }
    }

    /// The footer if the labels in `statistics` mark summaries too, and whether it has one of the [`TOTALS`].
    fn find_with(text: &[u8], rule: &Rule<'_>, statistics: &[&str]) -> (Self, bool) {
        let (mut footer, mut has_total) = (Self { start: text.len(), ..Self::default() }, false);
        let mut lines = 0;
        while footer.start > 0 {
            let (start, line) = last_line(&text[..footer.start]);
            let fields = Cursor::split(line, rule.layout.separator);
            // The last line of a quoted cell may look like anything.
            if memchr::memchr_iter(b'"', line).count() % 2 == 1 || fields.is_empty() {
                break;
            }
            let first = fields.iter().position(|field| !field.is_blank());
            let known = first
                .and_then(|at| rule.layout.columns.get(at))
                .map_or(&[][..], |column| &column.known_labels);
            match first.map(|at| &fields[at]) {
                // A lone `""` is how a missing value is written on purpose.
                None if fields.len() == 1 && fields[0].quoted => break,
                None => footer.empty_rows += usize::from(fields.len() > 1),
                Some(_) if rule.classify(&fields) == Line::Comment => {
                    footer.comments.insert(0, lines + 1)
                }
                Some(label) => {
                    let word: &Vec<u8> = &label
                        .text
                        .iter()
                        .copied()
                        .filter(|byte| !b" .:_-".contains(byte))
                        .collect();
                    let is_total = is_among(word, &TOTALS);
                    // `Average` may be one of a column's usual labels.
                    let is_summary = (is_total || is_among(word, statistics))
                        && !known.contains(&label_of(&label.to_text()))
                        && memchr::memmem::find(&text[..start], label.text).is_none();
                    if !is_summary {
                        break;
                    }
                    has_total |= is_total;
                    footer.is_sure |= is_total && word.to_ascii_lowercase().ends_with(b"total");
                    footer.summaries.insert(0, lines + 1);
                }
            }
            (footer.start, lines) = (start, lines + 1);
        }
        footer
            .summaries
            .iter_mut()
            .chain(&mut footer.comments)
            .for_each(|from_end| *from_end = lines - *from_end);
        (footer, has_total)
    }
}

/// Running sums of a column, to recognize a row of totals that has no label, or one in an unknown language.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sums {
    values: f64,
    squares: f64,
    count: f64,
}

impl Sums {
    pub fn of(values: &[f64]) -> Self {
        let present = values.iter().filter(|x| !x.is_nan());
        present.fold(Self::default(), |sums, &x| {
            sums.and(Self { values: x, squares: x * x, count: 1.0 })
        })
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            values: self.values + other.values,
            squares: self.squares + other.squares,
            count: self.count + other.count,
        }
    }

    /// Whether a value is about the column's total or its mean, which are often rounded.
    pub fn is_summed_up_by(self, value: f64) -> bool {
        let rounding = if value.fract() == 0.0 { 0.5 } else { 0.05 };
        let is_near = |exact: f64| (value - exact).abs() <= rounding + 0.01 * exact.abs();
        is_near(self.values) || is_near(self.values / self.count)
    }

    /// Whether the last row holds totals, given each column's sums, which include that row, and its last value.
    pub fn end_in_totals(columns: impl Iterator<Item = (Self, f64)> + Clone) -> bool {
        let mut filled = columns.filter(|(_, last)| !last.is_nan());
        // The tolerance allows for totals that are rounded to a few digits.
        let adds_up = |(all, last): (Self, f64)| {
            (all.values - 2.0 * last).abs() <= 1e-4 * last.abs() + 1e-9 * all.squares.sqrt()
        };
        // 1, 2, 3 adds up by chance. A total of many rows is far larger than any of them.
        let stands_out = |(all, last): (Self, f64)| last * last > 5.0 * (all.squares - last * last);
        filled.clone().all(adds_up) && filled.any(stands_out)
    }
}
