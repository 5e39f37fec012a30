// Generated from hostbridge/internal/face/bridge/protocol by `go test ./hostbridge/internal/face/bridge/protocol -update`. Do not edit.

import type { Json } from "./abi.ts";

export const PROTOCOL = 1;
export const VERSION = "0.2.0";

export interface Calls {
  /** Outline returns the runs of some folders and of those below them, for a list that a person watches. */
  outline: { in: OutlineRequest; out: Outlined };
  /** Findings returns those of a run's findings that name a file of its project. The rejected ones are left out. */
  findings: { in: RunID; out: Found };
  /** Sides returns one changed file before and after. */
  sides: { in: SidesRequest; out: Sides };
  /** Locate finds the script that a person has named, and parts its name from its args. */
  locate: { in: LocateRequest; out: Located };
  /** Initialize comes first. It fails if the two sides speak different versions. */
  initialize: { in: Hello; out: Hello };
  /** Run starts or resumes a run, and answers when it has ended. Cancelling the call stops the run. */
  run: { in: RunRequest; out: Report };
  /** Plan is a run that ends once its prompt is planned. The run's id is the plan's. */
  plan: { in: RunRequest; out: Report };
  /** Pause lets a run's requests in flight finish, then pauses it. */
  pause: { in: ProjectRun; out: View };
  /** Stop aborts a run, whichever process executes it. */
  stop: { in: ProjectRun; out: View };
  /** Skip ends an agent that has not answered, as null. */
  skip: { in: SkipRequest; out: View };
  /** Answer gives a person's answer to the question that a run is waiting on. */
  answer: { in: AnswerRequest; out: View };
  /** AnswerAsk gives a person's answer to a script's question, also while the run is paused. */
  answerAsk: { in: AskAnswer; out: View };
  /** List returns runs, newest first. */
  list: { in: ListRequest; out: View[] };
  /** Get returns a run with its whole result, or else all that it has so far. */
  get: { in: RunID; out: View };
  /** Follow returns a run's report, and can wait for the run to end. Cancelling the call leaves the run alone. */
  follow: { in: FollowRequest; out: Report };
  /** Overview lists a project's runs and saved workflows as text. */
  overview: { in: OverviewRequest; out: string };
  /** Agents returns the agents that a run has started. */
  agents: { in: RunID; out: AgentSummary[] };
  /** Changes returns what has changed in a run since an event, or null if there is no such run. It is cheap to ask again and again. */
  changes: { in: EventsRequest; out: Changes | null };
  /** Agent returns one agent with its transcript. */
  agent: { in: AgentRequest; out: AgentStory };
  /** Diff returns a run's changes to files, or one agent's, as a patch. */
  diff: { in: DiffRequest; out: Diff };
  /** Review returns a run's changes file by file, with what was undone. */
  review: { in: RunID; out: FileGroup[] };
  /** Layout returns a run's result, or else what it has so far, laid out for a person. */
  layout: { in: RunID; out: Layout };
  /** Undo takes back a run's changes, for a person. It asks them before it takes back presumed ones. */
  undo: { in: UndoRequest; out: Merged };
  /** Apply brings in isolated agents' work and redoes what was undone, for a person. */
  apply: { in: ApplyRequest; out: Merged };
  /** FileTool answers a model's odw_diff, odw_undo or odw_apply. It asks the person where the run may not write, and about presumed changes. */
  fileTool: { in: FileToolRequest; out: string };
  /** Script returns a run's stored script. */
  script: { in: RunID; out: string };
  /** Check checks a script without running it. */
  check: { in: CheckRequest; out: Checked };
  /** Workflows lists the saved and built-in workflows. */
  workflows: { in: Project; out: Workflow[] };
  /** Guide returns the Markdown that tells a model, or a person, how to write a workflow. */
  guide: { in: Nothing; out: string };
}

export interface Notices {
  /** OnProgress comes when a run begins, and then at most five times a second. */
  progress: Progress;
}

export interface Callbacks {
  /** Approve puts a question to a person. A failure counts as no. */
  approve: { in: Approval; out: Answer };
  /** Inquire puts a script's question to a person. A failure means that nobody can be asked. */
  inquire: { in: Inquiry; out: string };
  /** Delegate has the host run one whole agent. Once cancelled, it should still answer with what was spent. */
  delegate: { in: Job; out: Outcome };
  /** Complete has the host's model make one reply. Its tokens are estimated. */
  complete: { in: Turn; out: Reply };
}

