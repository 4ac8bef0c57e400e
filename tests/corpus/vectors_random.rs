//! libnd4j's answers for its random generators.

use std::fmt::Debug;

use serde_json::Value;
use shapetrie::random::{Algorithm, Distribution, Draw, Generator, Real};

/// A type as the vectors spell it: an integer as it is, a float as its bits.
trait Spelled: Draw + Debug + PartialEq {
    fn read(value: &Value) -> Self;
    fn spell(self) -> Value;
}

macro_rules! spelled {
    ($($type:ty: $read:expr, $spell:expr;)*) => {$(
        impl Spelled for $type {
            fn read(value: &Value) -> Self {
                $read(serde_json::from_value(value.clone()).unwrap())
            }

            fn spell(self) -> Value {
                $spell(self).into()
            }
        }
    )*};
}

spelled! {
    f32: f32::from_bits, f32::to_bits;
    f64: f64::from_bits, f64::to_bits;
    i32: |value| value, |value| value;
    i64: |value| value, |value| value;
}

/// Calls a generic method of a case with the type that `$name` names.
macro_rules! typed {
    ($name:expr, $case:ident.$method:ident($($argument:expr),*)) => {
        match $name.as_str() {
            Some("f32") => $case.$method::<f32>($($argument),*),
            Some("f64") => $case.$method::<f64>($($argument),*),
            Some("i32") => $case.$method::<i32>($($argument),*),
            Some("i64") => $case.$method::<i64>($($argument),*),
            other => panic!("unknown type {other:?}"),
        }
    };
}

struct Case<'a> {
    line: &'a Value,
    generator: Generator,
    /// The `dev` era mixes as the release does, but lets signed draws go negative and has the
    /// `i32` range form that Philox kept.
    dev: bool,
}

impl<'a> Case<'a> {
    fn new(line: &'a Value) -> Self {
        let algorithm = match line["era"].as_str() {
            Some("release" | "dev") => Algorithm::Libnd4j,
            Some("philox") => Algorithm::Philox,
            other => panic!("unknown era {other:?}"),
        };
        let generator = Generator::from_states(i64::read(&line["root"]), i64::read(&line["node"]));
        Self { line, generator: generator.with_algorithm(algorithm), dev: line["era"] == "dev" }
    }

    fn list(&self, key: &str) -> &'a [Value] {
        self.line[key].as_array().unwrap_or_else(|| panic!("no list {key}"))
    }

    fn index(&self) -> u64 {
        i64::read(&self.line["index"]) as u64
    }

    fn compare(&self, found: Value, expected: &Value) {
        if !(self.dev && expected.as_i64().is_some_and(i64::is_negative)) {
            assert_eq!(&found, expected);
        }
    }

    fn at<T: Spelled>(&self, expected: &Value) {
        self.compare(self.generator.at::<T>(self.index()).spell(), expected);
    }

    fn next<T: Spelled>(&mut self, expected: &Value) {
        let found = self.generator.draw::<T>().spell();
        self.compare(found, expected);
    }

    fn range<T: Spelled>(&self) {
        let (from, to) = (&self.line["from"], &self.line["to"]);
        let found = if self.dev && self.line["type"] == "i32" {
            // That form is the released one from 0, moved to `from`.
            let (from, to) = (i32::read(from), i32::read(to));
            (from + self.generator.range_at(self.index(), 0, to - from)).spell()
        } else {
            self.generator.range_at(self.index(), T::read(from), T::read(to)).spell()
        };
        assert_eq!(found, self.line["out"]);
    }

    fn fill<T: Spelled + Real + Default + Into<f64>>(&mut self, gaussian_tolerance: f64) {
        let floats = |list: &[Value]| list.iter().map(T::read).collect::<Vec<_>>();
        let mut values = match self.line.get("input") {
            Some(_) => floats(self.list("input")),
            None => vec![T::default(); i64::read(&self.line["length"]) as usize],
        };
        let name = self.line["dist"].as_str().unwrap();
        let parameters = floats(self.list("params"));
        if let ("uniform", &[from, to]) = (name, &parameters[..]) {
            self.generator.fill_uniform(&mut values, from, to);
        } else {
            self.generator.fill(&mut values, distribution(name, &parameters));
        }

        assert_eq!(values.len(), self.list("out").len());
        for (found, expected) in values.into_iter().zip(self.list("out")) {
            if name == "gaussian" {
                let error = (found.into() - T::read(expected).into()).abs();
                assert!(error <= gaussian_tolerance, "{found:?} is off by {error}");
            } else {
                assert_eq!(&found.spell(), expected);
            }
        }
    }

    fn run(mut self) {
        let line = self.line;
        match line["op"].as_str().unwrap() {
            "init" => assert_eq!(self.generator.root(), line["root_state"]),
            "draw" => {
                assert_eq!(self.generator.at::<u32>(self.index()), line["u32"]);
                assert_eq!(self.generator.at::<u64>(self.index()), line["u64"]);
                for name in ["f32", "f64", "i32", "i64"] {
                    typed!(Value::from(name), self.at(&line[name]));
                }
                return;
            }
            "range" => return typed!(line["type"], self.range()),
            "rewind" => {
                let nodes = self.list("steps").iter().map(|steps| {
                    self.generator.rewind(steps.as_u64().unwrap());
                    self.generator.node()
                });
                return assert_eq!(Value::from_iter(nodes), line["node_states"]);
            }
            "next" => {
                assert_eq!(self.list("calls").len(), self.list("out").len());
                for (name, expected) in self.list("calls").iter().zip(self.list("out")) {
                    typed!(name, self.next(expected));
                }
            }
            "fill" if line["type"] == "f32" => self.fill::<f32>(1e-5),
            "fill" if line["type"] == "f64" => self.fill::<f64>(1e-12),
            other => panic!("unknown op {other}"),
        }
        assert_eq!(self.generator.node(), line["node_state"]);
    }
}

fn distribution<T: Copy>(name: &str, parameters: &[T]) -> Distribution<T> {
    match (name, parameters) {
        ("bernoulli", &[p]) => Distribution::Bernoulli { p },
        ("gaussian", &[mean, sd]) => Distribution::Gaussian { mean, sd },
        ("dropout", &[keep]) => Distribution::Dropout { keep },
        ("dropout_inverted", &[keep]) => Distribution::InvertedDropout { keep },
        ("alpha_dropout", &[keep, scale, shift, dropped]) => {
            Distribution::AlphaDropout { keep, scale, shift, dropped }
        }
        _ => panic!("unknown distribution {name} of {} parameters", parameters.len()),
    }
}

#[test]
#[ignore = "needs SHAPETRIE_CORPUS"]
fn match_libnd4j() {
    crate::for_each_line("vectors/random.jsonl", |line| Case::new(line).run());
}
