//! SameDiff: its files, and the names, arguments and quirks of its ops.

mod rules;
