//! Printing assignments in any language's spelling.

use crate::header::Constant;
use crate::module::Module;
use crate::program::{Assignment, Condition, Expression, Function, Operator, Variable};
use crate::split::{Body, Line, Plan};
use std::collections::HashSet;

/// How a language spells statements. The defaults are C's.
pub trait Syntax {
    const INDENT: &str = "    ";
    const ASSIGN: &str = "=";
    const END: &str = ";";
    /// Whether the language has compound assignments such as `+=`.
    const COMPOUND: bool = true;

    /// What goes before and after the text of a comment.
    const COMMENT: [&str; 2] = ["// ", ""];
    /// The exponential and the natural logarithm.
    const FUNCTIONS: [&str; 2] = ["exp", "log"];
    /// The words before a test, after it, between the branches and at the end. `None` if the
    /// language has `test ? value : otherwise`.
    const IF_BLOCK: Option<[&str; 4]> = None;

    /// A number that is not negative.
    fn literal(&self, value: f64) -> String {
        digits(value, false)
    }

    fn function(&self, function: Function) -> String {
        Self::FUNCTIONS[usize::from(function == Function::Ln)].into()
    }

    /// Lines that assign `value` if `test` holds, and else `otherwise` if there is one.
    fn conditional(
        &self,
        test: &str,
        assign: &dyn Fn(&str) -> String,
        value: &str,
        otherwise: Option<&str>,
    ) -> Vec<String> {
        match (Self::IF_BLOCK, otherwise) {
            (Some(words), _) => {
                if_block(words, Self::INDENT, test, (assign(value), otherwise.map(assign)))
            }
            (None, Some(otherwise)) => vec![assign(&format!("{test} ? {value} : {otherwise}"))],
            (None, None) => vec![format!("if ({test}) {}", assign(value))],
        }
    }

    /// What goes before a variable that is assigned, perhaps for the `first` time.
    fn declaration(&self, _first: bool) -> String {
        String::new()
    }

    fn input(&self, index: usize) -> String {
        format!("u[{index}]")
    }

    fn set_output(&self, index: usize, value: &str) -> String {
        format!("y[{index}] {} {value}{}", Self::ASSIGN, Self::END)
    }

    fn shared(&self, place: usize) -> String {
        format!("s[{place}]")
    }

    fn set_shared(&self, place: usize, value: &str) -> String {
        format!("{} {} {value}{}", self.shared(place), Self::ASSIGN, Self::END)
    }

    /// The statement that runs one helper on the shared array.
    fn call(&self, helper: usize) -> String;
}

/// Statements and comments, for every [`Syntax`].
pub trait Print: Syntax {
    /// The statements of the entry point, at this depth of indentation.
    fn entry_body(&self, module: &Module<'_>, depth: usize) -> String {
        let lines = match &module.plan {
            Plan::Single(body) => {
                statements(self, body, |j| self.input(j), |k, value| self.set_output(k, value))
            }
            Plan::Helpers { helpers, inputs, outputs, .. } => {
                let fill = inputs.iter().map(|&(j, place)| self.set_shared(place, &self.input(j)));
                let read = outputs
                    .iter()
                    .enumerate()
                    .map(|(k, &place)| self.set_output(k, &self.shared(place)));
                fill.chain((1..=helpers.len()).map(|helper| self.call(helper)))
                    .chain(read)
                    .collect()
            }
        };
        self.indented(lines, depth)
    }

    fn helper_body(&self, body: &Body<'_>, depth: usize) -> String {
        self.indented(
            statements(
                self,
                body,
                |place| self.shared(place),
                |place, value| self.set_shared(place, value),
            ),
            depth,
        )
    }

    /// The statements that apply `assignments` to `place`: load it into `variable`, run them, and
    /// store it back.
    fn in_place(&self, assignments: &[Assignment], variable: Variable, place: &str) -> Vec<String> {
        let ends = vec![(variable, 0)];
        let body = Body {
            loads: ends.clone(),
            lines: assignments.iter().map(Line::Assign).collect(),
            stores: ends,
        };
        let mut lines = statements(
            self,
            &body,
            |_| place.into(),
            |_, value| format!("{place} {} {value}{}", Self::ASSIGN, Self::END),
        );
        lines.retain(|line| !line.is_empty());
        lines
    }

