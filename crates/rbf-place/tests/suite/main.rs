//! Placement, through the public interface.

mod placement;
mod reference;