export interface Updates {
  /** Spent gives a delegated agent's running totals, once after each of its turns. */
  spent: Spending;
  /** Streamed gives a piece of a completion's text as it arrives. */
  streamed: string;
  /** ToolFailed tells of an OpenCode child's tool that ended in an error. */
  toolFailed: ToolUse;
}

export interface Queries {
  /** Instruct comes before each request of an OpenCode child. Given the parts of its system prompt, it answers with those to send. */
  instruct: { in: string[]; out: string[] };
  /** Relocate answers with the input that a tool of an OpenCode child is to run with, in the agent's working folder. */
  relocate: { in: ToolUse; out: Json };
  /** Permit comes before each tool of an OpenCode child runs. It answers why the tool may not, or "". */
  permit: { in: ToolUse; out: string };
  /** Screen answers with what an OpenCode child may see of a tool's output. */
  screen: { in: Matches; out: string };
}

/** Agent is one agent with all that it was told and said. */
export interface AgentStory extends AgentSummary {
  transcript: TranscriptEntry[];
  /** MaySkip and MayRetry say which orders it can take. */
  maySkip?: boolean;
  mayRetry?: boolean;
}

/** AgentRequest names one of a run's agents. */
export interface AgentRequest extends RunID {
  /** Agent is its number or its label. */
  agent: string;
}

/** Answer is a person's reply to a question. */
export type Answer = "once" | "always" | "no";

/** AnswerRequest answers the question with an id. */
export interface AnswerRequest extends RunID {
  question: number;
  answer: Answer;
}

/** ApplyRequest names the work to bring in. */
export interface ApplyRequest extends ProjectRun {
  /** Agents are numbers or labels. Without any, all are meant. */
  agents?: string[];
}

/** Approval is a question for a person. */
export interface Approval extends Question {
  /** Asker names the agent that asks, unless the script does. */
  asker?: string;
  /** Text is the whole question, after the diff if it has one. None of it may be cut, since all of it is approved. */
  text: string;
}

/** Ask is a question that a script has put to a person. Unlike a [Question], its answer is text, and grants nothing. */
export interface Ask {
  /** ID is the number of the script's call, which a resume keeps. */
  id: number;
  text: string;
  /** Options, if there are any, are the only answers. */
  options?: string[];
  /** Default is the answer if nobody can be asked. */
  default?: string;
}

/** AskAnswer answers the script's question with an id. */
export interface AskAnswer extends RunID {
  question: number;
  text: string;
}

/** Call is what the journal says of one agent or step, over all its attempts. */
export interface AgentSummary {
  number: number;
  label: string;
  phase?: string;
  model?: string;
  status: string;
  /** Error says why the call failed, or how its answer falls short. */
  error?: string;
  /** Reused says that the journal or an earlier run answered. From is that run, and NotReused says why none did. */
  reused?: boolean;
  from?: string;
  notReused?: string;
  /** Superseded says that the run has been resumed, and its script has not made this call since. No count includes it. */
  superseded?: boolean;
  wrote?: boolean;
  refused?: string[];
  usage: Usage;
  startedAt: number;
  endedAt?: number;
  /** Skipped and Retried say that the user has ordered that. RetryModel is the model that they named. */
  skipped?: boolean;
  retried?: boolean;
}

/** Ceiling is a limit that pauses a run. */
export interface Ceiling {
  /** Key is its field in a run's limits. */
  key: string;
  /** Name is how a person knows it. */
  name: string;
  /** Now is the limit in force, and Needed what a resume should raise it to. */
  now: number;
  needed: number;
}

/** ChangedFile is what a run has made of one file, all told. */
export interface ChangedFile {
  path: string;
  /** Status is added, modified or deleted. */
  status: string;
  /** Presumed says that a command or an agent backend was at work when it changed. It may be someone else's change. */
  presumed?: boolean;
  /** Overwritten says that someone has since changed the same lines, or deleted the file. */
  overwritten?: boolean;
  /** Agent and Label name an isolated agent, if the change is in its worktree and not yet in the project. */
  agent?: number;
  label?: string;
}

