//! Recursive descent over a formula's tokens, with R's precedence.

use super::Formula;
use super::basis::{MAX_DEGREE, MAX_KNOTS};
use super::expression::{Expression, FUNCTIONS};
use super::lexer::{Token, syntax_error, tokens, unescape};
use super::terms::{Factor, Kind, Knots, Terms};
use crate::data::find_column;
use crate::{Error, Result};

const MAX_LENGTH: usize = 50_000;
const MAX_NESTING: usize = 32;
/// Operators in one expression, which bounds the depth of its tree.
const MAX_OPERATORS: usize = 200;
/// Pairs of terms multiplied in one formula, which bounds the time that it takes to expand.
const MAX_PRODUCTS: usize = 100_000;

/// Binary operators of arithmetic, from the loosest to the tightest.
const PRECEDENCE: [&[&str]; 3] = [&["<", "<=", ">", ">=", "==", "!="], &["+", "-"], &["*", "/"]];

/// The table that a formula is read against.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    /// Every name must be one of these, and takes its letter case from here.
    pub names: &'a [String],
    /// What `.` stands for.
    pub others: &'a [String],
}

pub(super) fn parse(text: &str, scope: Option<Scope>) -> Result<Formula> {
    if text.len() > MAX_LENGTH {
        return Err(Error::Limit(format!("the formula is longer than the limit of {MAX_LENGTH} bytes")));
    }
    let tokens = tokens(text)?;
    if !tokens.iter().skip(1).any(|(_, token)| *token == Token::Symbol("~")) {
        return Err(syntax_error(text, 0, "it needs a response, a ~ and terms, as in 'y ~ x'"));
    }
    Parser { text, tokens, scope, ..Parser::default() }.formula()
}

#[derive(Default)]
struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(usize, Token<'a>)>,
    scope: Option<Scope<'a>>,
    next: usize,
    nesting: usize,
    operators: usize,
    products: usize,
    factors: Vec<Factor>,
    has_dot: bool,
}

/// The value of an argument of `poly` or `bs`.
enum Argument {
    Flag(bool),
    Numbers(Vec<f64>),
}

impl<'a> Parser<'a> {
    fn formula(mut self) -> Result<Formula> {
        // Classes are categories whether or not the formula says so.
        let as_category = matches!(self.function(), Some("C" | "factor" | "as.factor"));
        let response = if as_category { self.factor()?.input } else { self.arithmetic(0)? };
        if response.columns().is_empty() {
            return Err(syntax_error(self.text, 0, "the response must name a column"));
        }
        self.expect("~")?;
        let Terms { list: mut terms, intercept } = self.sum()?;
        if self.peek(0) != Token::End {
            return Err(self.unexpected("+ or the end"));
        }
        terms.sort_by_key(Vec::len);
        let text = self.text.trim().to_owned();
        let (factors, has_dot, intercept) = (self.factors, self.has_dot, intercept.unwrap_or(true));
        if terms.is_empty() && !intercept && !has_dot {
            return Err(syntax_error(self.text, self.text.len(), "it has neither a term nor an intercept"));
        }
        Ok(Formula { text, response, factors, terms, intercept, has_dot })
    }

    fn sum(&mut self) -> Result<Terms> {
        let mut sum = Terms::default();
        let mut sign = self.take(&["+", "-"]).or(Some("+"));
        while let Some(symbol) = sign {
            let flipped = self.take(&["-"]).is_some();
            let terms = self.product()?;
            sum = if (symbol == "-") != flipped { sum.minus(&terms) } else { sum.plus(terms)? };
            sign = self.take(&["+", "-"]);
        }
        Ok(sum)
    }

    fn product(&mut self) -> Result<Terms> {
        let mut left = self.interaction()?;
        while let Some(symbol) = self.take(&["*", "/"]) {
            let right = self.interaction()?;
            self.check_product(&left, &right)?;
            left = if symbol == "*" { left.cross(right)? } else { left.nest(&right)? };
        }
        Ok(left)
    }

