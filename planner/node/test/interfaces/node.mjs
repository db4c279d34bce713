// Acts as `plugplan --host-dir DIR batch`, by way of the npm package.
import { readFileSync } from "node:fs";
import { open, PlugplanError } from "plugplan";

let planner;
function answer(request) {
  planner ??= open({ hostDir: process.argv[3], useService: true });
  const { op, trigger, ...options } = request;
  if (op !== "plan") return planner.request(request);
  return Object.keys(options).length > 0 ? planner.plan(trigger, options) : planner.plan(trigger);
}

for (const line of readFileSync(0, "utf8").trim().split("\n")) {
  try {
    console.log(JSON.stringify(answer(JSON.parse(line))));
  } catch (error) {
    if (!(error instanceof PlugplanError)) throw error;
    console.log(JSON.stringify({ error: { code: error.code, message: error.message } }));
  }
}
