#![no_main]

use rbf_io::{ModelFormat, decode_model, encode_model};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A hostile file has the right checksum.
    let mut bytes = bytes.to_vec();
    if bytes.len() > 16 && bytes[0] == 0x89 {
        let checksum = crc32fast::hash(&bytes[16..]);
        bytes[12..16].copy_from_slice(&checksum.to_le_bytes());
    }
    let Ok(model) = decode_model(&bytes) else { return };
    let (inputs, mut outputs) = (vec![0.5; model.inputs.len()], vec![0.0; model.outputs.len()]);
    model.evaluator::<f64>().unwrap().predict_row(&inputs, &mut outputs).unwrap();
    for format in [ModelFormat::Json, ModelFormat::Binary] {
        assert_eq!(decode_model(&encode_model(&model, format).unwrap()).unwrap(), model);
    }
});
