//! libnd4j's answers for shapes.

use serde_json::Value;
use shapetrie::{DType, Flags, Order, ShapeBuf, shape::Descriptor};

struct Case<'a>(&'a Value);

impl Case<'_> {
    fn int(&self, key: &str) -> i64 {
        self.0[key].as_i64().unwrap_or_else(|| panic!("no integer {key}"))
    }

    fn ints(&self, key: &str) -> Vec<i64> {
        serde_json::from_value(self.0[key].clone()).unwrap_or_else(|_| panic!("no list {key}"))
    }

    fn text(&self, key: &str) -> &str {
        self.0[key].as_str().unwrap_or_else(|| panic!("no text {key}"))
    }

    fn shape(&self, key: &str) -> ShapeBuf {
        ShapeBuf::from_words(&self.ints(key)).unwrap()
    }

    fn dtype(&self) -> DType {
        DType::from_code(self.int("dtype").try_into().unwrap()).unwrap()
    }

    fn order(&self) -> Order {
        Order::from_word(self.text("order").as_bytes()[0].into()).unwrap()
    }

    fn edit_flags(&self) -> ShapeBuf {
        let input = self.shape("input");
        let offset = || Flags::copy_offset(self.int("input_index").try_into().unwrap()).unwrap();
        match self.text("edit") {
            "with_view" => input.with_flags(Flags::VIEW),
            "without_view" => input.without_flags(Flags::VIEW),
            "with_needs_copy" => input.with_flags(Flags::NEEDS_COPY),
            "without_needs_copy" => input.without_flags(Flags::NEEDS_COPY),
            "with_copy_offset" => input.with_flags(offset()),
            "without_copy_offset" => input.without_flags(offset()),
            "without_all_copy_offsets" => input.without_flags(Flags::ALL_COPY_OFFSETS),
            "view_with_offset" => input.with_flags(Flags::VIEW | offset()),
            "with_flags" => input
                .without_flags(Flags::from_options(self.int("unset")))
                .with_flags(Flags::from_options(self.int("set"))),
            other => panic!("unknown edit {other}"),
        }
    }

    fn check_descriptor(&self, descriptor: &Descriptor) -> ShapeBuf {
        let code = descriptor.validate().map_or_else(|defects| defects.code(), |()| 0);
        assert_eq!(i64::from(code), self.int("validate"));
        assert_eq!(descriptor.len(), self.int("arr_length"));
        assert_eq!(descriptor.alloc_len(), self.int("alloc_length"));
        descriptor.to_buf()
    }

    /// The shape that the case makes, after checking whatever else it expects.
    fn run(&self) -> Option<ShapeBuf> {
        let input = || self.shape("input");
        let axes = || self.ints("axes");
        Some(match self.text("op") {
            "create" => ShapeBuf::dense(self.dtype(), self.order(), &self.ints("dims")).unwrap(),
            "scalar" => ShapeBuf::scalar(self.dtype()),
            "empty" => ShapeBuf::empty(self.dtype()),
            "vector" => ShapeBuf::vector(self.dtype(), self.int("length")).unwrap(),
            "decode_dtype" => {
                let dtype = DType::from_options(self.int("options")).unwrap();
                assert_eq!((dtype, dtype.size() as i64), (self.dtype(), self.int("size")));
                return None;
            }
            "normalize" => input().normalized(),
            "descriptor" => {
                let (dims, strides, ews) =
                    (self.ints("dims"), self.ints("strides"), self.int("ews"));
                if let Err(defects) = Descriptor::validate_parts(self.order(), &dims, &strides, ews)
                {
                    assert_eq!(i64::from(defects.code()), self.int("validate"));
                    return None;
                }
                let made = Descriptor::new(self.dtype(), self.order(), &dims, &strides, ews);
                self.check_descriptor(&made.unwrap())
            }
            "padded" => {
                let (dims, paddings) = (self.ints("dims"), self.ints("paddings"));
                let made = Descriptor::padded(self.dtype(), self.order(), &dims, &paddings);
                self.check_descriptor(&made.unwrap())
            }
            "cast" => input().cast(self.dtype()),
            "retype" => input().to_dense(self.dtype(), input().order()),
            "flags" => self.edit_flags(),
            "broadcast" => {
                self.shape("min").broadcast_to_rank(self.shape("max").rank(), &axes()).unwrap()
            }
            "reduce" => input().remove_unit_axes(&axes()).unwrap(),
            "sub_array" => input().sub_array(&axes()).unwrap(),
            "tad" => {
                let tad = match self.0["keep_unities"].as_bool().unwrap() {
                    true => input().tad_keeping_rank(&axes()).unwrap(),
                    false => input().tad(&axes()).unwrap(),
                };
                assert_eq!(tad.offsets().collect::<Vec<_>>(), self.ints("offsets"));
                assert_eq!(tad.count(), self.ints("offsets").len() as i64);
                tad.shape().to_buf()
            }
            other => panic!("unknown op {other}"),
        })
    }
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn match_libnd4j() {
    crate::for_each_line("vectors/shape-info.jsonl", |line| {
        let case = Case(line);
        let Some(shape) = case.run() else { return };
        match shape.six_word_form() {
            Some(words) if case.text("era") == "dev" => assert_eq!(words[..], case.ints("words")),
            _ => assert_eq!(shape.words(), case.ints("words")),
        }
        assert_eq!(case.shape("words"), shape);
    });
}
