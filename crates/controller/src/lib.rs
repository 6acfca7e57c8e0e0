//! The loops that gather, ask the planner, act and report.