/** Changes is what has changed in a run since an event. */
export interface Changes {
  run: Run;
  /** Agents are those that have changed or not yet ended, by number. */
  agents: AgentSummary[];
  log: LogLine[];
  /** Needs are the limits that a resume must raise, and Reached is the first of them. */
  needs?: Ceiling[];
  reached?: Ceiling;
  /** Pace says how many agents may work at once, while that holds any back. */
  pace?: string;
  /** Resumable says that a resume could take the run further, and Waiting what holds up an active one. */
  resumable: boolean;
  waiting?: string;
  /** Model names the run's own, and Forecast says what the run was expected to take. */
  model?: string;
  forecast?: string;
  /** Elapsed is in milliseconds, without the time between resumes. */
  elapsed: number;
  /** Files says how many files the run has changed, and FilesSeq is the last event of its record of changes. */
  files?: string[];
  filesSeq?: number;
  /** Seq is the last event that is accounted for, to ask after next time. */
  seq: number;
}

/** CheckRequest names a script. */
export interface CheckRequest {
  file: string;
  /** Text is checked in place of the file's content, as for an editor's unsaved changes. */
  text?: string;
}

/** Checked is what a check found. */
export interface Checked {
  /** Meta is there if the script can be run. */
  meta?: Meta;
  problems: Problem[];
}

/** Counts are agents, since the run was last started or resumed. */
export interface Counts {
  total: number;
  /** Reused agents were answered from the journal or by an earlier run. They count as Done too. */
  reused: number;
  failed: number;
  done: number;
  running: number;
}

/** Diff is some changes as a patch, with a summary by file. */
export interface Diff {
  files: FileDiff[];
  patch: string;
}

/** DiffRequest asks for a patch. */
export interface DiffRequest extends ProjectRun {
  /** Agent, if given, is the number or label of the one agent whose changes are wanted. */
  agent?: string;
}

/** Entry is one step of an agent's transcript. Its text is as it was written, and not yet safe for a terminal. */
export interface TranscriptEntry {
  /** Kind is prompt, reasoning, reply, tool_call, tool_result, correction, note, error or result. */
  kind: string;
  tool?: string;
  text: string;
  at: number;
}

/** ErrorKind says what a caller can do about a failed attempt. */
export type ErrorKind = "rate_limited" | "unavailable" | "stalled" | "quota_exhausted" | "auth_failed" | "model_not_found" | "context_overflow" | "invalid_request" | "cut_off" | "refused" | "cancelled";

/** EventsRequest asks for what follows an event. */
export interface EventsRequest extends RunID {
  /** After is the seq of the last event that the adapter has. */
  after?: number;
}

/** Fact is one line about a run. */
export interface Fact {
  kind: FactKind;
  text: string;
}

/** FactKind is what a fact is about. */
export type FactKind = "question" | "holdup" | "problem" | "agents" | "usage" | "saving" | "forecast";

/** Fault is why a model gave no answer. The engine decides whether to try again. */
export interface Fault {
  /** Kind may be left out where there is a Status to tell it by. */
  kind?: ErrorKind;
  status?: number;
  message: string;
}

/** FileDiff is one file's share of a [Diff]. */
export interface FileDiff extends ChangedFile {
  /** Added and Removed count lines. */
  added: number;
  removed: number;
  /** Omitted says why the file is not in the patch, if it is not. */
  omitted?: string;
}

/** FileGroup is some of a run's changes that a person decides on alike. */
export interface FileGroup {
  heading: string;
  /** InProject says that an undo takes them back. Otherwise an apply brings them in. */
  inProject: boolean;
  /** Agent is the isolated agent whose worktree holds them, if one does. */
  agent?: number;
  files: FilePatch[];
}

/** FilePatch is one file's change, with its own patch. */
export interface FilePatch extends FileDiff {
  patch: string;
}

/** FileToolRequest is a model's call of a tool, with that tool's arguments. */
export interface FileToolRequest extends ProjectRun {
  tool: string;
  /** OpenCode holds the call to the asking session's rules. */
  openCode?: OpenCodeRights;
  agent?: string;
  offset?: number;
  paths?: string[];
  presumed?: boolean;
  agents?: string[];
}

/** Finding is an entry of a result's list. All of its text is shown as written. */
export interface Finding {
  group: FindingGroup;
  /** File has forward slashes, and is relative to the project if it lies there. */
  file?: string;
  line?: number;
  /** Severity is its workflow's own word. Rank is from 1 for the lowest to 4, or zero off the scale. */
  severity: string;
  rank: number;
  title: string;
  kind?: string;
  /** Code is what it quotes. */
  code?: string;
  remarks?: Remark[];
}

/** FollowRequest asks for a report. */
export interface FollowRequest extends ProjectRun {
  /** Wait holds the answer back until the run has ended, with progress meanwhile. */
  wait?: boolean;
  /** Offset is where in the result the page begins. */
  offset?: number;
}