    fn interaction(&mut self) -> Result<Terms> {
        let mut left = self.power()?;
        while self.take(&[":"]).is_some() {
            let right = self.power()?;
            self.check_product(&left, &right)?;
            left = left.interact(&right)?;
        }
        Ok(left)
    }

    fn check_product(&mut self, left: &Terms, right: &Terms) -> Result<()> {
        if left.intercept.or(right.intercept).is_some() {
            return Err(self.error("1 and 0 can only be added or subtracted; put arithmetic inside I(...)"));
        }
        self.products += left.list.len() * right.list.len();
        if self.products > MAX_PRODUCTS {
            return Err(Error::Limit(format!(
                "the formula multiplies over the limit of {MAX_PRODUCTS} terms"
            )));
        }
        Ok(())
    }

    fn power(&mut self) -> Result<Terms> {
        let is_group = matches!(self.peek(0), Token::Symbol("(") | Token::Word("."));
        let base = self.operand()?;
        if self.take(&["^"]).is_none() {
            return Ok(base);
        }
        match self.peek(0) {
            // R reads x^2 as x, which is never what was meant.
            _ if !is_group || (base.list.len() == 1 && !self.has_dot) => {
                Err(self.error("write a power as I(x^2), or a polynomial as poly(x, 2)"))
            }
            Token::Number(order) if order >= 1.0 && order.fract() == 0.0 => {
                self.next += 1;
                self.check_product(&base, &base)?;
                base.power(order as usize)
            }
            _ => Err(self.unexpected("a whole number")),
        }
    }

    fn operand(&mut self) -> Result<Terms> {
        match self.peek(0) {
            Token::Symbol("(") => self.bracketed(Self::sum),
            Token::Number(number) if number == 0.0 || number == 1.0 => {
                self.next += 1;
                Ok(Terms { list: Vec::new(), intercept: Some(number == 1.0) })
            }
            Token::Number(_) => {
                Err(self.error("put arithmetic inside I(...), and a numeric name between `back quotes`"))
            }
            Token::Word(".") => {
                self.next += 1;
                self.has_dot = true;
                let others = self.scope.map_or(&[][..], |scope| scope.others);
                others.iter().try_fold(Terms::default(), |sum, name| {
                    sum.plus(self.term(plain(Expression::Column(name.clone()))))
                })
            }
            _ => {
                let start = self.tokens[self.next].0;
                let factor = self.factor()?;
                if factor.input.columns().is_empty() {
                    return Err(syntax_error(self.text, start, "a term must name a column"));
                }
                Ok(self.term(factor))
            }
        }
    }

    fn term(&mut self, factor: Factor) -> Terms {
        Terms::of(self.factors.iter().position(|known| known.label == factor.label).unwrap_or_else(|| {
            self.factors.push(factor);
            self.factors.len() - 1
        }))
    }

    fn factor(&mut self) -> Result<Factor> {
        self.operators = 0;
        match (self.function(), self.peek(0)) {
            (Some(function @ ("C" | "factor" | "as.factor" | "poly" | "bs")), _) => {
                self.next += 1;
                self.bracketed(|parser| parser.basis(function))
            }
            (None, Token::Word(name)) => self.column(name).map(plain),
            _ => self.primary().map(plain),
        }
    }

