//! The formats of models. All that one format knows ends at its importer.

mod samediff;
