//! Table files in the forms that people save them.

use std::fmt::Write;

use plurifit::data::{Column, Design, Formula, Table};
use plurifit::io::{TableSource, extend_rows, write_table};
use plurifit::{Error, Result, Runtime};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn open(bytes: impl AsRef<[u8]>) -> Result<TableSource> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("table"), bytes).unwrap();
    TableSource::open(&folder.path().join("table"))
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Table> {
    open(bytes)?.read(None, &Runtime::new(2))
}

fn written(table: &Table) -> String {
    let mut text = Vec::new();
    write_table(table, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// The table as clean text, or the message that refuses it or its column `x`.
fn outcome(bytes: impl AsRef<[u8]>) -> String {
    let table = read(bytes).and_then(|table| match table.column("x") {
        Ok(_) => table.numbers("x").map(|_| written(&table)),
        Err(_) => Ok(written(&table)),
    });
    table.unwrap_or_else(|error| error.to_string())
}

/// The rows of `text`, extended by twice its column `x`.
fn doubled(text: &str, threads: usize) -> Result<String> {
    let double =
        |batch: &Table| Ok(vec![Column::Numbers(batch.numbers("x")?.iter().map(|x| 2.0 * x).collect())]);
    let mut out = Vec::new();
    extend_rows(&open(text)?, &["x".into()], &[".twice".into()], double, &mut out, &Runtime::new(threads))?;
    Ok(String::from_utf8(out).unwrap())
}

/// A header and enough rows for several blocks.
fn long_table(header: &str, row: impl Fn(usize) -> String) -> String {
    (0..LONG).fold(format!("{header}\n"), |text, index| text + &row(index) + "\n")
}
const LONG: usize = 60_000;

#[test]
fn every_form_gives_the_same_table() {
    let clean = "x,y\n1.5,-2\n3,1250.25\n4,5\n";
    let forms = [
        clean,
        "\u{feff}x,y\r\n1.5,-2\r\n3,1250.25\r\n4,5",
        "x,y\r1.5,-2\r3,1250.25\r4,5\r",
        "x;y\n1,5;-2\n3;1.250,25\n4;5\n",
        "sep=;\nx;y\n1,5;-2\n3;1 250,25\n4;5\n",
        "x,y\n\"1,5\",-2\n3,\"1250,25\"\n4,5\n",
        "\"x\", \"y\"\n\"1.5\", \"(2)\"\n\"3\", \"1,250.25\"\n \"4\" , \" 5\"\n",
        "x\ty\n1.5\t\u{2212}2\n3\t1250.25\n4\t5\n",
        "x\t\ty\n1.5\t\t-2\n3\t1250.25\n4\t\t5\n",
        "x|y\n---|---\n1.5|-2\n3|1250.25\n4|5\n",
        "    x        y\n  1.5       -2\n  3    1250.25\n  4          5\n",
        "Results of run 3\n\nx y\n1.5 -2\n3 1250.25\n4 5\n",
        "Kiln, second firing, lab 2\nx;y\n1,5;-2\n3;1250,25\n4;5\n",
        "Report,\n,\nx,y\n1.5,-2\n3,1250.25\n4,5\n,\n,\n",
        "Source,Lab\nDate,2024-01-31\n\nx,y\n1.5,-2\n3,1250.25\n4,5\n",
        "# made by hand, in 2024\nx,y\n1.5,-2\n\n  \n# then, later\n3,1250.25\n4,5\n\n",
        "# x y\n1.5 -2\n3 1250.25\n4 5\n",
        "# x,y\n1.5,-2\n3,1250.25\n4,5\n",
        "x,y\n(cm),kg\n1.5,-2\n3,1250.25\n4,5\n",
        "Input,Output\nx,y\n1.5,-2\n3,1250.25\n4,5\n",
        "x,y,\n1.5,-2,\n3,1250.25,\n4,5,\n",
        "x,y\n1.5,-2,\n3,1250.25,\n4,5,\n",
        "x,y\n1.5,-2\n3,1250.25\n4,5\nTotal,1253.25\n",
        "```csv\nx,y\n1.5,-2\n3,1250.25\n4,5\n```\n",
    ];
    for form in forms {
        assert_eq!(outcome(form), clean, "{form:?}");
    }
    let utf16 = || "\u{feff}x\ty\r\n1.5\t-2\r\n3\t1250.25\r\n4\t5\r\n".encode_utf16();
    assert_eq!(outcome(utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), clean);
    assert_eq!(outcome(utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()), clean);
}

#[test]
fn headers_gaps_and_notations_are_understood() {
    for (form, clean) in [
        ("1,2\n3,4\n", "V1,V2\n1,2\n3,4\n"),
        ("My title\n1,5;2\n3;4\n", "V1,V2\n1.5,2\n3,4\n"),
        ("NA,NA\n2,3\n4,5\n", "V1,V2\n,\n2,3\n4,5\n"),
        ("a,\nb,3\nc,5\n", "V1,V2\na,\nb,3\nc,5\n"),
        ("1,5 2,5\n3,5 4,5\n", "V1,V2\n1.5,2.5\n3.5,4.5\n"),
        ("% matches\n1 2 3\n4 5 6\n", "V1,V2,V3\n1,2,3\n4,5,6\n"),
        ("a,1\nb,2\n", "V1,V2\na,1\nb,2\n"),
        ("x\n1,5\n2,5\n", "x\n1.5\n2.5\n"),
        ("x\n2024-01-02 03:04\n2024-01-03 03:04\n", "x\n2024-01-02 03:04:00\n2024-01-03 03:04:00\n"),
        ("name\nAda King\nAlan Turing\n", "name\nAda King\nAlan Turing\n"),
        (",x,x,x.1\n0,1,2,3\n", "Unnamed: 0,x,x.2,x.1\n0,1,2,3\n"),
        (",0,1\n0,1.5,2\n1,3,4\n", "Unnamed: 0,0,1\n0,1.5,2\n1,3,4\n"),
        ("site,2019,2020\na,1.5,2\nb,3,4\n", "site,2019,2020\na,1.5,2\nb,3,4\n"),
        ("\"x\" \"y\"\n\"1\" 5 6\n\"2\" 7 8\n", "Unnamed: 0,x,y\n1,5,6\n2,7,8\n"),
        ("body mass   x\n1   2\n3   4\n", "body mass,x\n1,2\n3,4\n"),
        ("x,g\nNA,None\n-,NA\n#DIV/0!,Na\n1,-\n2\n3,+\n", "x,g\n,None\n,\n,Na\n1,-\n2,\n3,+\n"),
        ("x,y\n-,-\n1,2\n", "x,y\n,\n1,2\n"),
        ("| x | y |\n|---|--:|\n| 1 | 2 |\n", "Unnamed: 0,x,y\n,1,2\n"),
        ("g,x\n#f00,1\n#0f0,2\n", "g,x\n#f00,1\n#0f0,2\n"),
        ("g,x\nTotal,1\nMen,2\nTotal,3\n", "g,x\nTotal,1\nMen,2\nTotal,3\n"),
        ("x,tags\n1,a;b\n2,c;d\n", "x,tags\n1,\"a;b\"\n2,\"c;d\"\n"),
        ("x;y\n3.750;1,5\n950;2\n", "x,y\n3750,1.5\n950,2\n"),
        ("x,y\n\"3,750\",1.125\n950,2\n", "x,y\n3750,1.125\n950,2\n"),
        ("x,y\n1/2/2024,1\n1/13/2024,2\n", "x,y\n2024-01-02,1\n2024-01-13,2\n"),
        ("x,y\n1/2/2024,1\n13/1/2024,2\n", "x,y\n2024-02-01,1\n2024-01-13,2\n"),
    ] {
        assert_eq!(outcome(form), clean, "{form:?}");
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    for (form, cause) in [
        (&b""[..], "is empty"),
        (b" \n\n", "is empty"),
        (b"x,y\n", "a header but no rows"),
        (b"x,y\n1,2\n\nabout 3,4\n5,6\n", "line 4: 'about 3' in column 'x' is not a number"),
        (b"x,y\nn.d.,n.d.\n3,4\n5,6\n", "line 2: 'n.d.'"),
        (b"x;y\n1,5;2\n2,5;2\n?!;4\n", "line 4: '?!'"),
        (b"x,y\n1,2\nx,y\n3,4\n5,6\n", "line 3: 'x'"),
        (b"x,y\n01/02/2024,1\n02/03/2024,2\n", "line 2: '01/02/2024' in column 'x' is ambiguous"),
        (b"x;y\n1.234;1\n2.345;2\n", "line 2: '1.234' in column 'x' is ambiguous"),
        (
            b"x,y\n2024-01-31,1\n2024-02-30,2\n2024-03-01,3\n",
            "line 3: '2024-02-30' in column 'x' is not a date",
        ),
        (b"x,y\n1,2\n3,4,5\n6,7\n8,9\n", "line 3 has 3 cells"),
        (b"x,y\n1,5,2\n3,5,4\n", "line 2 has 3 cells"),
        (b"x y z\n1 2 3\n4   6\n7 8 9\n", "line 3 has 2 cells"),
        (b"x,g\n1,a\n2,\"b\n3,c\n4,\"d\"\n", "line 3 has a quote"),
        (b"x,g\n1,a\n2,caf\xe9\n", "line 3 is not UTF-8"),
        (b"PK\x03\x04 and no more", "not a readable xlsx"),
    ] {
        assert!(outcome(form).contains(cause), "{}: {}", String::from_utf8_lossy(form), outcome(form));
    }
    assert!(matches!(read("1,".repeat(10_001)), Err(Error::Limit(_))));
    assert!(matches!(read("1".repeat(5 << 20)), Err(Error::Limit(_))));
}

#[test]
fn blocks_join_up_and_keep_their_lines() {
    let text = long_table("x,note", |row| format!("{row}.5,\"a,\r\n\"\"{}\"", row % 3));
    let table = read(&text).unwrap();
    assert!(table.numbers("x").unwrap().iter().copied().eq((0..LONG).map(|row| row as f64 + 0.5)));
    assert_eq!(table.column("note").unwrap().categories().levels, ["a,\r\n\"0", "a,\r\n\"1", "a,\r\n\"2"]);
    assert_eq!(table.place(LONG - 1), format!("line {}", 2 * LONG));
    let dirty = text + "oops,\n";
    let message = format!("line {}: 'oops' in column 'x' is not a number", 2 * LONG + 2);
    assert_eq!([outcome(&dirty), doubled(&dirty, 2).unwrap_err().to_string()], [message.clone(), message]);
}

#[test]
fn a_late_cell_settles_the_notation_of_the_early_ones() {
    for (early, last, first_value) in
        [("1.250", "0,5", 1250.0), ("2/1/1970", "1/13/1970", 31.0), ("7", "0,5", 7.0)]
    {
        let text = long_table("x;y", |row| format!("{};1", if row + 1 < LONG { early } else { last }));
        assert_eq!(read(&text).unwrap().numbers("x").unwrap()[0], first_value);
        assert!(
            doubled(&text, 2).unwrap().lines().nth(1).unwrap().ends_with(&format!(",{}", 2.0 * first_value))
        );
    }
    let late_dates =
        long_table("y,x", |row| format!("10,{}", if row + 1 < LONG { "" } else { "1970-01-03" }));
    assert!(
        matches!(read(late_dates).unwrap().column("x").unwrap(), Column::Times(days) if days[LONG - 1] == 2.0)
    );
}

#[test]
fn categories_hold_in_batches_that_look_numeric_or_empty() {
    let label = |row: usize| ["01", "", "other"][row * 3 / LONG];
    let source = open(long_table("y,g", |row| format!("{row}.000001,{}", label(row)))).unwrap();
    let runtime = Runtime::new(2);
    let design =
        Design::learn(&Formula::parse("y ~ C(g)").unwrap(), &source.read(None, &runtime).unwrap(), &[])
            .unwrap();
    assert_eq!(design.names(), ["(Intercept)", "C(g)other"]);
    let indicator = |batch: &Table| Ok(vec![Column::Numbers(design.matrix(batch)?[1].to_vec())]);
    let mut out = Vec::new();
    extend_rows(&source, &design.inputs(), &["is".into()], indicator, &mut out, &runtime).unwrap();
    let expected =
        long_table("y,g,is", |row| format!("{row}.000001,{},{}", label(row), ["0", "", "1"][row * 3 / LONG]));
    assert!(out == expected.as_bytes());
}

#[test]
fn extended_rows_keep_their_cells_and_order() {
    let text = "x;.twice;=note\n850000061,728;0;=1+1\n-1,5;0;\"a,\"\"b\"\nNA;0;-2+cmd\n;;\n4;0;-3\n";
    let expected =
        "x,'=note,.twice\n850000061.728,'=1+1,1700000123.456\n-1.5,\"a,\"\"b\",-3\nNA,'-2+cmd,\n,,\n4,-3,8\n";
    assert_eq!(doubled(text, 1).unwrap(), expected);
    let long = long_table("x", |row| row.to_string());
    let expected = long_table("x,.twice", |row| format!("{row},{}", 2 * row));
    assert!([1, 3].iter().all(|&threads| doubled(&long, threads).unwrap() == expected));
}

#[test]
fn an_id_column_shows_in_the_first_rows() {
    let first = open(long_table("y,id", |row| format!("{row},id{row}"))).unwrap().preview(None).unwrap();
    assert!(first.rows() < LONG);
    assert!(matches!(Design::learn(&Formula::parse("y ~ .").unwrap(), &first, &[]), Err(Error::Limit(_))));
}

#[test]
fn only_wanted_columns_are_read_under_their_given_names() {
    let mut source = open("1,2,3\n4,5,6\n").unwrap();
    assert!(!source.has_header());
    source.rename(["x1", "y1"]);
    let table = source.read(Some(&["V3".into(), "X1".into()]), &Runtime::new(1)).unwrap();
    assert_eq!(written(&table), "x1,V3\n1,3\n4,6\n");
}

/// The fixtures were written by openpyxl and pyarrow.
#[test]
fn workbooks_and_parquet_files_give_the_same_table() {
    let clean =
        "when,x,group,ok\n2024-01-31,1.5,\"a, b\",TRUE\n2024-02-01 06:30:00,,c,FALSE\n2024-02-02,-3,,TRUE\n";
    let workbook = include_bytes!("../fixtures/table.xlsx");
    assert_eq!(outcome(workbook), clean);
    assert_eq!(read(workbook).unwrap().place(0), "row 5");
    #[cfg(feature = "parquet")]
    assert_eq!(outcome(include_bytes!("../fixtures/table.parquet")), clean);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_read_or_refused(text in r##"(sep=.\n)?([,;\t| \n\n\r"#.é-]|[0-9]{1,4}|x|NA|---|Total|1/2/24|:30|\n){0,60}"##) {
        if let Ok(table) = read(&text) {
            prop_assert!(table.rows() > 0 && table.columns().iter().all(|column| column.len() == table.rows()));
            if let Ok(extended) = doubled(&text, 1) {
                prop_assert!(extended.lines().count() > table.rows());
            }
        }
    }

    #[test]
    fn dressed_up_tables_keep_every_row(
        rows in prop::collection::vec((-9999..9999, "[a-z]{2,5}[A-Z]( [a-z]{2})?", prop::option::of(0..99u8)), 1..12),
        (separator, end) in ("[,;\t|] ?", "\n|\r\n|\r"),
        title in "(Run 2 of 3\n\n?|# a note, and more\n)?",
        comma in any::<bool>(),
    ) {
        let mark = if comma && !separator.starts_with(',') { "," } else { "." };
        let (mut clean, mut form) = ("x,g,n\n".to_owned(), format!("{title}x{separator}g{separator}n\n"));
        for (x, g, n) in rows {
            let n = n.map_or(String::new(), |n| n.to_string());
            writeln!(clean, "{x}.25,{g},{n}").unwrap();
            writeln!(form, "{x}{mark}25{separator}{g}{separator}{n}").unwrap();
        }
        prop_assert_eq!(outcome(form.replace('\n', &end)), clean);
    }
}
