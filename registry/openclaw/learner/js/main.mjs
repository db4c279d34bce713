// What plugplan runs on the user's machine. src/lib.rs starts it.
// usage: node main.mjs PACKAGE SCRATCH NEAREST_RELEASE EARLIER_RELEASE…
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { learn } from "./learn.mjs";
import { readTables } from "./table-files.mjs";

const [packageFolder, scratch, ...releases] = process.argv.slice(2);
process.stdin.on("end", () => process.exit(1)).resume();
const known = readTables();
const [nearest, ...earlier] = releases.map((release) => known.get(release) ?? {});
const learnt = await learn(packageFolder, scratch, nearest, earlier);
const newChecks = learnt.tables.unknownChecks.filter((key) => !nearest.unknownChecks.includes(key));
writeFileSync(join(scratch, "learnt.json"), JSON.stringify({ ...learnt, newChecks }));
// OpenClaw's modules leave timers that would keep the process alive.
process.exit(0);
