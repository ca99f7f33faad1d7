//! Formulas and design matrices. Expected names and values are those of R 4's `model.matrix`.

use plurifit::Error;
use plurifit::data::{Column, Design, Formula, Learned, Table};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn numbers(values: &[f64]) -> Column {
    Column::Numbers(values.to_vec())
}

/// One label for each word; `?` is missing.
fn labels(words: &str) -> Column {
    Column::Text(words.split(' ').map(|word| (word != "?").then_some(word)).collect())
}

fn table<const N: usize>(columns: [(&str, Column); N]) -> Table {
    Table::new(columns.map(|(name, column)| (name.to_owned(), column)).into()).unwrap()
}

fn sample() -> Table {
    table([
        ("y", numbers(&[2.0, 4.0, 3.0, 8.0, 9.0, 7.0, 12.0, 15.0])),
        ("x", numbers(&[0.5, 1.0, 2.0, 3.5, 4.0, 6.0, 7.5, 10.0])),
        ("z", numbers(&[3.0, 1.0, 4.0, 1.0, 5.0, 9.0, 2.0, 6.0])),
        ("g", labels("b a c a b c a b")),
        ("h", labels("u v u v v u u v")),
    ])
}

fn learn(formula: &str, table: &Table) -> plurifit::Result<Design> {
    Design::learn(&Formula::parse(formula)?, table, &[])
}

fn failure(formula: &str, table: &Table) -> Error {
    learn(formula, table).and_then(|design| design.matrix(table).and(design.response(table))).unwrap_err()
}

#[track_caller]
fn assert_row(design: &Design, table: &Table, row: usize, expected: &[f64]) {
    let found: Vec<f64> = design.matrix(table).unwrap().iter().map(|column| column[row]).collect();
    let is_close =
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-11);
    assert!(is_close, "{}: {found:?} is not {expected:?}", design.formula());
}

#[test]
fn matrices_are_those_of_r() {
    // The formula's right side, the names, the term of each column, and the fifth row.
    let cases = "
        x*z | (Intercept);x;z;x:z | 0 1 2 3 | 1 4 5 20
        (x+z+h)^2 | (Intercept);x;z;hv;x:z;x:hv;z:hv | 0 1 2 3 4 5 6 | 1 4 5 1 20 4 5
        (x+z+h)^3 - x:z | (Intercept);x;z;hv;x:hv;z:hv;x:z:hu;x:z:hv | 0 1 2 3 4 5 6 6 | 1 4 5 1 4 5 0 20
        g*h | (Intercept);gb;gc;hv;gb:hv;gc:hv | 0 1 1 2 3 3 | 1 1 0 1 1 0
        g - 1 | ga;gb;gc | 1 1 1 | 0 1 0
        -1 + x + g + h | x;ga;gb;gc;hv | 1 2 2 2 3 | 4 0 1 0 1
        x:g | (Intercept);x:ga;x:gb;x:gc | 0 1 1 1 | 1 0 4 0
        x + g:x | (Intercept);x;x:gb;x:gc | 0 1 2 2 | 1 4 4 0
        g:h - 1 | ga:hu;gb:hu;gc:hu;ga:hv;gb:hv;gc:hv | 1 1 1 1 1 1 | 0 0 0 0 1 0
        g/x | (Intercept);gb;gc;ga:x;gb:x;gc:x | 0 1 1 2 2 2 | 1 1 0 0 4 0
        h + h:g | (Intercept);hv;hu:gb;hv:gb;hu:gc;hv:gc | 0 1 2 2 2 2 | 1 1 0 1 0 0
        . - g | (Intercept);x;z;hv | 0 1 2 3 | 1 4 5 1
        0 + x:g + h | hu;hv;x:ga;x:gb;x:gc | 1 1 2 2 2 | 0 1 0 4 0
        poly(x,1) | (Intercept);poly(x, 1) | 0 1 | 1 -0.035619908943
        0+poly(x,2,raw=True) | poly(x, 2, raw = TRUE)1;poly(x, 2, raw = TRUE)2 | 1 1 | 4 16
        I(x**2)+I((x-1)/z*2) | (Intercept);I(x^2);I((x - 1)/z * 2) | 0 1 2 | 1 16 1.2
        np.log(z+1) + I(-x^2) | (Intercept);log(z + 1);I(-x^2) | 0 1 2 | 1 1.791759469228 -16";
    for case in cases.lines().skip(1) {
        let [right, names, terms, row] = case.split(" | ").collect::<Vec<_>>()[..] else { panic!("{case}") };
        let design = learn(&format!("y ~ {right}"), &sample()).unwrap();
        assert_eq!(design.names().join(";"), names);
        assert_eq!(
            design.term_of_column(),
            terms.split(' ').map(|n| n.parse().unwrap()).collect::<Vec<usize>>()
        );
        assert_row(&design, &sample(), 4, &row.split(' ').map(|n| n.parse().unwrap()).collect::<Vec<_>>());
    }
}