    /// Statements that leave a polynomial in `p`, by Horner's scheme. The coefficients go from the constant up.
    fn horner(&self, variable: &str, coefficients: impl DoubleEndedIterator<Item = f64>) -> String {
        let step = |(index, c): (usize, f64)| {
            let earlier = if index == 0 { String::new() } else { format!("p * {variable} + ") };
            format!(
                "{}p {} {earlier}{}{}",
                self.declaration(index == 0),
                Self::ASSIGN,
                self.literal(c),
                Self::END
            )
        };
        self.indented(coefficients.rev().enumerate().map(step), 1)
    }

    /// Lines, each with its line end.
    fn indented(&self, lines: impl IntoIterator<Item = String>, depth: usize) -> String {
        let (margin, mut text) = (Self::INDENT.repeat(depth), String::new());
        for line in lines {
            text.extend([if line.is_empty() { "" } else { &margin }, &line, "\n"]);
        }
        text
    }

    fn comment(&self, text: &str) -> String {
        Self::COMMENT.join(text)
    }

    fn comments(&self, lines: Vec<String>, depth: usize) -> String {
        self.indented(lines.iter().map(|line| self.comment(line).trim_end().to_owned()), depth)
    }

    /// An empty line, and then each constant as `line` declares it, with its meaning. Nothing if there are none.
    fn constants(
        &self,
        constants: Vec<Constant>,
        depth: usize,
        line: impl Fn(&Constant) -> String,
    ) -> String {
        let lines = constants
            .iter()
            .map(|constant| format!("{} {}", line(constant), self.comment(&constant.meaning)));
        self.indented((!constants.is_empty()).then(String::new).into_iter().chain(lines), depth)
    }

    /// Declares the variables of `body`, several to a line, as `line` spells a list of names.
    fn declarations(
        &self,
        body: Option<&Body<'_>>,
        depth: usize,
        line: impl Fn(String) -> String,
    ) -> String {
        let names: Vec<String> =
            body.iter().flat_map(|body| body.variables()).map(|v| v.to_string()).collect();
        self.indented(names.chunks(12).map(|names| line(names.join(", "))), depth)
    }
}

impl<S: Syntax> Print for S {}

/// The shortest digits that read back as `value`, with a digit on both sides of the point.
pub fn digits(value: f64, single: bool) -> String {
    // An f32 subnormal is written as 0, because compilers warn of a literal that underflows.
    let narrow = if value.abs() < f64::from(f32::MIN_POSITIVE) { 0.0 } else { value as f32 };
    let text = if single { format!("{narrow:?}") } else { format!("{value:?}") };
    if text.contains('.') { text } else { text.replacen('e', ".0e", 1) }
}

/// The coefficients of `ln(m) / z` as a series in `z^2`, with `z = (m - 1) / (m + 1)`, for `m` from
/// `sqrt(1/2)` to `sqrt(2)`.
pub fn logarithm_series(single: bool) -> impl DoubleEndedIterator<Item = f64> {
    (0..if single { 5 } else { 11 }).map(|n| 2.0 / f64::from(2 * n + 1))
}

/// The text under the line `=== name` in a file of such sections.
pub fn section<'a>(file: &'a str, name: &str) -> &'a str {
    file.split("=== ")
        .find_map(|section| section.strip_prefix(name)?.strip_prefix('\n'))
        .unwrap_or_default()
}

/// Fills in a template. A line that starts with a condition, such as `[mean|sum]`, is kept only if
/// one of those words is in `holds`. Each `$WORD` becomes the value of the longest matching entry
/// of `words`. Inserted values are not searched again.
pub fn filled(text: &str, holds: &[&str], words: &[(&str, String)]) -> String {
    let line = |line: &str| match line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((condition, rest)) => {
            condition.split('|').any(|word| holds.contains(&word)).then(|| format!("{rest}\n"))
        }
        None => Some(format!("{line}\n")),
    };
    let kept: String = text.lines().filter_map(line).collect();
    let mut pieces = kept.split('$');
    let mut all = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match words
            .iter()
            .filter(|(word, _)| piece.starts_with(word))
            .max_by_key(|(word, _)| word.len())
        {
            Some((word, value)) => all.extend([value, &piece[word.len()..]]),
            None => all.extend(["$", piece]),
        }
    }
    all
}