/** Forecast is what a run is expected to take, from a rehearsal of its script. */
export interface Forecast {
  /** Agents would be asked, and Reused answered by earlier runs. */
  agents: number;
  reused?: number;
  tokens: number;
  /** CostUSD is nil if a model has no known price. */
  costUSD: number | null;
  /** OpenEnded says that the rehearsal did not get to the end, so the run may take more. */
  openEnded?: boolean;
  /** Needs holds the ceilings that the run would pass, each at a figure that leaves it room. */
  needs?: Limits;
}

/** Found is a run's findings. Their files are named from its folder. */
export interface Found {
  /** Listed says that the run has a list of findings, though it may be empty. */
  listed: boolean;
  problems: Problem[];
  /** Unplaced counts those that name no file of the project. */
  unplaced: number;
}

/** Group is how far a finding has been checked. */
export type FindingGroup = "confirmed" | "unverified" | "rejected";

/** Hello is what each side says of itself. */
export interface Hello {
  protocol: number;
  /** Version is the release, which only messages use. */
  version: string;
}

/** HostModel is a host's offer of its own model. */
export interface HostModel {
  /** Name is how the user knows it. */
  name: string;
  kind: HostModelKind;
  /** Host names the program, where Name does not. */
  host?: string;
  /** ID tells the model from any other that the host may offer. Without it, no answer is reused across runs. */
  id?: string;
  /** Names are those of all its models, if it can tell. Otherwise it is taken to have Claude's if its own is one. */
  names?: string[];
  /** Always uses it even where the user has configured a model. */
  always?: boolean;
  /** Concurrency is how many agents of a run may use it at once. It does not hold a run that is on another model. */
  concurrency?: number;
  /** MaxInputTokens is the most that one completion may be sent. */
  maxInputTokens?: number;
  /** OpenCode limits the run by the rights of the session that starts it. */
  openCode?: OpenCodeRights;
}

/** HostModelKind is which callback a host serves. */
export type HostModelKind = "agents" | "completions";

/** Inquiry is a script's question for a person. */
export interface Inquiry extends Ask {
  /** Worded is the question with its options and its default. */
  worded: string;
}

/** Job is one agent's work. */
export interface Job {
  label: string;
  prompt: string;
  /** Images follow the prompt. */
  images?: Part[];
  /** System includes the schema that the answer must fit, if there is one. */
  system: string;
  /** Model is what the script or the user named. Without it, the host's own is meant. */
  model?: string;
  effort?: string;
  /** Dir is where the agent starts. An OpenCode child starts in the project, and [Relocate] takes its tools further. */
  cwd: string;
  /** Isolated says that Dir is in a worktree that only this agent uses. */
  isolated?: boolean;
  /** MaxTokens caps each reply, if the script asks for that. */
  maxTokens?: number;
  temperature?: number;
  /** NoInstructions asks the host to load none of the project's. */
  noInstructions?: boolean;
  /** Rules are those of an OpenCode child's session, and Tools names all that it may be offered. */
  rules?: OpenCodeRule[];
  tools?: string[];
  /** WithheldEnv names the variables that its commands do not get. */
  withheldEnv?: string[];
}

/** Kind says what a [Node] is. */
export type LayoutKind = "words" | "block" | "literal" | "severity" | "fields" | "field" | "values" | "records" | "prose" | "paragraph" | "heading" | "quote" | "rule" | "bullets" | "numbers" | "item" | "table" | "row" | "cell" | "plain" | "code" | "emphasis" | "strong";

/** Layout is a run's result or, if it has none, its checkpoints, for a window to show. */
export interface Layout {
  /** Caveats say why this is not the whole of a real answer. */
  caveats?: string[];
  /** Verdict and Counts sum up a list of findings, and are empty if there is no such list. */
  verdict?: string;
  counts?: string;
  summary?: LayoutNode;
  /** Findings has the confirmed ones, then the unverified and the rejected, each with the worst first. */
  findings: Finding[];
  /** NotCovered has a line for each reason why files were not read. */
  notCovered?: string[];
  /** Rest is all that has no place above. */
  rest?: LayoutNode;
  /** Raw is the whole of it as text or JSON. */
  raw: string;
}

/** Left is a file that was left as it was. */
export interface Left {
  path: string;
  reason: string;
  /** Presumed says that it lacks only a person's yes. */
  presumed?: boolean;
}

