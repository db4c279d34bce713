//! Makes a Channek call that the planner has resolved. This is the only code in plugplan that runs a plugin.
