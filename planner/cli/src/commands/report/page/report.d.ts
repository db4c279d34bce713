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
  madeAt: string;
  home: string;
  plugins: Explained[];
  sources: Source[];
  boots: boolean;
  findings: Finding[];
}

type Child = Node | string | false | null | undefined;
