#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = rbf_io::parse_settings(bytes)
        .and_then(|settings| rbf_cli::Config::default().apply(settings));
});
