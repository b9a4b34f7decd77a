//! The parts of `onnx.proto` that are written, with its field numbers.

use prost::Message;

/// This and the next three are values of `TensorProto.DataType`.
pub const FLOAT: i32 = 1;
pub const INT64: i32 = 7;
pub const BOOL: i32 = 9;
pub const DOUBLE: i32 = 11;

#[derive(Message)]
pub struct Model {
    #[prost(int64, tag = 1)]
    pub ir_version: i64,
    #[prost(string, tag = 2)]
    pub producer_name: String,
    #[prost(string, tag = 6)]
    pub doc_string: String,
    #[prost(message, required, tag = 7)]
    pub graph: Graph,
    #[prost(message, required, tag = 8)]
    pub opset_import: OperatorSet,
    #[prost(message, repeated, tag = 14)]
    pub metadata_props: Vec<Entry>,
}

#[derive(Message)]
pub struct OperatorSet {
    #[prost(string, required, tag = 1)]
    pub domain: String,
    #[prost(int64, tag = 2)]
    pub version: i64,
}

#[derive(Message)]
pub struct Entry {
    #[prost(string, tag = 1)]
    pub key: String,
    #[prost(string, tag = 2)]
    pub value: String,
}

#[derive(Message)]
pub struct Graph {
    #[prost(message, repeated, tag = 1)]
    pub node: Vec<Node>,
    #[prost(string, tag = 2)]
    pub name: String,
    #[prost(message, repeated, tag = 5)]
    pub initializer: Vec<Tensor>,
    #[prost(message, required, tag = 11)]
    pub input: ValueInfo,
    #[prost(message, required, tag = 12)]
    pub output: ValueInfo,
}

#[derive(Message)]
pub struct Node {
    #[prost(string, repeated, tag = 1)]
    pub input: Vec<String>,
    #[prost(string, tag = 2)]
    pub output: String,
    #[prost(string, tag = 4)]
    pub op_type: String,
    #[prost(message, optional, tag = 5)]
    pub attribute: Option<Attribute>,
}

#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(int64, optional, tag = 3)]
    i: Option<i64>,
    #[prost(int64, repeated, tag = 8)]
    ints: Vec<i64>,
    #[prost(int32, tag = 20)]
    kind: i32,
}

impl Attribute {
    pub fn integer(name: &str, value: i64) -> Self {
        Self { name: name.into(), i: Some(value), ints: Vec::new(), kind: 2 }
    }

    pub fn integers(name: &str, values: &[i64]) -> Self {
        Self { name: name.into(), i: None, ints: values.into(), kind: 7 }
    }
}

#[derive(Message)]
pub struct Tensor {
    #[prost(int64, repeated, tag = 1)]
    pub dims: Vec<i64>,
    #[prost(int32, tag = 2)]
    pub data_type: i32,
    #[prost(string, tag = 8)]
    pub name: String,
    /// Little-endian.
    #[prost(bytes, tag = 9)]
    pub raw_data: Vec<u8>,
}

#[derive(Message)]
pub struct ValueInfo {
    #[prost(string, tag = 1)]
    name: String,
    #[prost(message, required, tag = 2)]
    kind: Type,
}

impl ValueInfo {
    /// A table of any number of rows.
    pub fn table(name: &str, elem_type: i32, columns: usize) -> Self {
        let dim = vec![
            Dimension { dim_value: 0, dim_param: "rows".into() },
            Dimension { dim_value: columns as i64, dim_param: String::new() },
        ];
        Self {
            name: name.into(),
            kind: Type { tensor_type: TensorType { elem_type, shape: Shape { dim } } },
        }
    }
}

#[derive(Message)]
struct Type {
    #[prost(message, required, tag = 1)]
    tensor_type: TensorType,
}

#[derive(Message)]
struct TensorType {
    #[prost(int32, tag = 1)]
    elem_type: i32,
    #[prost(message, required, tag = 2)]
    shape: Shape,
}

#[derive(Message)]
struct Shape {
    #[prost(message, repeated, tag = 1)]
    dim: Vec<Dimension>,
}

#[derive(Message)]
struct Dimension {
    #[prost(int64, tag = 1)]
    dim_value: i64,
    #[prost(string, tag = 2)]
    dim_param: String,
}
