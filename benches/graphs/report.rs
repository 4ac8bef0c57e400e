//! Printing results, for people or as JSON lines.

use crate::workload::Workload;

#[derive(Clone, Copy)]
pub struct Report {
    pub is_json: bool,
}

impl Report {
    /// The microseconds that one run takes. The note is for people alone.
    pub fn time(self, workload: &Workload, subject: &str, us: f64, note: &str) {
        self.row((workload.model, workload.batch), subject, us, &[], note);
    }

    /// A line of JSON always has the same four keys, so any other figures go to standard error.
    pub fn row(
        self,
        (model, batch): (&str, i64),
        subject: &str,
        us: f64,
        figures: &[(&str, f64)],
        note: &str,
    ) {
        let more: String = figures.iter().map(|(name, it)| format!("{name} {it}  ")).collect();
        if self.is_json {
            println!(r#"{{"model":"{model}","batch":{batch},"subject":"{subject}","us":{us:.3}}}"#);
            if !figures.is_empty() {
                eprintln!("{model}: {}", more.trim_end());
            }
        } else {
            let line = format!("{model:20} {batch:3}  {subject:11} {us:10.3} us  {more}{note}");
            println!("{}", line.trim_end());
        }
    }
}