/// `if test then ... else ... end`, in the words of a language with such blocks.
pub fn if_block(
    [opening, then, otherwise, end]: [&str; 4],
    indent: &str,
    test: &str,
    branches: (String, Option<String>),
) -> Vec<String> {
    let mut lines = vec![format!("{opening} {test}{then}"), format!("{indent}{}", branches.0)];
    lines.extend(
        branches.1.into_iter().flat_map(|line| [otherwise.into(), format!("{indent}{line}")]),
    );
    lines.extend((!end.is_empty()).then(|| end.into()));
    lines
}

fn statements<S: Print + ?Sized>(
    syntax: &S,
    body: &Body<'_>,
    load: impl Fn(usize) -> String,
    store: impl Fn(usize, &str) -> String,
) -> Vec<String> {
    let (mut lines, mut declared) = (Vec::new(), HashSet::new());
    let mut opening =
        |target: Variable| format!("{}{target}", syntax.declaration(declared.insert(target)));
    for &(variable, place) in &body.loads {
        lines.push(format!("{} {} {}{}", opening(variable), S::ASSIGN, load(place), S::END));
    }
    for line in &body.lines {
        match *line {
            Line::Comment(text) => lines.extend([String::new(), syntax.comment(text)]),
            Line::Assign(assignment) => {
                lines.extend(statement(syntax, &opening(assignment.target), assignment))
            }
        }
    }
    lines.push(String::new());
    lines.extend(body.stores.iter().map(|&(variable, place)| store(place, &variable.to_string())));
    lines
}

fn statement<S: Print + ?Sized>(
    syntax: &S,
    opening: &str,
    Assignment { target, value, condition }: &Assignment,
) -> Vec<String> {
    let text = |expression| expression_text(syntax, expression, 0);
    let assign = |value: &str| format!("{opening} {} {value}{}", S::ASSIGN, S::END);
    let itself = Expression::Read(*target);
    // A declaration must give a value on both branches.
    let in_place = opening == target.to_string();
    match (condition, value) {
        (Some(Condition { left, right, otherwise }), _) => {
            let test = match left {
                Expression::Constant(_) => format!("{} > {}", text(right), text(left)),
                _ => format!("{} < {}", text(left), text(right)),
            };
            let otherwise = (*otherwise != itself || !in_place).then(|| text(otherwise));
            syntax.conditional(&test, &assign, &text(value), otherwise.as_deref())
        }
        (None, Expression::Binary(operator, sides))
            if S::COMPOUND && in_place && sides[0] == itself =>
        {
            vec![format!("{target} {}= {}{}", spelling(*operator).0, text(&sides[1]), S::END)]
        }
        (None, _) => vec![assign(&text(value))],
    }
}

/// An operator's sign and how tightly it binds.
fn spelling(operator: Operator) -> (char, u8) {
    match operator {
        Operator::Add => ('+', 1),
        Operator::Subtract => ('-', 1),
        Operator::Multiply => ('*', 2),
        Operator::Divide => ('/', 2),
    }
}

/// The expression, in parentheses if it binds less tightly than `context`. A negative operand
/// always gets them: `x--1.0` starts a comment in VHDL.
fn expression_text<S: Print + ?Sized>(syntax: &S, expression: &Expression, context: u8) -> String {
    let (text, binding) = match expression {
        Expression::Constant(value) if *value < 0.0 => (format!("-{}", syntax.literal(-value)), 0),
        Expression::Constant(value) => return syntax.literal(value.abs()),
        Expression::Read(variable) => return variable.to_string(),
        Expression::Call(function, argument) => {
            return format!(
                "{}({})",
                syntax.function(*function),
                expression_text(syntax, argument, 0)
            );
        }
        Expression::Negate(inner) => (format!("-{}", expression_text(syntax, inner, 3)), 0),
        Expression::Binary(operator, sides) => {
            let (sign, binding) = spelling(*operator);
            let (left, right) = (
                expression_text(syntax, &sides[0], binding),
                expression_text(syntax, &sides[1], binding + 1),
            );
            (format!("{left} {sign} {right}"), binding)
        }
    };
    if binding < context { format!("({text})") } else { text }
}