#[test]
fn bases_predict_as_in_r_after_saving() {
    let restored = |formula| {
        let design = learn(formula, &sample()).unwrap();
        let saved = serde_json::to_string(design.learned()).unwrap();
        Design::restore(&design.formula(), serde_json::from_str(&saved).unwrap()).unwrap()
    };
    let new = table([("x", numbers(&[-1.0, 3.0, 10.0, 12.0]))]);
    let poly = restored("y ~ 0 + poly(x, 3)");
    assert_row(&poly, &new, 0, &[-0.605538452032546, 1.086112380880006, -2.199683065294455]);
    assert_row(&poly, &new, 1, &[-0.149603617560982, -0.241038290818926, 0.417951544577441]);
    let cubic = restored("y ~ 0 + bs(x, df=5)");
    assert_eq!(cubic.names()[4], "bs(x, df = 5)5");
    assert_row(&cubic, &new, 0, &[-5.30445526159334, 0.981831622754866, -0.0367513611615245, 0.0, 0.0]);
    assert_row(
        &cubic,
        &new,
        1,
        &[0.1919283765825, 0.640867609325475, 0.166419700366535, 0.00078431372549, 0.0],
    );
    assert_row(&cubic, &new, 2, &[0.0, 0.0, 0.0, 0.0, 1.0]);
    assert_row(
        &cubic,
        &new,
        3,
        &[0.0, -0.02406015037594, 0.446373075546, -2.3377648202138, 2.91545189504373],
    );
    assert_row(&restored("y ~ 0 + bs(x, degree=1, knots=[5, 2])"), &new, 3, &[0.0, -0.4, 1.4]);
}

#[test]
fn learning_ignores_row_order_and_incomplete_rows() {
    let formula = "y ~ poly(x, 2) + bs(x, df=4) + g";
    let clean = table([
        ("y", numbers(&[1.0, 2.0, 3.0, 4.0])),
        ("x", numbers(&[0.1, 0.7, 0.2, 1.3])),
        ("g", labels("b a b a")),
    ]);
    let gappy = table([
        ("y", numbers(&[4.0, f64::NAN, 3.0, 2.0, 9.0, 1.0])),
        ("x", numbers(&[1.3, 50.0, 0.2, 0.7, 60.0, 0.1])),
        ("g", labels("a rare b a ? b")),
    ]);
    let design = learn(formula, &gappy).unwrap();
    assert_eq!(design.matrix(&clean).unwrap(), learn(formula, &clean).unwrap().matrix(&clean).unwrap());
    let last = design.matrix(&gappy).unwrap().pop().unwrap();
    assert!(last[1].is_nan() && last[4].is_nan() && last[2] == 1.0);
}

#[test]
fn names_may_be_quoted_or_in_another_case() {
    let data = table([
        ("Body mass", numbers(&[1.0, 100.0])),
        ("a`b", numbers(&[3.0, 4.0])),
        ("2nd", numbers(&[5.0, 6.0])),
        ("w", numbers(&[1.0, 1.0])),
    ]);
    let design = Design::learn(&Formula::parse("log10(Q('body mass')) ~ .").unwrap(), &data, &["W"]).unwrap();
    assert_eq!(design.formula(), r"log10(`Body mass`) ~ `a\`b` + 2nd");
    assert_eq!(design.inputs(), ["a`b", "2nd"]);
    assert_eq!(*design.response(&data).unwrap(), [0.0, 2.0]);
    let typed = Design::restore("y ~ x*z + I(x^2)", Learned::default()).unwrap();
    assert_eq!(
        ["Intercept", "I(x ** 2)", "z:x", "w"].map(|name| typed.position(name)),
        [Some(0), Some(3), Some(4), None]
    );
}

#[test]
fn categories_are_found_again_in_columns_of_another_type() {
    let training = table([("y", labels("no yes no")), ("g", labels("01 02 other"))]);
    let design = learn("y ~ C(g)", &training).unwrap();
    assert_row(&design, &table([("g", numbers(&[2.0, f64::NAN]))]), 0, &[1.0, 1.0, 0.0]);
    let message = design.matrix(&table([("g", labels("01 03"))])).unwrap_err().to_string();
    assert!(message.starts_with("row 2: '03' is a new category of 'C(g)'"), "{message}");
}

#[test]
fn two_numeric_columns_need_no_formula() {
    let (values, infer) = (|| numbers(&[1.0, 2.0]), |table| Formula::infer(&table).map(|f| f.to_string()));
    assert_eq!(
        infer(table([("a", values()), ("g", labels("u v")), ("b c", values())])).unwrap(),
        "`b c` ~ a"
    );
    assert_eq!(infer(table([("Unnamed: 0", values()), ("y", values()), ("x", values())])).unwrap(), "y ~ x");
    assert_eq!(
        infer(table([("flow", values()), ("day", Column::Times(vec![1.0, 2.0]))])).unwrap(),
        "flow ~ day"
    );
    assert!(infer(sample()).unwrap_err().to_string().contains("'y', 'x', 'z', 'g', 'h'"));
}

