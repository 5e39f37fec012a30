// The globals of an odw-wasm workflow, for editors and type checkers.

/** The user's input, as passed. It is undefined if there was none. */
declare const args: Unchecked;

/** Runs one agent, which knows only its prompt. With a schema it gives a value that fits. It gives null if it fails. */
declare function agent<const S extends object>(
  prompt: string,
  options: AgentOptions & { schema: S },
): Promise<FromSchema<S> | null>;
declare function agent(prompt: string, options?: AgentOptions): Promise<string | null>;

/** Starts all the functions and waits for them. One that fails leaves null in its place. */
declare function parallel<T>(thunks: readonly (() => T)[]): Promise<(Awaited<T> | null)[]>;

/** Takes each item through the stages, without waiting for other items. A failure or a null ends an item as null. */
declare function pipeline<I, A>(items: readonly I[], a: Stage<I, I, A>): Promise<(A | null)[]>;
declare function pipeline<I, A, B>(items: readonly I[], a: Stage<I, I, A>, b: Stage<I, A, B>): Promise<(B | null)[]>;
declare function pipeline<I, A, B, C>(
  items: readonly I[],
  a: Stage<I, I, A>,
  b: Stage<I, A, B>,
  c: Stage<I, B, C>,
): Promise<(C | null)[]>;
declare function pipeline<I>(items: readonly I[], ...stages: Stage<I, Unchecked, Unchecked>[]): Promise<Unchecked[]>;

/** Runs a saved workflow and gives its result. "built-in:NAME" is ours, whatever else has that name. */
declare function workflow(
  reference: string | { scriptPath: string },
  args?: unknown,
  /** Options that each of its agents has, unless it sets its own. */
  agentOptions?: AgentOptions,
): Promise<Unchecked>;

/** Has critics attack a value, or each item of a list. Failed and unsure critics never make a pass. */
declare function verify<T>(options: VerifyOptions<T>): Promise<Verification<T>>;

/** Plans a further workflow and runs it inside this run. It throws past the run's limits on replanning. */
declare function replan(task: string, options?: { reason?: string; args?: unknown }): Promise<Unchecked>;

/** Repeats `body` until `done`, which is asked first. It gives the last value, and throws at the limit (100). */
declare function loop<T>(
  done: (last: T | undefined, iteration: number) => unknown,
  body: (iteration: number, last: T | undefined) => T | Promise<T>,
  options?: { maxIterations?: number },
): Promise<T | undefined>;

/** Packs files, with line numbers, into pieces that fit a prompt: 16,000 characters and 20 files by default. */
declare function readChunks(
  sources: Sources,
  options?: { maxChars?: number; maxFiles?: number; sourceOnly?: boolean; sparseNumbers?: boolean },
): Promise<{
  chunks: Chunk[];
  /** Accounts for every source, given one result for each chunk, where null is a failure. */
  coverage(results: readonly unknown[]): Coverage;
}>;

/** Finds where a finding's file, line and quoted code really are, with no model. `chunk` is what its agent was shown. */
declare function locate(
  finding: { file: string; line: number; quote?: string; evidence?: string },
  chunk?: Chunk,
): Promise<Place | { missing: string }>;

/**
 * Gives the workflow's args over their defaults. Plain text is the `task`, unless it is one of the `choices` of another.
 * An unknown argument ends the run as bad usage.
 */
declare function readArgs(workflow: string, defaults: object, choices?: Record<string, string[]>): Promise<Unchecked>;

/** Merges any number of results into one text, in a tree of agents. Nulls are passed over. */
declare function reduce(items: readonly unknown[], instructions: string, options?: MergeOptions): Promise<string>;

/** Shortens a text to `maxChars` (4,000) with agents. A shorter one comes back as it is. */
declare function summarize(
  text: unknown,
  options?: MergeOptions & { maxChars?: number; instructions?: string },
): Promise<string>;

/** Cuts a value to `maxChars` (20,000) of JSON and marks each cut. A cut makes the run partial. */
declare function compact(value: unknown, options?: { maxChars?: number }): Promise<Unchecked>;

/** Asks the user, while other agents go on. With nobody to ask it gives `default`, or else the run pauses. */
declare function ask<const Choice extends string = string>(
  question: string,
  options?: { options?: readonly Choice[]; default?: NoInfer<Choice> },
): Promise<Choice>;

/** Sets the group of the agents that follow. */
declare function phase(title: string): void;
declare function log(...values: unknown[]): void;
/** Stores a part of the result, which shows as `soFar` until the run has its own. */
declare function checkpoint(data: unknown): void;
/** Says that the task is not fully done, which makes the run partial. The script goes on. */
declare function incomplete(reason: string): void;

