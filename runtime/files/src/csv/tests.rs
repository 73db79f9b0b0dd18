use vgpu_runtime::{Number, Scalar};

use super::*;
use crate::{Labels, Select, Unit};

const CLEAN: &str = "Symbol,Side,Last Price,Note
ACME,buy,1234.5,
Café,sell,0.125,\"a, \"\"b\"\"\"
acme,B,-7,c
";

fn request(select: Select) -> Request {
    let element = Scalar::F64.into();
    let (labels, missing, range, time) = (None, None, None, None);
    Request {
        element,
        select,
        labels,
        known: false,
        unique: false,
        increasing: false,
        percent: false,
        missing,
        range,
        time,
    }
}

fn column(name: &str) -> Request {
    request(Select::Column(name.into()))
}

fn text(name: &str, set: &str) -> Request {
    Request { labels: Some(set.into()), ..column(name) }
}

fn sets() -> LabelSets {
    let sides = Labels::new(&["buy|b".into(), "sell|s".into()]).unwrap();
    [("sides".into(), sides), ("symbols".into(), Labels::default())].into()
}

/// Each array's shape and values.
type Arrays = Vec<(Vec<usize>, Vec<f64>)>;

fn read_with(
    bytes: impl AsRef<[u8]>,
    requests: &[Request],
    csv: CsvOptions,
    labels: &mut LabelSets,
) -> Result<(Arrays, Lines), String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let options = ReadOptions { format: None, csv, limit: 4 << 20 };
    let found =
        crate::read(file.path(), &options, requests, labels).map_err(|e| format!("{e:#}"))?;
    let arrays = found.arrays.iter().map(|data| {
        let mut values = Vec::new();
        let mut put = |_, bytes: &[u8]| {
            values.extend(Scalar::F64.decode(bytes).into_iter().map(Number::as_f64));
            Ok(())
        };
        data.load(&mut put).unwrap();
        (data.shape.clone(), values)
    });
    Ok((arrays.collect(), found.lines))
}

fn arrays(bytes: impl AsRef<[u8]>, requests: &[Request]) -> Result<Arrays, String> {
    Ok(read_with(bytes, requests, CsvOptions::default(), &mut sets())?.0)
}

fn orders() -> [Request; 3] {
    [text("symbol", "symbols"), text("side", "sides"), column("price|last_price")]
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let semicolons = CLEAN.replace(',', ";").replace('.', ",");
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
    };
    let variants: [Vec<u8>; _] = [
        CLEAN.into(),
        CLEAN.trim_end().into(),
        CLEAN.replace('\n', "\r").into(),
        CLEAN.replace('\n', ",,\r\n,,,\r\n\r\n").into(),
        CLEAN.replace("Symbol,Side,Last Price", "\u{feff}\"SYMBOL\", side ,LAST-PRICE").into(),
        CLEAN.replace("1234.5", "\"1,234.50\"").replace(",buy", ", \"BUY\"").into(),
        CLEAN.replace(',', "|").into(),
        format!("Symbol\nOrders by side, March\n\n{CLEAN}").into(),
        format!("sep=;\nOrders;;;\n{}", semicolons.replace("1234", "1.234")).into(),
        semicolons.clone().into(),
        utf16(&semicolons.replace(';', "\t").replace('\n', "\r\n"), u16::to_le_bytes),
        utf16(CLEAN, u16::to_be_bytes),
        // Text in another encoding does no harm in a column that is not read.
        [&CLEAN.as_bytes()[..CLEAN.len() - 1], b"\xe9\n"].concat(),
    ];
    let wanted = [[0.0, 1.0, 0.0], [0.0, 1.0, 0.0], [1234.5, 0.125, -7.0]];
    for bytes in variants {
        let (mut labels, shown) = (sets(), String::from_utf8_lossy(&bytes));
        let found = read_with(&bytes, &orders(), CsvOptions::default(), &mut labels);
        assert_eq!(
            found.map(|f| f.0),
            Ok(wanted.map(|v| (vec![3], v.to_vec())).to_vec()),
            "{shown}"
        );
        assert_eq!(labels["symbols"].names(), ["ACME", "Café"], "{shown}");
    }
}

#[test]
fn a_bad_row_is_named_by_its_line() {
    for ending in ["\n", "\r\n", "\r"] {
        let start = "Orders\n\nsymbol,side,price,note\nA,buy,1.5,\"two\nlines\"\n\n";
        let file = |rest: &str| format!("{start}{rest}\nB,buy,2,\n").replace('\n', ending);
        for (row, words) in [
            ("A,buy,cheap,", "column price: \"cheap\" is not a number"),
            ("A,buy,,", "column price: the cell is empty, and its buffer has no `missing` value"),
            ("A,buy,NaN,", "column price: NaN is no value"),
            ("A,buy,inf,", "column price: \"inf\" is not a number"),
            ("A,buy,\"2,5\",", "column price: \"2,5\" does not go with decimal points"),
            ("A,hold,1,", "column side: \"hold\" is not one of \"buy\", \"sell\""),
            ("A,buy,1", "it has 3 cells, and the table has 4 columns"),
            ("A,buy,1,5,x", "it has 5 cells"),
            ("A,buy,1,\"open", "a quote is not closed"),
            ("symbol,side,price,note", "column side"),
        ] {
            let error = arrays(file(row), &orders()).unwrap_err();
            assert!(error.starts_with(&format!("line 7: {words}")), "{row}: {error}");
        }
        let lines =
            read_with(file("A,s,3,"), &orders(), CsvOptions::default(), &mut sets()).unwrap().1;
        assert_eq!([0, 1, 2, 3].map(|row| lines.of(row)), [Some(4), Some(7), Some(8), None]);
    }
}