#[test]
fn mistakes_name_their_cause() {
    for (formula, cause) in [
        ("y", "needs a response"),
        ("~ x", "needs a response"),
        ("y ~ x +", "at its end"),
        ("y ~ x^2", "I(x^2)"),
        ("y ~ 2*x", "I(...)"),
        ("y ~ body mass", "back quotes"),
        ("y ~ x | g", "group"),
        ("y ~ tan(x)", "the functions are"),
        ("y ~ y + x", "also a term"),
        ("y ~ xx", "did you mean 'x'"),
        ("y ~ poly(x, 8)", "more distinct values"),
        ("y ~ bs(x, knots=11)", "strictly between"),
        ("y ~ log(z - 1)", "row 2: log(z - 1) has no finite value, as z is 1"),
        ("y ~ bs(I(x - 0.5), knots=1e-320)", "has no finite value"),
        ("y ~ I(1e200 * x):I(1e200 * z):I(0 * x)", "is infinite"),
        ("g ~ x", "row 1: 'b' in column 'g' is not a number"),
    ] {
        let message = failure(formula, &sample()).to_string();
        assert!(message.contains(cause), "{formula}: {message}");
    }
    let dirty = table([("y", numbers(&[1.0, 2.0, f64::INFINITY])), ("x", labels("1 <2 3"))]);
    assert_eq!(failure("y ~ x", &dirty).to_string(), "row 2: '<2' in column 'x' is not a number");
    assert_eq!(failure("y ~ C(x)", &dirty).to_string(), "row 3: column 'y' is infinite");
}

#[test]
fn limits_are_refused() {
    let ids: Vec<f64> = (0..201).map(f64::from).collect();
    let data = table([("y", numbers(&ids)), ("id", numbers(&ids))]);
    let sum = (0..30).map(|power| format!("I(id^{power})")).collect::<Vec<_>>().join("+");
    for formula in [
        "y ~ C(id)".to_owned(),
        "y ~ poly(id, 21)".to_owned(),
        "y ~ poly(id, 20):poly(sqrt(id), 20):bs(id)".to_owned(),
        format!("y ~ ({sum})^30"),
        format!("y ~ {}id", "(".repeat(10_000)),
        format!("y ~ I({}id)", "-".repeat(10_000)),
        format!("y ~ id{}", "+id".repeat(100_000)),
    ] {
        assert!(matches!(failure(&formula, &data), Error::Limit(_)), "{formula:.40}");
    }
}

#[test]
fn what_was_learned_must_fit_the_formula() {
    for (formula, learned) in [
        ("y ~ .", "{}"),
        ("y ~ poly(x, 2)", "{}"),
        ("y ~ poly(x, 1)", r#"{"poly(x, 1)": {"polynomials": {"centres": [0], "scales": [1, 0]}}}"#),
        ("y ~ bs(x)", r#"{"bs(x)": {"splines": {"boundary": [1, 0], "knots": []}}}"#),
        ("y ~ g", r#"{"g": {"categories": {"levels": ["a", "a"]}}}"#),
        ("y ~ x", r#"{"g": {"categories": {"levels": ["a", "b"]}}}"#),
    ] {
        let restored = Design::restore(formula, serde_json::from_str(learned).unwrap());
        assert!(matches!(restored, Err(Error::Model(_))), "{formula}");
    }
}

fn right_side() -> impl Strategy<Value = String> {
    let operands = r"[xzghX.01]|pi|2\.5|`x`|Q\('z'\)|[-()\[,=~`é^]|c\(2,5\)|df=[1-6]|raw=T";
    proptest::string::string_regex(operands).unwrap().prop_recursive(5, 24, 2, |inner| {
        prop_oneof![
            (inner.clone(), r"[-+*:/,^>]|\+|", inner.clone()).prop_map(|(a, operator, b)| a + &operator + &b),
            ("I|log|exp|C|poly|bs||", inner).prop_map(|(function, inside)| format!("{function}({inside})")),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn any_formula_is_refused_or_survives_saving(right in right_side()) {
        let data = sample();
        if let Ok(design) = learn(&format!("y ~ {right}"), &data) {
            let restored = Design::restore(&design.formula(), design.learned().clone()).unwrap();
            prop_assert_eq!(restored.names(), design.names());
            if let Ok(matrix) = design.matrix(&data) {
                prop_assert!(matrix.iter().all(|column| column.iter().all(|value| value.is_finite())));
                prop_assert_eq!(restored.matrix(&data).unwrap(), matrix);
            }
        }
    }
}
