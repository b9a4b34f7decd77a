//! Turning users' names into comments and identifiers, in such a way that they cannot inject code.

use rbf_core::Network;
use std::collections::HashSet;

const LONGEST_COMMENT: usize = 80;
/// MATLAB allows 63 characters, and the names of helpers add a suffix.
const LONGEST_IDENTIFIER: usize = 48;

/// The identifiers of a model in one language.
#[derive(Clone, Debug)]
pub struct Names {
    pub entry_point: String,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
}

impl Names {
    /// Names the ports, and gives the entry point the name nearest to `wanted` that is neither a
    /// port's nor taken.
    pub fn new(network: &Network, wanted: &str, is_taken: impl Fn(&str) -> bool) -> Self {
        let inputs = ports("in", network.inputs.iter().map(|input| &*input.name));
        let outputs = ports("out", network.outputs.iter().map(|output| &*output.name));
        let is_port =
            |name: &str| inputs.iter().chain(&outputs).any(|port| port.eq_ignore_ascii_case(name));
        Self {
            entry_point: entry_point(wanted, |name| is_taken(name) || is_port(name)),
            inputs,
            outputs,
        }
    }
}

/// A name in quotes, in characters that end no comment and start no escape in any language.
pub fn inert(name: &str) -> String {
    let shown = name.chars().take(LONGEST_COMMENT).map(|c| {
        if c.is_ascii_alphanumeric() || " _-+.,:;=<>()[]%#&!^~|/'".contains(c) {
            c.into()
        } else {
            format!("<U+{:04X}>", u32::from(c))
        }
    });
    let cut = if name.chars().nth(LONGEST_COMMENT).is_some() { "..." } else { "" };
    format!("\"{}{cut}\"", shown.collect::<String>())
}

/// The ASCII letters and digits of a name, with single underscores between their runs.
fn words(name: &str) -> String {
    let words: Vec<&str> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let joined = words.join("_");
    joined[..joined.len().min(LONGEST_IDENTIFIER)].trim_end_matches('_').into()
}

/// A legal name for the entry point, as near to `wanted` as `is_taken` allows.
fn entry_point(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let name = words(wanted);
    match name.chars().next() {
        None => "model".into(),
        Some(first) if first.is_ascii_digit() || is_taken(&name) => format!("model_{name}"),
        Some(_) => name,
    }
}

/// Identifiers that differ even where case is ignored. The prefix keeps them from every keyword.
fn ports<'a>(prefix: &str, names: impl Iterator<Item = &'a str>) -> Vec<String> {
    distinct(
        prefix,
        names.map(|name| format!("{prefix}_{}", words(name)).trim_end_matches('_').into()),
    )
}

/// Identifiers in capitals, each from three parts. None can be a keyword, as each has an
/// underscore, and a digit or `IS` or `CLASS`.
pub fn constants<'a>(names: impl Iterator<Item = [&'a str; 3]>) -> Vec<String> {
    // Signs and non-ASCII characters are spelled out, as they may be all that tells `A+` from `A-`.
    let spelled = |part: &str| {
        let character = |(at, c): (usize, char)| match c {
            '+' => " plus ".into(),
            '-' if at == 0 || at + 1 == part.len() => " minus ".into(),
            '<' => " below ".into(),
            '>' => " above ".into(),
            _ if c.is_ascii() => c.into(),
            _ => format!(" U{:04X} ", u32::from(c)),
        };
        words(&part.char_indices().map(character).collect::<String>())
            .chars()
            .take(LONGEST_IDENTIFIER / 2 - 2)
            .collect::<String>()
    };
    let joined = |parts: [&str; 3]| {
        let name = words(&parts.map(spelled).join(" ")).to_uppercase();
        if name.starts_with(|c: char| c.is_ascii_digit()) { format!("IN_{name}") } else { name }
    };
    distinct(
        "is",
        names.map(joined).map(|name| if name.contains('_') { name } else { name + "_0" }),
    )
}

/// Makes names distinct: one that repeats an earlier name, or equals `bare`, gets its position as a suffix.
fn distinct(bare: &str, names: impl Iterator<Item = String>) -> Vec<String> {
    let mut taken = HashSet::new();
    let numbered = |(index, mut name): (usize, String)| {
        while name == bare || !taken.insert(name.to_lowercase()) {
            name += &format!("_{}", index + 1);
        }
        name
    };
    names.enumerate().map(numbered).collect()
}

pub const JAVA_KEYWORDS: &str = include_str!("languages/reserved/java_keywords.txt");

/// The name of a Java package, such as `com.example.models`. Parse one from text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JavaPackage(String);

impl std::str::FromStr for JavaPackage {
    type Err = rbf_core::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_identifier = |part: &str| {
            part.starts_with(|c: char| !c.is_ascii_digit())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                && !JAVA_KEYWORDS.split_whitespace().any(|keyword| keyword == part)
        };
        // The JVM refuses to load anyone else's class from under `java`.
        let legal = text.split('.').all(is_identifier) && text.split('.').next() != Some("java");
        let rule = "like com.example.models: ASCII identifiers between dots, with no Java keyword, \
                    and not under `java`";
        Self::Err::require(legal, "package", rule, format_args!("{text:?}"))?;
        Ok(Self(text.into()))
    }
}

impl std::fmt::Display for JavaPackage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.0)
    }
}
