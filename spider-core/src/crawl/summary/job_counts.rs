//! How far a job is.

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Counts {
    pub waiting: u64,
    pub active: u64,
    pub parked: u64,
    pub done: u64,
    pub failed: u64,
    pub items: u64,
}
