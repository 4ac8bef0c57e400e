//! A second process, which is this test binary running the same test, and pipes to talk to it.

use std::{
    env,
    io::{self, BufRead, BufReader, Write},
    path::Path,
    process::{Child, Command, Stdio},
    thread,
};

use crate::Mapping;

const FILE_VARIABLE: &str = "SHAPETRIE_TEST_ARENA";
/// Sets messages apart from what the test harness prints.
const MARK: &str = "message:";

/// Either end of the pipes.
pub struct Link {
    input: Box<dyn BufRead>,
    output: Box<dyn Write>,
}

impl Link {
    /// Sends numbers and waits for the other side's, so it is also a barrier.
    pub fn swap(&mut self, numbers: &[u64]) -> Vec<u64> {
        let text: String = numbers.iter().map(|number| format!(" {number}")).collect();
        writeln!(self.output, "{MARK}{text}").expect("the other process has gone");
        let mut lines = (&mut self.input).lines().map(Result::unwrap);
        let message = lines.find_map(|line| Some(line.split_once(MARK)?.1.to_owned()));
        let message = message.expect("the other process has gone");
        message.split_whitespace().map(|number| number.parse().unwrap()).collect()
    }
}

/// In the second process, the link to the first and the arena's file at another address.
pub fn as_peer() -> Option<(Link, Mapping)> {
    let path = env::var_os(FILE_VARIABLE)?;
    let mut link = Link { input: Box::new(io::stdin().lock()), output: Box::new(io::stdout()) };
    let taken = link.swap(&[])[0];
    let mappings = [(); 2].map(|()| Mapping::of(path.as_ref()));
    let mapping = mappings.into_iter().find(|mapping| mapping.address() != taken).unwrap();
    link.swap(&[mapping.address()]);
    Some((link, mapping))
}

/// The second process, as the first sees it. Dropping it kills it.
pub struct Peer {
    process: Child,
    pub link: Link,
}

impl Peer {
    /// Runs the calling test again, where [`as_peer`] maps `file` somewhere other than at `ours`.
    pub fn spawn(file: &Path, ours: &Mapping) -> Self {
        let mut process = Command::new(env::current_exe().unwrap())
            .args(["--exact", "--nocapture", thread::current().name().unwrap()])
            .env(FILE_VARIABLE, file)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let input = Box::new(BufReader::new(process.stdout.take().unwrap()));
        let link = Link { input, output: Box::new(process.stdin.take().unwrap()) };
        let mut peer = Self { process, link };
        peer.link.swap(&[ours.address()]);
        assert_ne!(peer.link.swap(&[])[0], ours.address());
        peer
    }

    pub fn expect_success(mut self) {
        assert!(self.process.wait().unwrap().success());
    }

    pub fn kill(mut self) {
        self.process.kill().unwrap();
        assert!(!self.process.wait().unwrap().success());
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // An error means that it has exited already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
