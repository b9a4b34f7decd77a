//! Text for people.

/// No column of a table is padded to more than this.
const BLANKS: &str = "                                                            ";

/// Rows of cells in aligned columns: the first to the left, the others to the right.
pub fn aligned(rows: &[Vec<String>]) -> String {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest =
        |j: usize| rows.iter().filter_map(|row| row.get(j)).map(|c| c.chars().count()).max();
    let widths: Vec<usize> =
        (0..columns).map(|j| widest(j).unwrap_or(0).min(BLANKS.len())).collect();
    let mut text = String::new();
    for (index, row) in rows.iter().enumerate() {
        text += if index > 0 { "\n" } else { "" };
        for (j, (cell, width)) in row.iter().zip(&widths).enumerate() {
            let padding = &BLANKS[..width.saturating_sub(cell.chars().count())];
            let left = j == 0 || j + 1 == columns && cell.contains(' ');
            text.extend(if left { ["  ", cell, padding] } else { ["  ", padding, cell] });
        }
        text.truncate(text.trim_end_matches(' ').len());
    }
    text
}

/// Names from a file must not steer a terminal.
pub fn printable(text: impl std::fmt::Display) -> String {
    text.to_string().replace(|c: char| c.is_control() && c != '\n', " ")
}

/// A bound to two digits. Rounded down, it would be no bound.
pub fn rounded_up(bound: f64) -> String {
    let step = 10f64.powf(bound.log10().floor() - 1.0);
    crate::rounded(if step.is_normal() { (bound / step).ceil() * step } else { bound }, 2)
}