declare const budget: {
  /** The user's limit on tokens for this run, or null. */
  readonly total: number | null;
  spent(): number;
  remaining(): number;
};

/** The agents' tools, for the script itself. They cost no tokens, and throw if they fail or are refused. */
declare const tools: {
  read_file(path: string, firstLine?: number, lines?: number): Promise<string>;
  glob(pattern: string, folder?: string): Promise<string[]>;
  search(regex: string, glob?: string): Promise<{ file: string; line: number; text: string }[]>;
  /** `context` is how many lines to give on each side. */
  search(
    regex: string,
    glob: string | null,
    options: { context: number },
  ): Promise<{ file: string; line: number; text: string; before: string[]; after: string[] }[]>;
  write_file(path: string, content: string): Promise<{ written: string }>;
  edit_file(path: string, old: string, replacement: string, all?: boolean): Promise<{ written: string }>;
  run_bash(command: string, timeoutSeconds?: number, unsandboxed?: boolean): Promise<CommandOutcome>;
  git(...words: string[]): Promise<CommandOutcome>;
  web_fetch(url: string): Promise<{ url: string; text: string }>;
  web_search(query: string): Promise<{ title: string; url: string; snippet: string }[]>;
  /** A tool of one of the user's MCP servers. `data` is its structured result, or null. */
  [name: `mcp__${string}`]: (input?: object) => Promise<{ text: string; data: Unchecked; images: ToolImage[] }>;
};

/** What the run has changed. An agent is named by its label or its number, and only an isolated one that has answered can be. */
declare const changes: {
  /** The changed files: the project's, then those with an `agent`, which are still in that agent's worktree. */
  list(): Promise<ChangedFile[]>;
  /** Runs a test command in the project, or in an agent's worktree. A resume runs it again if files have changed. */
  test(command: string, options?: { agent?: string | number; timeout?: number }): Promise<CommandOutcome>;
  /** Brings the work of some isolated agents, or of all, into the project. */
  merge(agents?: string | number | readonly (string | number | ChangedFile)[]): Promise<Merged>;
  /** Takes back the run's changes to some files or folders, or to all, and keeps everyone else's. */
  undo(paths?: string | readonly (string | ChangedFile)[]): Promise<Merged>;
};

declare const console: Record<"log" | "info" | "debug" | "warn" | "error", (...values: unknown[]) => void>;
declare function setTimeout(callback: () => void, milliseconds?: number): number;
declare function clearTimeout(id: number): void;

// biome-ignore lint/suspicious/noExplicitAny: only the script knows the shape of such a value
type Unchecked = any;

interface AgentOptions {
  /** For display only, as is `phase`. */
  label?: string;
  phase?: string;
  /** The names of the tools that it may use. By default it has all. */
  tools?: readonly string[];
  /** The only MCP servers that it may use. By default it has all, unless `tools` is given. */
  mcpServers?: readonly string[];
  /** Up to 20 images that follow the prompt: paths from the top of the project, whatever `cwd` is, or those that an MCP tool gave. */
  images?: readonly (string | ToolImage)[];
  system?: string;
  /** "haiku", "sonnet", "opus", "fable", an alias or "provider/model". */
  model?: string;
  effort?: "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";
  /** A type from .odw/agents or .claude/agents, "plugin:name", "Explore" or "Plan". */
  agentType?: string;
  isolation?: "worktree";
  /** A folder of the project, in which its paths and commands start. */
  cwd?: string;
  /** Whether it gets AGENTS.md or CLAUDE.md, and the list of skills. By default it does if it has tools. */
  instructions?: boolean;
  /** A commit from which to take the project's instructions and skills, in the place of the disk. */
  instructionsFrom?: string;
  /** The names of skills that it is given in full. */
  skills?: readonly string[];
  /** A fixed cap on each reply. Without it, the cap begins at `startTokens` and rises if a reply is cut. */
  maxTokens?: number;
  startTokens?: number;
  /** How many replies may call tools. */
  maxTurns?: number;
  temperature?: number;
  /** false always asks, where an earlier run has an answer that still holds. */
  reuse?: boolean;
  /** For the whole agent, in milliseconds. */
  timeout?: number;
  /** How long a reply may be silent, in milliseconds. */
  stallMs?: number;
  /** The lengths of up to two beginnings of the prompt that other agents with these options will be sent too. */
  cacheAt?: readonly number[];
}

type Stage<Item, In, Out> = (previous: In, item: Item, index: number) => Out | null | Promise<Out | null>;

