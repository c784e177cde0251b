//! Telling whether a change has been made.

/// Where the machine stands relative to a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Pending,
    Done,
    /// Neither as it was nor as the change leaves it.
    Diverged,
}

impl Progress {
    pub fn of<T: PartialEq>(now: T, before: T, after: T) -> Self {
        if now == before {
            Self::Pending
        } else if now == after {
            Self::Done
        } else {
            Self::Diverged
        }
    }
}