#[test]
fn a_column_s_own_rules_hold() {
    let whole = Request { element: Scalar::U8.into(), ..column("a") };
    for (file, request, words) in [
        ("a\n2.5", whole.clone(), "line 2: column a: 2.5 does not fit u8"),
        ("a\n256", whole, "line 2: column a: 256 does not fit u8"),
        ("a\n-5", Request { range: Some([1.0, 9.0]), ..column("a") }, "-5 is not from 1 to 9"),
        (
            "a\nx\nX",
            Request { unique: true, ..text("a", "symbols") },
            "line 3: column a: \"X\" comes twice",
        ),
        ("a\nx", Request { known: true, ..text("a", "symbols") }, "\"x\" is not one of"),
        ("a\n1/2/2024", Request { time: Some(Unit::Seconds), ..column("a") }, "which is the day"),
        ("date\n45352", Request { time: Some(Unit::Seconds), ..column("date") }, "may count days"),
        ("day,a\nMon,1\nTotal,1", column("a"), "line 3: the last row seems to sum up the others"),
        (
            "a\n1\n2\n2",
            Request { increasing: true, ..column("a") },
            "line 4: column a: it is not after",
        ),
        ("a\n5%", column("a"), "\"5%\" is not a number"),
        ("a;b\n1.234;1", column("a"), "\"1.234\" may be 1.234 or 1234"),
        ("b,c\n1,2", column("a"), "it has no column a, only \"b\", \"c\""),
        ("a,a\n1,2", column("a"), "it has more than one column a"),
        ("", column("a"), "it is empty"),
        ("a\0,\0b\0", column("a"), "it is not text"),
    ] {
        let error = arrays(file, &[request]).unwrap_err();
        assert!(error.contains(words), "{file}: {error}");
    }
    let gaps = Request { missing: Some(Number::Int(-1)), range: Some([1.0, 9.0]), ..column("a") };
    assert_eq!(arrays("a,b\n,1\nN/A,1\n3,1", &[gaps]).unwrap()[0].1, [-1.0, -1.0, 3.0]);
    let rounded = Request { element: Scalar::F32.into(), range: Some([0.0, 0.1]), ..column("a") };
    assert!(arrays("a\n0.1\n0.1", &[rounded]).is_ok());
    let rates = Request { percent: true, increasing: true, ..column("a") };
    assert_eq!(arrays("a;b\n5;x\n99,9 %;x", &[rates]).unwrap()[0].1, [5.0, 99.9]);
    // A later number shows what an earlier one meant.
    assert_eq!(arrays("a;b\n1.234;x\n2,5;x", &[column("a")]).unwrap()[0].1, [1234.0, 2.5]);
    assert_eq!(arrays("a\n1,5\n2", &[column("a")]).unwrap()[0].1, [1.5, 2.0]);
    assert_eq!(arrays("a,b\n", &[column("a")]).unwrap()[0].0, [0]);
}

#[test]
fn a_matrix_needs_no_header_and_a_doubtful_one_is_refused() {
    let whole = [request(Select::Whole)];
    for file in [
        "1.5,2\n3,4\n",
        "# made by savetxt\n1.5e+00   2.0e+00\n 3 4\n",
        "x;y\n1,5;2\n3;4",
        "A title\nx\ty\n1.5\t2\n3\t4",
        ",0,1\n0,1.5,2\n1,3,4\n",
    ] {
        assert_eq!(
            arrays(file, &whole),
            Ok(vec![(vec![2, 2], vec![1.5, 2.0, 3.0, 4.0])]),
            "{file}"
        );
    }
    for file in ["0,1\n3,4\n", "1,x\n3,4\n", "value\n1,5\n2,5\n"] {
        assert!(arrays(file, &whole).unwrap_err().contains("set the input's `header`"), "{file}");
    }
    for (header, rows) in [(true, 1), (false, 2)] {
        let options = CsvOptions { header: Some(header), decimal: None };
        assert_eq!(read_with("0,1\n3,4", &whole, options, &mut sets()).unwrap().0[0].0, [rows, 2]);
    }
}

#[test]
fn a_wide_table_names_its_columns_and_the_next_is_lined_up_with_it() {
    let wide = [Request {
        labels: Some("symbols".into()),
        ..request(Select::Except(vec!["date".into()]))
    }];
    let mut labels = sets();
    let mut read = |file, requests: &[Request]| {
        read_with(file, requests, CsvOptions::default(), &mut labels)
            .map(|found| found.0[0].1.clone())
    };
    assert_eq!(read("Prices\nDate,7203,X\n2024-03-01,1,2", &wide), Ok(vec![1.0, 2.0]));
    assert_eq!(read("date,x,other,7203\n0,3,4,5", &wide), Ok(vec![5.0, 3.0]));
    assert_eq!(read("date,x\n1,2", &wide), Err("it has no column 7203".into()));
    assert!(read("a\nY", &[text("a", "symbols")]).unwrap_err().contains("\"Y\" is not one of"));
}

#[test]
fn a_long_table_loads_whole_and_one_past_a_limit_is_refused() {
    let rows = |count| (0..count).fold("a\n".to_owned(), |text, row| text + &format!("{row}\n"));
    let values = arrays(rows(200_000), &[column("a")]).unwrap().remove(0).1;
    assert!(values.into_iter().eq((0..200_000).map(f64::from)));
    let error = arrays(rows(600_000), &[column("a")]).unwrap_err();
    assert!(error.contains("more than the 524288 rows that fit"), "{error}");
    assert!(arrays(vec![b'x'; 17 << 20], &[column("a")]).unwrap_err().contains("over 16 MiB"));
}
