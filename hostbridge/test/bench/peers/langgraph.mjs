// LangGraph with its SQLite checkpointer: one task for each request, 16 at once.

import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import { ask, job } from "./ask.mjs";

const require = createRequire(`${job.packages}/`);
const { Annotation, END, Send, START, StateGraph } = require("@langchain/langgraph");
const { SqliteSaver } = require("@langchain/langgraph-checkpoint-sqlite");

const State = Annotation.Root({
  verdicts: Annotation({ reducer: (all, more) => all.concat(more), default: () => [] }),
});

const graph = new StateGraph(State)
  .addNode("rate", async ({ item }) => ({ verdicts: [await ask(item)] }))
  .addConditionalEdges(START, () => Array.from({ length: job.agents }, (_, item) => new Send("rate", { item })))
  .addEdge("rate", END)
  .compile({ checkpointer: SqliteSaver.fromConnString(job.database) });

const { verdicts } = await graph.invoke({}, { configurable: { thread_id: randomUUID() }, maxConcurrency: 16 });
console.log(verdicts.reduce((sum, verdict) => sum + verdict.score, 0));