/** Limiter is what holds a level where it is. */
export type Limiter = "concurrency" | "provider_cap" | "default" | "throughput" | "overload" | "request_limit" | "token_limit" | "ceiling" | "worktrees";

/** Limits are a run's ceilings. */
export interface Limits {
  maxAgents?: number;
  maxTokens?: number;
  maxCostUSD?: number;
  /** MaxUnpricedTokens counts only the tokens of models with no known price. It holds where the user set no MaxTokens. */
  maxUnpricedTokens?: number;
  /** MaxReplans counts the calls of replan() in the whole run, and MaxReplanDepth how deep they nest. */
  maxReplans?: number;
  maxReplanDepth?: number;
}

/** ListRequest asks for a page of runs. */
export interface ListRequest {
  /** Dir keeps only the runs of one project. */
  cwd?: string;
  offset?: number;
  /** Limit defaults to 50. */
  limit?: number;
}

/** LocateRequest has a saved workflow's name or a script's path, in quotes or not, and then any args. */
export interface LocateRequest {
  cwd: string;
  typed: string;
}

/** Located is the start of a [RunRequest]. */
export interface Located {
  workflow: string;
  typedArgs?: string;
  /** File is the script's absolute path, unless it is built in or cannot be found. */
  file?: string;
}

/** LogLine is an event of the run as a whole, or a call's failure, in words. */
export interface LogLine {
  at: number;
  type: string;
  text: string;
}

/** Matches is the output of one of OpenCode's tools, such as grep. */
export interface Matches {
  output: string;
  /** Root is the folder that the child's file patterns are relative to. */
  root: string;
}

/** Merged is what an undo or an apply did. */
export interface Merged {
  /** Changed names the files that it changed. */
  changed: string[];
  /** Left are the files that it left as they were, though it was asked to change them. */
  left: Left[];
}

/** Message is one entry of a transcript. Its JSON form is stored with runs. */
export interface Message {
  role: string;
  parts: Part[];
}

/** Meta is what a script says of itself in `export const meta`. */
export interface Meta {
  name: string;
  description: string;
  whenToUse?: string;
  phases?: DeclaredPhase[];
}

/** Model is the model that a run's agents use unless they name another. A resume goes on with it. */
export interface Model {
  /** Name is how the user knows it. If every agent names a model, it lists those. */
  name: string;
  /** ID finds it again, in the catalog or at its host. It is empty where the host alone chooses. */
  id?: string;
  /** Host is the program that offers it, or empty if the catalog does. */
  host?: string;
  /** Server is the name of the machine that its requests go to, if there is only one. */
  server?: string;
  /** Named has the model that each other name, such as an alias, has answered on. A resume goes on with those too. */
  named?: Record<string, Model>;
}

/** Node is one part of a result as it is shown. Its text is only ever text. */
export interface LayoutNode {
  kind: LayoutKind;
  text?: string;
  level?: number;
  language?: string;
  children?: LayoutNode[];
}

/** Nothing is the params of a call that has none. */
export interface Nothing {
}

/** Opaque is data that only the model that made it may be sent. */
export interface Opaque {
  /** Source is the slug of that model. */
  source: string;
  data: Json;
}

/** Options are what the user chose for a run. Zero means not chosen. */
export interface RunOptions extends Limits {
  model?: string;
  concurrency?: number;
  /** Allow holds the permissions that were granted for the whole run. */
  allow?: string[];
  /** Fresh takes no answer and no plan from an earlier run. */
  fresh?: boolean;
  /** Flex asks for the half-price, slower tier of providers that have one. A resume without it goes on as before. */
  flex?: boolean;
  /** DryRun marks a rehearsal: no model is asked and nothing is changed. */
  dryRun?: boolean;
  /** PlanOnly marks a run that ends once its prompt is planned. Its result is the plan. */
  planOnly?: boolean;
}

/** Outcome is what came of a job. */
export interface Outcome extends Spending {
  /** SawImages says that the model was shown the job's images. */
  sawImages?: boolean;
  text: string;
  fault?: Fault;
  /** LastMessage is the info of an OpenCode child's last message, from which the engine reads any fault. */
  lastMessage?: Json;
}

/** OutlineRequest asks for the latest runs. */
export interface OutlineRequest {
  folders: string[];
  limit: number;
  /** Search holds words, each of which must be in a run's id, name or folder. */
  search?: string;
}

/** Outlined is a list of runs, newest first. Older ones that are active or have an open question come before those. */
export interface Outlined {
  runs: OutlinedRun[];
  /** More says that the limit has left some out. */
  more: boolean;
}

