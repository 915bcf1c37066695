//! TEMPORARY: use `store::python::task_type`.

pub use crate::store::python::task_type::guess;