    /// What stands between the brackets of `C`, `poly` or `bs`.
    fn basis(&mut self, function: &str) -> Result<Factor> {
        let input = self.arithmetic(0)?;
        let mut label = format!("{function}({input}");
        let positions: &[&str] = match function {
            "poly" => &["degree", "raw"],
            "bs" => &["df", "knots", "degree"],
            _ => &[],
        };
        let (mut degree, mut df, mut knots, mut raw) = (None, None, None, false);
        let mut unnamed = positions.iter().copied();
        while !positions.is_empty() && self.take(&[","]).is_some() {
            let start = self.tokens[self.next].0;
            label += ", ";
            let name = if let (Token::Word(name), Token::Symbol("=")) = (self.peek(0), self.peek(1)) {
                self.next += 2;
                label += &format!("{name} = ");
                positions.iter().copied().find(|known| *known == name)
            } else {
                unnamed.next()
            };
            let whole = |numbers: &[f64], limit: usize| match *numbers {
                [n] if n > limit as f64 => {
                    Err(Error::Limit(format!("{n} in {function} is over the limit of {limit}")))
                }
                [n] if n >= 1.0 && n.fract() == 0.0 => Ok(Some(n as usize)),
                _ => Err(syntax_error(self.text, start, "expected a whole number from 1 up")),
            };
            match (name, self.argument(&mut label)?) {
                (Some("degree"), Argument::Numbers(numbers)) => degree = whole(&numbers, MAX_DEGREE)?,
                (Some("df"), Argument::Numbers(numbers)) => df = whole(&numbers, MAX_KNOTS)?,
                (Some("knots"), Argument::Numbers(numbers)) => knots = Some(numbers),
                (Some("raw"), Argument::Flag(flag)) => raw = flag,
                _ => {
                    let problem = format!("{function} takes one input, then {}", positions.join(", "));
                    return Err(syntax_error(self.text, start, &problem));
                }
            }
        }
        let kind = match function {
            "poly" => Kind::Polynomial { degree: degree.unwrap_or(1), raw },
            "bs" => self.spline(degree.unwrap_or(3), df, knots)?,
            _ => Kind::Category,
        };
        Ok(Factor { label: label + ")", input, kind })
    }

    fn spline(&self, degree: usize, df: Option<usize>, knots: Option<Vec<f64>>) -> Result<Kind> {
        let knots = match (knots, df) {
            (Some(knots), _) if knots.len() > MAX_KNOTS => {
                return Err(Error::Limit(format!("bs has more than the limit of {MAX_KNOTS} knots")));
            }
            (Some(mut knots), df) if df.is_none_or(|df| df == degree + knots.len()) => {
                knots.sort_by(f64::total_cmp);
                Knots::At(knots)
            }
            (None, df) if df.is_none_or(|df| df >= degree) => Knots::Quantiles(df.unwrap_or(degree) - degree),
            _ => {
                return Err(self.error(&format!("df must be the degree, {degree}, plus the number of knots")));
            }
        };
        Ok(Kind::Spline { degree, knots })
    }

    /// A flag, a number or a list of numbers, which is also appended to `label`.
    fn argument(&mut self, label: &mut String) -> Result<Argument> {
        if let Token::Word(word @ ("TRUE" | "True" | "true" | "T" | "FALSE" | "False" | "false" | "F")) =
            self.peek(0)
        {
            self.next += 1;
            let flag = word.starts_with(['T', 't']);
            *label += if flag { "TRUE" } else { "FALSE" };
            return Ok(Argument::Flag(flag));
        }
        self.next += usize::from(self.function() == Some("c"));
        let Some(opening) = self.take(&["(", "["]) else {
            let number = self.signed_number()?;
            *label += &number.to_string();
            return Ok(Argument::Numbers(vec![number]));
        };
        let mut numbers = vec![self.signed_number()?];
        while self.take(&[","]).is_some() && !matches!(self.peek(0), Token::Symbol(")" | "]")) {
            numbers.push(self.signed_number()?);
        }
        self.expect(if opening == "(" { ")" } else { "]" })?;
        *label += &format!("c({})", numbers.iter().map(f64::to_string).collect::<Vec<_>>().join(", "));
        Ok(Argument::Numbers(numbers))
    }

    fn signed_number(&mut self) -> Result<f64> {
        let sign = if self.take(&["+", "-"]) == Some("-") { -1.0 } else { 1.0 };
        let Token::Number(number) = self.peek(0) else { return Err(self.unexpected("a number")) };
        self.next += 1;
        Ok(sign * number)
    }