/** OutlinedRun is a run with all that a list says of it. */
export interface OutlinedRun extends View {
  /** Subfolder is where it works, unless that is one of the folders themselves. */
  subfolder?: string;
  facts: Fact[];
  /** Changed words the changes in the project, and Unapplied those that wait in worktrees. */
  changed?: string;
  unapplied?: string;
}

/** OverviewRequest names a project. */
export interface OverviewRequest extends Project {
  /** Subfolders lists the runs of the folders below it too. */
  subfolders?: boolean;
}

/** Pace is how many agents may work on one model at once. */
export interface Pace {
  model: string;
  level: number;
  /** LimitedBy is empty while nothing is known to keep the level from growing. */
  limitedBy?: Limiter;
  /** RateLimited says that its requests are waiting for a rate limit to lift. */
  rateLimited?: boolean;
}

/** Part is one piece of a message. */
export interface Part {
  kind: PartKind;
  text?: string;
  url?: string;
  callId?: string;
  name?: string;
  /** Arguments is JSON text in the shape of the tool's own schema, or what the model wrote if that is not JSON. */
  arguments?: string;
  failed?: boolean;
  /** Opaque is what a provider needs back unchanged, such as a signature. */
  opaque?: Opaque;
}

/** PartKind says which fields of a [Part] are set. */
export type PartKind = "text" | "image" | "reasoning" | "tool_call" | "tool_result";

/** Phase is a group of agents. */
export interface Phase {
  title: string;
  agents: Counts;
  usage: Usage;
}

/** Phase is a step that a script announces. */
export interface DeclaredPhase {
  title: string;
  detail?: string;
}

/** Problem is a fault at a place in a script. */
export interface Problem {
  severity: Severity;
  file: string;
  /** Line counts from 1. It is 0 for the script as a whole. */
  line: number;
  message: string;
}

/** Progress is a run's current state. */
export interface Progress extends View {
  /** Ticker is the run, its phase, its counts and its latest log line, in one line. */
  ticker: string;
}

/** Project names a project's folder. */
export interface Project {
  cwd: string;
  /** OpenCode leaves out the saved workflows that the asking session may not read. */
  openCode?: OpenCodeRights;
}

/** ProjectRun names a run that a model may be asking about. */
export interface ProjectRun extends RunID {
  /** Dir, if given, refuses a run of any other project, and lets the id be "last" for this one's newest. */
  cwd?: string;
}

/** Question asks a person for a permission or a confirmation. */
export interface Question {
  id: number;
  /** Permission is empty for a confirmation. */
  permission?: string;
  /** Action is what would be done. */
  action: string;
  /** Diff shows a change to files. An answer of once allows that very change. */
  diff?: string;
  /** Agent and Label name the agent that asks, unless the script itself does. */
  agent?: number;
  label?: string;
}

/** Reason tells the user why a run stopped or fell short, or something else that they should know. Text is the fact, which may quote anyone. The other fields say what the user can do about it, which differs from face to face. A Reason is also an error. */
export interface Reason {
  text: string;
  remedy?: Remedy;
  /** Ceiling is the [Ceiling.Key] of the limit that is meant. The run's Needs say how high it must be. */
  ceiling?: string;
  permissions?: string[];
  /** Args is an example, as it is typed in a shell. */
  args?: string;
}

/** Reasons go with a list of stored sentences. Each sentence that has a remedy was made from one of them. */
export type Reasons = Reason[];

/** Remark is a paragraph about a finding. Its evidence has no label. */
export interface Remark {
  label?: string;
  text: string;
}

/** Remedy is a kind of thing that the user can do. */
export type Remedy = "raise_ceiling" | "raise_replans" | "watch_ceiling" | "add_ceiling" | "allow" | "allow_ahead" | "skip_question" | "repeat_call" | "await_reset" | "use_script" | "give_args" | "ask_afresh" | "choose_model" | "set_key";

/** Reply is the output of one completion. */
export interface Reply {
  /** Parts are text and tool calls. */
  parts: Part[];
  /** SawImages says that the model was shown the images of the turn. */
  sawImages?: boolean;
  fault?: Fault;
}

/** Report is a run as a chat or a model is told of it. */
export interface Report extends View {
  /** Text is the status, what went wrong, a page of the result, and what can be done next. */
  text: string;
  /** Markdown is the same for a person who reads it in a chat. */
  markdown: string;
  /** Problem is the place in its script's file at which the run failed. */
  problem?: Problem;
  /** Findings counts those that the call of that name would return. */
  findings?: number;
  /** Failed says that the run has ended with no result. */
  failed: boolean;
  /** Next is the offset of the result's next page, if it has one. */
  next?: number;
}

