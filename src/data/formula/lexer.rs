//! A formula's text as tokens.

use crate::data::quoted;
use crate::{Error, Result};

/// Longer symbols come before their prefixes.
const SYMBOLS: [&str; 21] = [
    "**", "<=", ">=", "==", "!=", "~", "+", "-", "*", "/", ":", "^", "(", ")", "[", "]", ",", "=", "<", ">",
    "|",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Number(f64),
    /// A bare name, or `.`.
    Word(&'a str),
    /// What stood between quotes of any kind, with its backslashes.
    Quoted(&'a str),
    Symbol(&'static str),
    End,
}

/// Each token with its offset in bytes. The last is [`Token::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<(usize, Token<'_>)>> {
    let mut found = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let at = text.len() - rest.len();
        let (length, token) = if let Some((length, number)) = leading_number(rest) {
            (length, Token::Number(number))
        } else if is_in_word(first) {
            let length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
            (length, Token::Word(&rest[..length]))
        } else if matches!(first, '`' | '"' | '\'') {
            let inside = quoted_length(&rest[1..], first)
                .ok_or_else(|| syntax_error(text, at, "this quote is never closed"))?;
            (inside + 2, Token::Quoted(&rest[1..=inside]))
        } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            (symbol.len(), Token::Symbol(if *symbol == "**" { "^" } else { symbol }))
        } else {
            return Err(syntax_error(text, at, "put a name with such a character between `back quotes`"));
        };
        found.push((at, token));
        rest = rest[length..].trim_start();
    }
    found.push((text.len(), Token::End));
    Ok(found)
}

pub(super) fn syntax_error(text: &str, at: usize, problem: &str) -> Error {
    let place = if at < text.len() { quoted(&text[at..]) } else { "its end".to_owned() };
    Error::Formula(format!("cannot read the formula {} at {place}: {problem}", quoted(text)))
}

/// A column's name as a formula must spell it.
pub(super) fn spelling(name: &str) -> String {
    let bare = !matches!(name, "" | "." | "pi" | "np.pi" | "numpy.pi" | "math.pi")
        && name.chars().all(is_in_word)
        && leading_number(name).is_none();
    if bare { name.to_owned() } else { format!("`{}`", name.replace('\\', "\\\\").replace('`', "\\`")) }
}

/// The name that a [`Token::Quoted`] stands for.
pub(super) fn unescape(inside: &str) -> String {
    let mut chars = inside.chars();
    std::iter::from_fn(|| chars.next().and_then(|c| if c == '\\' { chars.next() } else { Some(c) })).collect()
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.')
}

fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut escaped = false;
    text.find(|c| {
        let closes = c == quote && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    })
}

/// A number at the start of the text, unless it merely begins a name such as `2nd`.
fn leading_number(text: &str) -> Option<(usize, f64)> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    let mut previous = ' ';
    let length = text.find(|c| {
        let exponent_sign = matches!(previous, 'e' | 'E') && matches!(c, '+' | '-');
        previous = c;
        !is_in_word(c) && !exponent_sign
    });
    let length = length.unwrap_or(text.len());
    text[..length].parse().ok().filter(|number: &f64| number.is_finite()).map(|number| (length, number))
}
