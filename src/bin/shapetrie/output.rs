//! Guards on the files that commands write.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use shapetrie::file;

/// The exit code of a process that Ctrl-C ends, by the shells' convention.
const INTERRUPTED: i32 = 130;

#[derive(clap::Args)]
pub struct Force {
    /// Replace one of the command's own inputs, even with less than it held
    #[arg(long)]
    force: bool,
}

impl Force {
    /// Whether writing `output` would replace `input`, under any name, without `--force`.
    pub fn protects(&self, input: &Path, output: &Path) -> bool {
        // Only regular files are opened, as opening a pipe would wait.
        !self.force
            && input.is_file()
            && output.is_file()
            && same_file::is_same_file(input, output).unwrap_or(false)
    }

    /// Checks that a file of this format may be written at `output`, which none of `inputs` may be.
    /// From here on, Ctrl-C removes what is half written.
    pub fn prepare<'a>(
        &self,
        output: &Path,
        format: &str,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<()> {
        ensure!(output != "-", "standard output cannot take a .{format} file; give a file's name");
        file::check_target(output, format).with_context(|| format!("{output:?}: cannot write"))?;
        self.spare(output, inputs)?;
        // This fails if Ctrl-C is already handled or ignored, and then nothing is needed.
        let _ = ctrlc::try_set_handler(|| file::exit_without_drafts(INTERRUPTED));
        Ok(())
    }

    /// Refuses an `output` that is one of `inputs`.
    pub fn spare(
        &self,
        output: &Path,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<()> {
        match inputs.into_iter().any(|input| self.protects(input.as_ref(), output)) {
            true => Err(refusal(output, "its contents")),
            false => Ok(()),
        }
    }
}

/// Says that `output` is an input, and would lose `what`.
pub fn refusal(output: &Path, what: &str) -> anyhow::Error {
    anyhow::anyhow!(
        "{output:?} is also an input, and would lose {what}; write another file, or add --force"
    )
}