/** Retry names an agent to ask again. */
export interface Retry {
  /** Agent is its number or its label. */
  agent: string;
  /** Model, if set, takes the place of the agent's own. */
  model?: string;
}

/** Rights are what the OpenCode session that started a run may do. */
export interface OpenCodeRights {
  /** Rules are its agent's and then its own. The last that matches wins. */
  rules: OpenCodeRule[];
  /** Root is the folder that their file patterns are relative to. */
  root: string;
  /** V2 says that the session is OpenCode 2's, whose names the permissions have. */
  v2?: boolean;
}

/** Rule is one of OpenCode's permission rules, with the fields of version 1. Its action is allow, ask or deny. */
export interface OpenCodeRule {
  permission: string;
  pattern: string;
  action: string;
}

/** Run is a run's state. Its JSON form is what the store holds and what every interface prints. */
export interface Run {
  id: string;
  status: Status;
  /** Result is filled only by the methods that say so. */
  result: Json;
  /** SoFar holds the checkpoint() values of a run that has no result. It is filled along with Result. */
  soFar?: Json[];
  /** Error says why the run failed, paused or was cancelled. */
  error?: string;
  /** BadArgs says that the run failed because its script refused its args. */
  badArgs?: boolean;
  /** Needs holds the ceilings that a paused run must be given to go on. The others are zero. */
  needs?: Limits;
  /** WaitingFor says what holds up a running run, such as a provider's outage. */
  waitingFor?: string;
  /** Pausing says that an active run starts nothing more, and pauses once its work in flight has ended. */
  pausing?: boolean;
  /** SilentSince is when an active run's process last gave a sign of life, if it has stopped giving any. It is never stored. */
  silentSince?: number;
  /** Pace holds the levels of the models that are at work, or were last. */
  pace?: Pace[];
  agents: Counts;
  usage: Usage;
  name: string;
  /** File is where the script came from, if it came from a file. */
  file?: string;
  cwd: string;
  options: RunOptions;
  /** Model is nil in a rehearsal, and where no model could be found or is needed. */
  model?: Model;
  /** Unconfirmed says that its plan or forecast was refused or never answered, so a resume asks first. */
  unconfirmed?: boolean;
  /** Limits are the ceilings in force: the options, or else the config's. */
  limits: Limits;
  phases?: Phase[];
  /** Question is the approval that the run is waiting for. */
  question?: Question;
  /** Asks are the script's open questions, the oldest first. A run that is paused or interrupted keeps them. */
  asks?: Ask[];
  /** Forecast is what the run was expected to take, if that was worked out. */
  forecast?: Forecast;
  /** Changes are the files that the run has changed, in the project or in worktrees. */
  changes?: ChangedFile[];
  /** Problems say why the run is partial, and Notes what else its user should know. */
  problems?: string[];
  notes?: string[];
  /** Reasons are the data behind Error, Problems and Notes, for a face that words them in its own way. */
  reasons?: Reasons;
  /** Refused holds the permissions that the run lacked. */
  refused?: string[];
  seed: number;
  /** Times are in milliseconds since 1970. */
  createdAt: number;
  updatedAt: number;
  /** WorkedMs is how long the run had been active when a process last saved it. Format 1 has none. */
  workedMs?: number;
}

/** RunID names a run. */
export interface RunID {
  id: string;
}

/** RunRequest asks for a new run, or for more of an old one. On a resume, what is left out stays as it was. */
export interface RunRequest {
  /** Resume is the id of a run that is not active. */
  resume?: string;
  /** Retry, with Resume, asks one agent again. If that run is active, the call answers at once. */
  retry?: Retry;
  /** Workflow is a script's file, absolute or relative to the project, or a saved workflow's name. */
  workflow?: string;
  /** Prompt is a task in words, which the run plans and then does. Mode is its trigger's, if any. */
  prompt?: string;
  mode?: string;
  /** Plan is the id of a plan to run. */
  plan?: string;
  /** Script is a script's text. */
  script?: string;
  args?: Json;
  /** TypedArgs is args as a person or a model typed them: JSON, or else text. */
  typedArgs?: string;
  /** Dir is the project. Only a resume may leave it out. */
  cwd?: string;
  options?: RunOptions;
  /** Yes answers confirmations. It never grants a permission. */
  yes?: boolean;
  /** ByModel says that a model made this request. A person is then asked before a large run, and before it gets more than they have allowed. Without it, a person is asked only to confirm a prompt's plan. */
  byModel?: boolean;
  /** HostModel offers the host model. Without it, the user's config chooses one. A resume goes on with the run's own model, so it should offer that one if it is the host's. If that cannot be used, a person is asked about this one. */
  lend?: HostModel;
  /** SwitchModel says that the user has chosen to resume on HostModel, or without that on the config's. */
  switchModel?: boolean;
}