interface MergeOptions {
  /** The most characters of material for one agent. */
  chunkSize?: number;
  phase?: string;
  role?: string;
  model?: string;
  maxTokens?: number;
}

interface VerifyOptions<T> {
  target: T;
  /** What the critics need to know besides. */
  context?: unknown;
  /** By default, three. */
  critics?: readonly (string | Critic)[];
  mode?: "adversarial" | "consensus" | "test-gated" | "veto";
  /** The approvals that pass a consensus, or the critics not in favour that fail another mode. By default, half. */
  consensusThreshold?: number;
  /** A critic below this (0.5) is unsure. */
  minConfidence?: number;
  /** A larger target (60,000) is judged in parts. */
  maxChars?: number;
  /** It must exit with 0, whatever the critics say. */
  testCommand?: string;
  /** In seconds (600). */
  testTimeout?: number;
  phase?: string;
}

interface Critic extends Pick<AgentOptions, "tools" | "model" | "effort" | "maxTokens"> {
  prompt?: string;
  role?: string;
}

interface Verification<T, Item = T extends readonly (infer I)[] ? I : T> {
  passed: boolean;
  mode: string;
  approvals: number;
  /** Critics that failed count here. */
  rejections: number;
  unsure: number;
  threshold: number;
  survivors: Item[];
  /** The items of a list that the critics turned down; for another target, their words. */
  rejectedItems: T extends readonly unknown[] ? Item[] : string[];
  /** The items that lack only the word of failed or unsure critics, or passing tests. */
  unverified: Item[];
  /** For each item of a list, the words of the critics who rejected it or left it open. */
  reasons: string[];
  verdicts: Verdict[];
  target: T;
  testCommand?: string;
  testExitCode?: number | null;
  testOutput?: string;
  testError?: string;
}

interface Verdict {
  role: string;
  approved: boolean;
  confidence: number;
  critique: string;
  rejectedItems: string[];
  failed: boolean;
  unsure: boolean;
}

interface ToolImage {
  name: string;
  id: string;
}

interface CommandOutcome {
  stdout: string;
  stderr: string;
  exitCode: number;
  failed: boolean;
  timedOut?: boolean;
  truncated?: boolean;
}

/**
 * A glob or a folder, or else a list of those, of paths, of `!exclusions` and of texts that are already at hand.
 * A path given as `{ found }` is passed over where a glob's match would be, as a lock file is.
 */
type Sources = string | readonly (string | { found: string } | { name: string; text: unknown })[];

interface ChangedFile {
  path: string;
  status: "added" | "modified" | "deleted";
  /** It changed while a command ran, so it may be someone else's change. */
  presumed?: boolean;
  agent?: number;
  label?: string;
}

interface Merged {
  changed: string[];
  /** The files that were left as they were, as when two changes conflict. */
  left: { path: string; reason: string; presumed?: boolean }[];
}

interface Chunk {
  names: string[];
  label: string;
  text: string;
  /** The parts of `text` that are from some of its `names`. */
  textOf(names: readonly string[]): string;
}

interface Coverage {
  covered: number;
  notCovered: { name: string; reason: string; files?: number }[];
}

/** Where a finding is. Its `code` runs from the line `first` to `last`. */
interface Place {
  file: string;
  line: number;
  first: number;
  last: number;
  code: string;
}

/** What the built-in hybrid gives, and the workflows that are made of it. */
interface Findings<Finding = Unchecked> {
  summary: string;
  findings: Finding[];
  unverified: (Finding & { reason: string })[];
  rejected: (Finding & { reason: string })[];
  coverage: Coverage;
  /** Why the findings are not enough to pass a gate. */
  inconclusive?: string;
}

/** The values that fit a schema or a sketch, as far as its type tells. */
type FromSchema<S> = S extends string
  ? FromName<S>
  : S extends readonly (infer Item)[]
    ? FromSchema<Item>[]
    : S extends { enum: readonly (infer Choice)[] }
      ? Choice
      : S extends { properties: infer Properties }
        ? { -readonly [Key in keyof Properties]: FromSchema<Properties[Key]> }
        : S extends { type: string; items: infer Item }
          ? FromSchema<Item>[]
          : S extends { type: infer Name }
            ? FromName<Name>
            : [keyof S] extends [never]
              ? Unchecked
              : FromSketch<S>;

type FromSketch<S> = {
  -readonly [Key in keyof S as Key extends `${infer Name}?` ? Name : Key]:
    | FromSchema<S[Key]>
    | (Key extends `${string}?` ? undefined : never);
};

type FromName<Name> = Name extends "string"
  ? string
  : Name extends "number" | "integer"
    ? number
    : Name extends "boolean"
      ? boolean
      : Unchecked;
