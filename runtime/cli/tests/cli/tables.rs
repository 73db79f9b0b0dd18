//! Tables and raw bytes through a program, and the names that come with them.

use std::fs;

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::Folder;

const ORDERS: &str = "
inputs:
  orders:
    text: |
      time,symbol,side,price
      2024-03-01T09:30:00Z,ACME,buy,10.5
      2024-03-01T09:30:00.25Z,\"B,C\",s,0.1
      2024-03-01T09:31:00Z,acme,sell,
labels: {symbols: [], sides: [buy|b, sell|s]}
derived: {last: orders - 1, orders: len(price)}
buffers:
  time: {dtype: i64, input: orders, column: time, time: ms}
  symbol: {dtype: i32, input: orders, column: symbol, labels: symbols}
  side: {dtype: u8, input: orders, column: side, labels: sides}
  price: {dtype: f32, input: orders, column: price, missing: 0}
  count: {dtype: u32, values: [2]}
  perSymbol: {dtype: u8, shape: [len(symbols), 2], fill: 171}
outputs:
  - file: first.csv
    rows: count[0]
    columns: [{buffer: time, time: ms}, {buffer: symbol, labels: symbols}, {buffer: side, labels: sides, header: way}, {buffer: price}]
  - file: symbols.csv
    columns: [{labels: symbols}, {buffer: perSymbol, headers: sides}, {buffer: perSymbol, hex: true, header: hex}]
results:
  - {name: last, value: 'symbol[last]', labels: symbols}
  - {name: second, value: 'price[1]'}
  - {name: sells, where: side == 1}
  - {name: none, where: price < 0}
  - {name: named, where: perSymbol > 0, labels: symbols}
  - {name: bytes, hex: count}
checks:
  - {name: there are orders, expect: orders > 1}
  - {name: a buy has a price, expect: (side == 0) <= (price > 0), before: true}";

#[test]
fn a_table_goes_in_as_codes_and_comes_out_as_text() {
    let folder = Folder::new();
    let read = |name: &str| fs::read_to_string(folder.path("out/test").join(name)).unwrap();
    assert!(folder.run(ORDERS, &[]).ok().contains("result  sells: 2: 1, 2\n"));
    assert_eq!(
        read("first.csv"),
        "time,symbol,way,price\n2024-03-01T09:30:00Z,ACME,buy,10.5\n\
         2024-03-01T09:30:00.25Z,\"B,C\",sell,0.1\n"
    );
    assert_eq!(
        read("symbols.csv"),
        "symbols,buy,sell,hex\nACME,171,171,abab\n\"B,C\",171,171,abab\n"
    );
    let results = folder.report()["results"].as_array().unwrap().clone();
    let named = "4: ACME[0], ACME[1], B,C[0], B,C[1]";
    let values: Vec<_> = results.iter().map(|result| &result["value"]).collect();
    assert_eq!(values, ["ACME", "0.1", "2: 1, 2", "0", named, "02000000"]);

    let mine = "My orders\r\n\r\nPRICE;Side;Symbol;Time\r\n1,5;B;X;5\r\n2;S;X;6\r\n";
    folder.write("mine.csv", mine);
    folder.run(ORDERS, &["--input", "orders=mine.csv"]).ok();
    assert!(
        read("first.csv").ends_with("00.005Z,X,buy,1.5\n1970-01-01T00:00:00.006Z,X,sell,2.0\n")
    );
    let (report, checksum) = (folder.report(), format!("sha256:{:x}", Sha256::digest(mine)));
    assert_eq!(report["inputs"], json!([{"name": "orders", "checksum": checksum}]));
    assert!(report["peakMemoryBytes"].as_u64().unwrap() > 1 << 20);
    assert!(report["deviceMemoryBytes"].is_u64() && report["cpuSeconds"].is_f64());
    assert!(report["startedAt"].is_string() && report["finishedAt"].is_string());
}

