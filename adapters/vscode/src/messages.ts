// What the extension and its webviews post to each other.

import type { Answer, Question } from "@odw-wasm/shared";
import type { Place, Source } from "@odw-wasm/shared/view";
import type { Icon } from "./pages/icons.ts";

/** A webview's call of one of the functions that it is served. */
export interface Call {
  id: number;
  method: string;
  args: unknown[];
}

/** The answer to a call, or else what the extension says unasked. */
export type ToPage<Notice> = { id: number; result?: unknown; error?: string } | { notice: Notice };

/** What the dashboard can ask of the extension. Its notice is a place to show. */
export interface DashboardApi extends Required<Omit<Source, "models">> {
  /** A hidden webview is unloaded, so the extension keeps its place. */
  place(): Promise<Place>;
  moved(place: Place): Promise<void>;
}

/** What the page of a question can ask of the extension. */
export interface QuestionApi {
  question(): Promise<Question>;
  answer(given: Answer): Promise<void>;
}

/** What the Workflows view can ask of the extension. */
export interface SidebarApi {
  /** `active` says that some run is. A hidden view gets nothing, and is told "changed" when it is shown. */
  lines(shown: Shown): Promise<{ lines: Line[]; active: boolean; more: boolean } | undefined>;
  /** Given more than one action, it asks the user which they meant. */
  execute(...actions: Action[]): Promise<void>;
}

export interface Action {
  /** One of the manifest's commands, without its prefix. */
  command: string;
  target?: Target;
  label?: string;
}

export type SidebarNotice = "changed" | "collapse";

/** The part of the tree that the view shows. */
export interface Shown {
  limit: number;
  search: string;
  /** Whether a row is open, by its id. One that is not named is as it comes. */
  open: Record<string, boolean>;
}

/** A command's argument. */
export interface Target extends Place {
  /** A changed file, from the run's folder. */
  path?: string;
}

export type Button = "answer" | "pause" | "resume" | "stop" | "findings" | "diff" | "undo" | "apply";

/** A row of the Workflows view, as it is drawn. */
export interface Line {
  id: string;
  level: number;
  icon: Icon;
  label: string;
  description?: string;
  tooltip?: string;
  /** Undefined if it has no children. */
  open?: boolean;
  /** What its commands act on. */
  target?: Target;
  /** The command of a click on it. */
  click?: "show" | "diff";
  buttons?: Button[];
  /** What its menu has besides its buttons. */
  menu?: (Button | "skip" | "retry")[];
}
