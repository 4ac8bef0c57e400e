//! The lines of the fixtures, whose form `oracle/cases.py` describes.

use std::{
    fs,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::LazyLock,
};

use serde_json::Value;
use shapetrie::{
    DType, NdArray,
    graph::{GraphBuilder, Var},
    match_dtype,
    ops::{Args, OpClass, Registry, Spelling},
};

use crate::compare;

/// One use of an op, and what must come of it.
#[derive(Debug)]
pub struct Case {
    /// The file and line.
    pub place: String,
    /// The name or alias that the line uses.
    pub name: String,
    pub op: Spelling,
    pub inputs: Vec<NdArray>,
    pub args: Args,
    /// The outputs, or a part of the error's message.
    pub expected: Result<Vec<NdArray>, String>,
    tolerance: Option<f64>,
}

/// Every line of every fixture.
pub static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let registry = Registry::standard();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ops/fixtures");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    let mut cases = Vec::new();
    for path in paths {
        for (number, line) in (1..).zip(fs::read_to_string(&path).unwrap().lines()) {
            let place = format!("{}:{number}", path.file_name().unwrap().display());
            cases.push(Case::parse(place, &serde_json::from_str(line).unwrap(), &registry));
        }
    }
    assert!(!cases.is_empty(), "there are no fixtures");
    cases
});

/// Runs `check` on every case, and then fails with all the faults that it gave or panicked with.
pub fn check_all(check: impl Fn(&Case) -> Result<(), String>) {
    let fault = |case: &Case| {
        let outcome = catch_unwind(AssertUnwindSafe(|| check(case)));
        let fault = outcome.unwrap_or_else(|_| Err("panicked".into())).err()?;
        Some(format!("{} {}: {fault}", case.place, case.name))
    };
    let faults: Vec<String> = CASES.iter().filter_map(fault).collect();
    assert!(
        faults.is_empty(),
        "{} of {} failed:\n{}",
        faults.len(),
        CASES.len(),
        faults.join("\n")
    );
}

impl Case {
    fn parse(place: String, line: &Value, registry: &Registry) -> Self {
        let name = line["op"].as_str().unwrap().to_owned();
        let op = match &line["legacy"] {
            Value::Null => registry.find(&name),
            legacy => registry.find_legacy(class(&legacy[0]), legacy[1].as_i64().unwrap(), &name),
        };
        let op = op.unwrap_or_else(|| panic!("{place}: the registry has no such {name}"));
        let mut args = Args::new()
            .with_ints(list(&line["ints"], |it| it.as_i64().unwrap()))
            .with_floats(words(&line["floats"]).map(|it| it.parse().unwrap()).collect::<Vec<_>>())
            .with_bools(list(&line["bools"], |it| it.as_bool().unwrap()))
            .with_dtypes(list(&line["dtypes"], dtype))
            .with_axes(list(&line["axes"], |it| it.as_i64().unwrap()));
        args.scalar = line.get("scalar").map(array);
        let expected = match line["error"].as_str() {
            Some(fragment) => Err(fragment.to_owned()),
            None => Ok(list(&line["outputs"], array)),
        };
        let (inputs, tolerance) = (list(&line["inputs"], array), line["rtol"].as_f64());
        Self { place, name, op, inputs, args, expected, tolerance }
    }

    /// Adds the op to a graph. Input `n` is the placeholder `xn` if it is fed, and else a constant.
    pub fn build(
        &self,
        builder: &mut GraphBuilder<'_>,
        is_fed: impl Fn(usize) -> bool,
    ) -> Vec<Var> {
        let inputs = self.inputs.iter().enumerate().map(|(index, input)| match is_fed(index) {
            true => builder.placeholder(&format!("x{index}"), input.dtype(), input.dims()),
            false => builder.constant(input.clone()),
        });
        let inputs: Vec<_> = inputs.collect();
        let count = self.expected.as_ref().map_or(1, Vec::len);
        builder.apply(self.op, &inputs, self.args.clone(), count)
    }

    /// Says how the outputs or the error message of a run differ from those expected, if they do.
    pub fn judge(&self, outcome: Result<&[NdArray], String>) -> Result<(), String> {
        match (outcome, &self.expected) {
            (Ok(found), Ok(expected)) => compare::outputs(found, expected, self.tolerance),
            (Err(message), Err(fragment)) if message.contains(fragment) => Ok(()),
            (Err(message), Err(fragment)) => Err(format!("{message:?} lacks {fragment:?}")),
            (Err(message), Ok(_)) => Err(format!("refused: {message}")),
            (Ok(_), Err(fragment)) => Err(format!("ran, but should fail with {fragment:?}")),
        }
    }
}

fn list<T>(value: &Value, item: impl Fn(&Value) -> T) -> Vec<T> {
    value.as_array().into_iter().flatten().map(item).collect()
}

fn words(value: &Value) -> impl Iterator<Item = &str> {
    value.as_str().unwrap_or_default().split_whitespace()
}

fn dtype(value: &Value) -> DType {
    value.as_str().unwrap().parse().unwrap()
}

fn class(value: &Value) -> OpClass {
    (0..=i8::MAX)
        .map(OpClass)
        .find(|class| *value == class.0 || *value == class.to_string())
        .unwrap()
}

fn array(value: &Value) -> NdArray {
    let (dtype, dims) = (dtype(&value[0]), list(&value[1], |dim| dim.as_i64().unwrap()));
    let written_as = if dtype == DType::Bool { DType::U8 } else { dtype };
    let array = match_dtype!(written_as, number T => {
        NdArray::from_vec(&dims, words(&value[2]).map(|it| it.parse::<T>().unwrap()).collect())
    }, _ => panic!("arrays cannot hold {dtype}"));
    array.unwrap().cast(dtype).unwrap()
}