/** Severity is how much a problem matters. */
export type Severity = "error" | "warning" | "advice";

/** Sides is the text of a file before and after a run's change. A side on which there is no file is empty. */
export interface Sides {
  before: string;
  after: string;
}

/** SidesRequest names one of a run's changes. */
export interface SidesRequest extends RunID {
  path: string;
  /** Agent is the one in whose worktree the change is, if it is not in the project. */
  agent?: number;
}

/** SkipRequest names the agent to skip. */
export interface SkipRequest extends ProjectRun {
  /** Agent is its number or its label. */
  agent: string;
}

/** Spending is all that an agent has used so far. */
export interface Spending {
  usage: Tokens;
  /** CostUSD is left out if the host does not say. */
  costUSD?: number;
}

/** Status is where a run stands. */
export type Status = "running" | "waiting" | "paused" | "interrupted" | "completed" | "partial" | "failed" | "cancelled";

/** TokenUsage counts tokens the same way on every provider. */
export interface TokenUsage {
  /** Input includes CacheRead and CacheWrite, and Output includes Reasoning. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  reasoningTokens?: number;
}

/** Tool is a function that the model may call. */
export interface Tool {
  name: string;
  description: string;
  /** Parameters is JSON Schema. */
  parameters: Json;
}

/** ToolUse is a call of one of the host's tools. */
export interface ToolUse {
  tool: string;
  input: Json;
  error?: string;
}

/** Turn is the input of one completion. */
export interface Turn {
  /** Model is what the script or the user named. Without it, the host's own is meant. */
  model?: string;
  /** System includes the schema that the answer must fit, if there is one. */
  system: string;
  messages: Message[];
  tools: Tool[];
  /** MaxTokens is enforced by the engine, which cancels a reply that streams far past it. */
  maxTokens: number;
  temperature?: number;
}

/** UndoRequest names the changes to take back. */
export interface UndoRequest extends ProjectRun {
  /** Paths are files or folders, absolute or from the project. Without any, all are meant. */
  paths?: string[];
}

/** Usage is the tokens of one request. */
export type Tokens = TokenUsage;

/** Usage is tokens and what they cost. */
export interface Usage extends TokenUsage {
  /** CostUSD is nil if any of the tokens has no known price. */
  costUSD: number | null;
  /** Estimated says that some tokens were not reported by a provider. */
  estimated?: boolean;
  /** Uncertain is what was set aside for requests in flight at a crash or a stop. It may have been billed, and is in no other field. */
  uncertain?: Usage;
  /** SavedTokens and SavedUSD are what earlier runs paid for the answers that were reused. They are in no other field. */
  savedTokens?: number;
  savedUSD?: number;
  /** AssumedUSD is one request's cost at the assumed price, if a provider bills it at an unknown one. Sums leave it out. */
  assumedUSD?: number;
}

/** View is a run, and ready-made words for it. The words hold no control characters but line breaks and tabs. */
export interface View {
  run: Run;
  /** Approval is the run's question, if it is waiting on one. */
  approval?: Approval;
  /** Inquiry is the oldest open question of its script. */
  inquiry?: Inquiry;
  /** Needs are the limits that a resume must raise, and Reached is the first of them. */
  needs?: Ceiling[];
  reached?: Ceiling;
  /** Resumable says that a resume could take the run further. */
  resumable: boolean;
  /** Waiting says what holds up an active run, such as a provider's outage. */
  waiting?: string;
  /** Active says that a process is at work on the run. */
  active: boolean;
  headline: string;
  status: string;
  agents: string;
  usage: string;
  /** Model names the run's own model, if it has one. */
  model?: string;
  /** Phases has a line for each of the run's phases. */
  phases: string[];
  /** Phase is the title of the last phase that has agents. */
  phase?: string;
}

/** Workflow is a saved script. */
export interface Workflow extends Meta {
  scope: string;
  file: string;
  /** Error says why it cannot be run. */
  error?: string;
}
