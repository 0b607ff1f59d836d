//! Spaces: their event logs and the runs that follow from them.
