//! Matching the names that users type with those that a file has.

use crate::Cause;

/// Whether two names differ only in letter case and spacing.
pub fn alike(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.split_whitespace()
            .flat_map(|word| word.chars().flat_map(char::to_lowercase).chain([' ']))
    }
    letters(a).eq(letters(b))
}

/// The index of `name` in `known`: of the exact name, or else of one that differs in case or
/// spacing. `kind` says what is named, such as "column".
pub fn find_name(
    kind: &'static str,
    name: &str,
    known: &[impl AsRef<str>],
) -> Result<usize, Cause> {
    let tests: [fn(&str, &str) -> bool; 2] = [str::eq, alike];
    for matches in tests {
        let mut found = (0..known.len()).filter(|&at| matches(known[at].as_ref(), name));
        match (found.next(), found.next()) {
            (Some(at), None) => return Ok(at),
            (Some(a), Some(b)) => {
                let reason = format!("{kind}s {} and {} are both named {name:?}", a + 1, b + 1);
                return Err(Cause::Ambiguous(reason));
            }
            _ => {}
        }
    }
    Err(Cause::unknown(kind, name, known.iter().map(AsRef::as_ref)))
}

/// The index in `known` of each `wanted` name. It is an error if two names match the same column.
pub fn find_columns(wanted: &[impl AsRef<str>], known: &[String]) -> Result<Vec<usize>, Cause> {
    let mut taken = vec![None; known.len()];
    let find = |name| {
        let column = find_name("column", name, known)?;
        taken[column].replace(name).map_or(Ok(column), |other| {
            let own = &known[column];
            Err(Cause::Ambiguous(format!(
                "the column {own:?} is asked for twice, as {other:?} and as {name:?}"
            )))
        })
    };
    wanted.iter().map(AsRef::as_ref).map(find).collect()
}
