//! The one way that an agent takes a turn.

/// A reply that was refused for its form.
pub struct Repair {
    pub attempt_id: String,
    pub problem: String,
    pub reply: Vec<u8>,
}
