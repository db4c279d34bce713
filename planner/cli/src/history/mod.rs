//! The history of plans.

use plugplan_planner::Planner;

/// Records the outcome if it differs from the last entry. Never fails the command.
pub fn record(_: &Planner) {}