#[test]
fn a_fault_in_the_data_is_found_before_the_steps() {
    let folder = Folder::new();
    for (rows, words, reason) in [
        ("1,X,b,1\n\n2,X,b,\n", "first at [1] (mine.csv, line 4), where 1 <= 0", "CheckFailed"),
        ("", "there are orders: 0 > 1 is false", "CheckFailed"),
        ("1,X,hold,1\n", "inputs.orders: cannot load mine.csv: line 2: column side", "InputError"),
    ] {
        folder.write("mine.csv", format!("time,symbol,side,price\n{rows}"));
        folder.run(ORDERS, &["--input", "orders=mine.csv"]).fails(2, words);
        assert_eq!(folder.report()["error"]["reason"], reason);
        assert!(!folder.path("out/test/first.csv").exists());
    }
    folder.run(ORDERS, &["--input", "order=mine.csv"]).fails(2, "the inputs and buffers are");
    for (old, new, words) in [
        ("values: [2]", "values: [4]", "rows is 4, and time has only 3"),
        ("orders: len(price)", "orders: last", "depends on itself"),
        ("{labels: symbols}, ", "{buffer: side}, ", "side has 3 rows, and perSymbol has 2"),
        ("headers: sides", "labels: sides", "row 0 of perSymbol: 171 is not the code of one of 2"),
        ("file: symbols.csv", "file: symbols.npz", "are for CSV and Arrow"),
    ] {
        folder.run(&ORDERS.replace(old, new), &[]).fails(2, words);
    }
}

#[test]
fn a_file_takes_the_place_of_any_buffer_s_contents_and_shape() {
    let program = "
inputs: {wide: {}, blob: {format: raw, text: \"ab\\n\\ncde\"}}
labels: {assets: []}
buffers:
  prices: {dtype: f64, shape: [5, 2], fill: 1, input: wide, except: [date], labels: assets}
  list: {dtype: i32, values: [1, 2]}
  bytes: {dtype: u8, input: blob}
  starts: {dtype: u32, input: blob, lines: true}
outputs:
  - {file: prices.csv, rows: 1, columns: [{buffer: prices, headers: assets}]}
  - {file: list.npy, buffer: list}
  - {file: starts.npy, buffer: starts}
  - {file: cut.lz4, format: raw, buffer: bytes, rows: 'min(starts[-1], 4)'}";
    let folder = Folder::new();
    let read = |name: &str| fs::read_to_string(folder.path("out/test").join(name)).unwrap();
    folder.run(program, &[]).ok();
    assert_eq!([read("prices.csv"), read("cut.lz4")], ["assets0,assets1\n1.0,1.0\n", "ab\n\n"]);
    assert_eq!(folder.npy::<u32>("starts.npy").1, [0, 3, 4, 7]);

    folder.write("wide.csv", "date,A,B,C\n2024-03-01,1,2,3\n");
    folder.write("list.txt", "7\n8\n9\n");
    folder.write("empty.npy", "");
    folder
        .run(program, &["--input=wide=wide.csv", "--input=list=list.txt", "--input=blob=empty.npy"])
        .ok();
    assert_eq!([read("prices.csv"), read("cut.lz4")], ["A,B,C\n1.0,2.0,3.0\n", ""]);
    assert_eq!(folder.npy::<i32>("list.npy"), (vec![3], vec![7, 8, 9]));
    folder.write("list.txt", "7,8\n9,10\n");
    folder
        .run(program, &["--input=list=list.txt"])
        .fails(2, "shape [2, 2], and the buffer has 1 axis");
}

#[test]
fn the_manuals_example_runs() {
    let page = fs::read_to_string(crate::repository().join("docs/files.md")).unwrap();
    let job = page.split("```").nth(1).unwrap().strip_prefix("yaml").unwrap();
    let folder = Folder::new();
    assert!(folder.run_file(job, &[]).ok().contains("result  bought: 2100.0\n"));
    let values = fs::read_to_string(folder.path("out/orders/values.csv")).unwrap();
    assert_eq!(values, "symbol,value\nACME,2100.0\nBOLT,3970.0\n");
}