    fn arithmetic(&mut self, level: usize) -> Result<Expression> {
        let Some(symbols) = PRECEDENCE.get(level) else { return self.unary() };
        let mut left = self.arithmetic(level + 1)?;
        while let Some(symbol) = self.operator(symbols)? {
            left = Expression::Binary(left.into(), symbol, self.arithmetic(level + 1)?.into());
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Expression> {
        if self.operator(&["-"])?.is_some() {
            return Ok(Expression::Negative(self.unary()?.into()));
        }
        let base = self.primary()?;
        Ok(match self.operator(&["^"])? {
            Some(symbol) => Expression::Binary(base.into(), symbol, self.unary()?.into()),
            None => base,
        })
    }

    fn primary(&mut self) -> Result<Expression> {
        if let Some(name) = self.function() {
            let known = FUNCTIONS.iter().position(|(known, _)| *known == name);
            if known.is_none() && name != "Q" {
                let names = FUNCTIONS.map(|(name, _)| name).join(", ");
                return Err(self.error(&format!(
                    "the functions are {names} and, outermost, poly, bs and C; \
                     put a name with brackets between `back quotes`"
                )));
            }
            self.next += 1;
            let inner =
                self.bracketed(|parser| if name == "Q" { parser.primary() } else { parser.arithmetic(0) })?;
            return match (known, inner) {
                (Some(function), inner) => Ok(Expression::Call(function, inner.into())),
                (None, column @ Expression::Column(_)) => Ok(column),
                _ => Err(self.error("Q takes a column's name")),
            };
        }
        let constant = match self.peek(0) {
            Token::Number(number) => Expression::Number(number),
            Token::Word(word) if without_module(word) == "pi" => Expression::Pi,
            Token::Word(name) if name != "." => return self.column(name),
            Token::Quoted(inside) => return self.column(&unescape(inside)),
            Token::Symbol("(") => {
                return Ok(Expression::Brackets(self.bracketed(|parser| parser.arithmetic(0))?.into()));
            }
            _ => return Err(self.unexpected("a column's name")),
        };
        self.next += 1;
        Ok(constant)
    }

    fn column(&mut self, name: &str) -> Result<Expression> {
        self.next += 1;
        Ok(Expression::Column(match self.scope {
            Some(Scope { names, .. }) => names[find_column(names, name)?].clone(),
            None => name.to_owned(),
        }))
    }

    /// The name of the function whose call starts here.
    fn function(&self) -> Option<&'a str> {
        match (self.peek(0), self.peek(1)) {
            (Token::Word(name), Token::Symbol("(")) => Some(without_module(name)),
            _ => None,
        }
    }

    fn bracketed<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(Error::Limit(format!(
                "the formula nests deeper than the limit of {MAX_NESTING} brackets"
            )));
        }
        let parsed = inside(self)?;
        self.nesting -= 1;
        self.expect(")")?;
        Ok(parsed)
    }

    fn operator(&mut self, symbols: &[&str]) -> Result<Option<&'static str>> {
        let symbol = self.take(symbols);
        self.operators += usize::from(symbol.is_some());
        if self.operators > MAX_OPERATORS {
            return Err(Error::Limit(format!("a term has more than the limit of {MAX_OPERATORS} operators")));
        }
        Ok(symbol)
    }

    fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens.get(self.next + ahead).map_or(Token::End, |(_, token)| *token)
    }

    fn take(&mut self, symbols: &[&str]) -> Option<&'static str> {
        let Token::Symbol(symbol) = self.peek(0) else { return None };
        symbols.contains(&symbol).then(|| {
            self.next += 1;
            symbol
        })
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        self.take(&[symbol]).map(drop).ok_or_else(|| self.unexpected(symbol))
    }

    fn unexpected(&self, expected: &str) -> Error {
        let hint = match self.peek(0) {
            Token::Symbol("|") => "; name a grouping column with the group option",
            Token::Word(_) | Token::Number(_) | Token::Symbol("[") => {
                "; put a name with spaces or signs between `back quotes`"
            }
            _ => "",
        };
        self.error(&format!("expected {expected}{hint}"))
    }

    fn error(&self, problem: &str) -> Error {
        syntax_error(self.text, self.tokens[self.next].0, problem)
    }
}

fn plain(input: Expression) -> Factor {
    Factor { label: input.to_string(), input, kind: Kind::Plain }
}

fn without_module(name: &str) -> &str {
    ["np.", "numpy.", "math."].iter().find_map(|module| name.strip_prefix(module)).unwrap_or(name)
}
