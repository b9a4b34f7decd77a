/// The one of `known` that is most like `name`.
pub fn nearest_name<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The comparison is quadratic in the length.
    let short = |name: &str| name.chars().take(80).collect::<String>().to_lowercase();
    let name = short(name);
    let likeness =
        |other: &'a str| (strsim::normalized_damerau_levenshtein(&name, &short(other)), other);
    known
        .into_iter()
        .map(likeness)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|best| best.1)
}

/// Whether two names differ only in letter case and spacing. A character that was lost in
/// decoding stands for any one that is not ASCII.
pub(crate) fn alike(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.split_whitespace()
            .flat_map(|word| word.chars().flat_map(char::to_lowercase).chain([' ']))
    }
    let lost = |a: char, b: char| a == char::REPLACEMENT_CHARACTER && !b.is_ascii();
    let (mut a, mut b) = (letters(a), letters(b));
    loop {
        match (a.next(), b.next()) {
            (Some(a), Some(b)) if a == b || lost(a, b) || lost(b, a) => {}
            (a, b) => return a.is_none() && b.is_none(),
        }
    }
}
