#![no_main]

use rbf_io::{TableOptions, TableReader};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = TableOptions { expected: &["y"][..bytes.len() % 2], decimal: None };
    if let Ok(table) =
        TableReader::new("table", bytes, &options).and_then(|r| r.read_measurements(&[], true))
    {
        assert!(table.columns.iter().all(|column| column.len() == table.row_count()));
    }
});
