// The page's data, which report/mod.rs writes. The protocol's own types come from the npm package.

type Protocol = {
  cause: import("../../../../../node/js/protocol.js").Cause;
  finding: import("../../../../../node/js/protocol.js").Diagnostic;
  host: import("../../../../../node/js/protocol.js").HostInfo;
  outcome: import("../../../../../node/js/protocol.js").PluginOutcome;
  why: import("../../../../../node/js/protocol.js").WhyAnswer;
};
type Cause = Protocol["cause"];
type Finding = Protocol["finding"];
type State = Protocol["outcome"]["state"];

type Explained = Protocol["outcome"] & {
  why: Protocol["why"];
  hasAllFixes: boolean;
  doubtfulTools: { name: string; isUnusable: boolean; message: string }[];
  name: string | null;
  description: string | null;
};

interface Source {
  role: "startup" | "config" | "event" | "requirer";
  kind: string;
  keys: string[];
  plugins: number[];
}

interface PlanReport {
  title: string;
  host: Protocol["host"];
  hostName: string;
  installation: { label: string; path: string }[];
  offeredToTurn: number | null;
  madeAt: string;
  home: string;
  plugins: Explained[];
  sources: Source[];
  boots: boolean;
  findings: Finding[];
  meanings: Record<string, string>;
}

/** What the page shows. The keys are those of the address. */
interface Address {
  view: string;
  /** The search. */
  q: string;
  origin: string;
  /** A column's key, after `-` for the reverse order. */
  sort: string;
  theme: string;
  state: string[];
  /** The ids of the open rows. */
  open: string[];
}

interface Spot {
  scrolled: number | null;
  /** Whether each group of findings that the reader has toggled is open. */
  groups: Record<string, boolean>;
  /** How many items of each list are drawn. */
  shown: Record<string, number>;
}

type Child = Node | string | false | null | undefined;
