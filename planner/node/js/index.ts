export { openPlugin } from "./alone.js";
export { assertPlan, expectPlugin, PlanAssertionError, type PluginExpectation } from "./assertions.js";
export { PlugplanError } from "./errors.js";
export { type Fields, type Op, type Options, open, openAsync, Planner, type Response } from "./planner.js";
export { commandPath } from "./platform.js";
export type * from "./protocol.js";
