import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Bridge, type During, type HostModel, inHome, type Progress, type Turn } from "../src/index.ts";
import { binary, inSandbox } from "./sandbox.ts";

const agents: HostModel = { name: "Host", kind: "agents" };
const completions: HostModel = { name: "Host", kind: "completions" };
const usage = { inputTokens: 100, outputTokens: 10 };
const echo: During = { delegate: async (job) => ({ text: `did ${job.prompt}`, usage }) };
const twoSteps = `return [await agent("first"), await agent("second")]`;

function bridged(name: string, body: (bridge: Bridge, cwd: string) => Promise<void>): void {
  test(name, () =>
    inSandbox(async (project) => {
      const bridge = new Bridge(binary);
      await body(bridge, project).finally(() => bridge.close());
    }),
  );
}

/** Answers the first step, and calls back at the second, which then lasts until it is cancelled. */
function hangsOnSecond(reached: () => void): During {
  return {
    async delegate(job, { signal }) {
      if (job.prompt === "first") return { text: "one", usage };
      const cancelled = once(signal, "abort");
      reached();
      await cancelled;
      return { text: "", usage, fault: { kind: "cancelled", message: "aborted" } };
    },
  };
}

async function assertResumes(bridge: Bridge, status: string): Promise<void> {
  const [last] = await bridge.call("list", {});
  assert.equal(last?.status, status);
  const report = await bridge.call("run", { resume: last.run.id, lend: agents }, echo);
  assert.deepEqual([report.run.status, report.run.agents.reused], ["completed", 1]);
  assert.match(report.text, /"one",\s+"did second"/);
}

bridged("whole agents run on the host, and the run can be read back", async (bridge, cwd) => {
  const script = `phase("Count"); log("a\\u2028b"); return agent("count " + args.what, { label: "counter", schema: { n: "number" }, model: "p/big" })`;
  const seen: Progress[] = [];
  const { run, text, failed } = await bridge.call(
    "run",
    { script, cwd, args: { what: "files" }, lend: agents },
    {
      progress: (progress) => seen.push(progress),
      async delegate(job) {
        assert.deepEqual([job.prompt, job.model, job.cwd], ["count files", "p/big", cwd]);
        assert.match(job.system, /"n":\{"type":"number"\}/);
        return { text: 'Here: {"n": 3}', usage, costUSD: 0.5 };
      },
    },
  );
  assert.deepEqual([run.status, failed, run.usage], ["completed", false, { ...usage, costUSD: 0.5 }]);
  assert.match(text, /completed; 1\/1 agents, 110 tokens, cost \$0.5000\n.*meta.*\n\nResult:\n\{\n {2}"n": 3\n\}$/);
  assert.equal(seen[0]?.run.id, run.id);
  assert.match(seen.at(-1)?.ticker ?? "", /1\/1 agents.* · a.+b$/s);
  assert.deepEqual(seen.at(-1)?.phases, ["Count: 1/1 agents"]);

  const { id } = run;
  assert.deepEqual((await bridge.call("get", { id })).run.result, { n: 3 });
  assert.equal(await bridge.call("script", { id }), script);
  assert.equal((await bridge.call("agents", { id }))[0]?.label, "counter");
  assert.equal((await bridge.call("agent", { id, agent: "1" })).transcript[0]?.text, "count files");
  assert.equal((await bridge.call("list", { cwd })).length, 1);
  assert.deepEqual(await bridge.call("list", { cwd: inHome() }), []);
  assert.match(await bridge.call("overview", { cwd }), new RegExp(`${id}: completed.*- demo \\(built-in\\)`, "s"));
});

bridged("completions run the engine's tools, and are counted as estimates", async (bridge, cwd) => {
  writeFileSync(join(cwd, "a.txt"), "kiwi");
  writeFileSync(join(cwd, "read.js"), `return agent("read it", { tools: ["read_file"] })`);
  const turns: Turn[] = [];
  const report = await bridge.call(
    "run",
    { workflow: "read.js", cwd, lend: completions },
    {
      async complete(turn) {
        turns.push(turn);
        if (turns.length === 1) return { parts: [], fault: { kind: "unavailable", message: "busy" } };
        const result = turn.messages.at(-1)?.parts.find((part) => part.kind === "tool_result");
        if (result) return { parts: [{ kind: "text", text: result.text }] };
        return { parts: [{ kind: "tool_call", callId: "c1", name: "read_file", arguments: '{"path":"a.txt"}' }] };
      },
    },
  );
  assert.deepEqual([turns.length, turns[0]?.tools.length, report.run.usage.estimated], [3, 1, true]);
  assert.match(report.text, /completed.*~\d+ tokens[\s\S]*kiwi/);
});

bridged("a completion's limits are held for the host", async (bridge, cwd) => {
  const report = await bridge.call(
    "run",
    {
      script: `return parallel([() => agent("x".repeat(90000), { tools: [] }), () => agent("ramble", { tools: [], maxTokens: 100 })])`,
      cwd,
      lend: { ...completions, maxInputTokens: 4000 },
    },
    {
      complete(turn, engine) {
        assert.equal(turn.messages[0]?.parts[0]?.text, "ramble");
        engine.update("streamed", "word ".repeat(500));
        return new Promise(() => {});
      },
    },
  );
  assert.match(report.text, /at most 4000 tokens of input/);
  assert.match(report.text, /cut off at its limit of 100 tokens/);
});

bridged("a spent quota pauses the run, and a host's own retries are not repeated", async (bridge, cwd) => {
  let jobs = 0;
  const failWith = (status: number): During => ({
    async delegate() {
      jobs++;
      return { text: "", usage, fault: { status, message: "no" } };
    },
  });
  const request = { script: `return agent("go")`, cwd, lend: agents };
  assert.equal((await bridge.call("run", request, failWith(402))).run.status, "paused");
  assert.equal((await bridge.call("run", request, failWith(408))).run.agents.failed, 1);
  assert.equal(jobs, 2);
});

bridged("a host's agent that meets a 5xx is run again once its provider answers a probe", async (bridge, cwd) => {
  const prompts: string[] = [];
  const { run } = await bridge.call(
    "run",
    { script: `return agent("go")`, cwd, lend: agents },
    {
      async delegate(job) {
        const first = prompts.push(job.prompt) === 1;
        return first ? { text: "", usage, fault: { status: 500, message: "no" } } : { text: "done", usage };
      },
    },
  );
  assert.equal(run.status, "completed");
  assert.deepEqual(prompts, ["go", "Reply with OK.", "go"]);
});

bridged("an agent that spends past the budget is cancelled", async (bridge, cwd) => {
  const report = await bridge.call(
    "run",
    { script: `return agent("go")`, cwd, lend: agents, options: { maxTokens: 50_000 } },
    {
      async delegate(_, engine) {
        const spent = { usage: { inputTokens: 60_000, outputTokens: 0 } };
        engine.update("spent", spent);
        await once(engine.signal, "abort");
        return { ...spent, text: "", fault: { kind: "cancelled", message: "aborted" } };
      },
    },
  );
  assert.deepEqual([report.run.status, report.failed, report.run.usage.inputTokens], ["paused", true, 60_000]);
});

bridged("approvals come from the callback, or from another caller", async (bridge, cwd) => {
  const request = { script: `await tools.write_file("out.txt", "x")`, cwd, lend: agents };
  await bridge.call("run", request, { approve: async () => "no" });
  await bridge.call("run", request);
  assert.ok(!existsSync(join(cwd, "out.txt")));

  let answered: Promise<unknown> | undefined;
  const report = await bridge.call("run", request, {
    progress({ run: { id, question } }) {
      if (question) answered ??= bridge.call("answer", { id, question: question.id, answer: "once" });
    },
    async approve(question, { signal }) {
      assert.match(question.text, /write permission.*out\.txt/s);
      await once(signal, "abort");
      return "no";
    },
  });
  await answered;
  assert.deepEqual([report.run.status, readFileSync(join(cwd, "out.txt"), "utf8")], ["completed", "x"]);
});

bridged("blank lines hide no part of an action, and an agent's phase is one of its run's", async (bridge, cwd) => {
  const script = `phase("two\\nlines"); await agent("go"); await tools.run_bash("ls\\n\\n\\nrm x")`;
  let shown = "";
  const approve: During["approve"] = async ({ action }) => {
    shown = action;
    return "no";
  };
  const { run } = await bridge.call("run", { script, cwd, lend: agents }, { ...echo, approve });
  assert.equal(shown, "run ls ↵ ↵ ↵ rm x");
  assert.equal((await bridge.call("agents", { id: run.id }))[0]?.phase, run.phases?.[0]?.title);
});

bridged("cancelling the call stops the run and counts what was spent", async (bridge, cwd) => {
  const stop = new AbortController();
  const during = { ...hangsOnSecond(() => stop.abort()), signal: stop.signal };
  const report = await bridge.call("run", { script: twoSteps, cwd, lend: agents }, during);
  assert.equal(report.run.usage.inputTokens, 200);
  await assertResumes(bridge, "cancelled");
});

for (const [action, status] of [
  ["stop", "cancelled"],
  ["pause", "paused"],
] as const) {
  bridged(`${action} acts on a run by its id, and follow waits for that`, async (bridge, cwd) => {
    let id = "";
    let followed: Promise<string> | undefined;
    await bridge.call(
      "run",
      { script: twoSteps, cwd, lend: agents },
      {
        progress: ({ run }) => (id = run.id),
        async delegate() {
          followed = bridge.call("follow", { id, wait: true }).then((report) => report.status);
          await bridge.call(action, { id });
          return { text: "one", usage };
        },
      },
    );
    assert.equal(await followed, status);
  });
}

bridged("a host that leaves finds its run resumable", async (bridge, cwd) => {
  const during = hangsOnSecond(() => void bridge.close());
  await bridge.call("run", { script: twoSteps, cwd, lend: agents }, during);
  await assertResumes(bridge, "interrupted");
});

bridged("a binary that dies cancels the host's agents, and the log names no prompt", async (bridge, cwd) => {
  process.env.ODW_DEBUG = "1";
  const log = () => readFileSync(inHome("debug.log"), "utf8");
  const { delegate } = hangsOnSecond(() => process.kill(Number(/as process (\d+)/.exec(log())?.[1]), "SIGKILL"));
  const jobs: unknown[] = [];
  const during: During = {
    delegate(job, engine) {
      const outcome = delegate?.(job, engine) ?? assert.fail();
      jobs.push(outcome);
      return outcome;
    },
  };
  await assert.rejects(bridge.call("run", { script: twoSteps, cwd, lend: agents }, during), /can be resumed/);
  await Promise.all(jobs);
  assert.doesNotMatch(log(), /second/);
  await assertResumes(bridge, "interrupted");
});

const fanOut = (count: number) =>
  `export const meta = { name: "fan", description: "Fan out" };
  return parallel(Array.from({ length: ${count} }, (_, i) => () => agent("item " + i)))`;

/** A host whose model plans a fan-out, and whose user gives one answer to everything. */
function planning(count: number, answer: "once" | "no") {
  const seen = { questions: [] as string[], items: 0 };
  const during: During = {
    async approve({ text }) {
      seen.questions.push(text);
      return answer;
    },
    async delegate({ prompt }) {
      if (prompt.startsWith("item ")) seen.items++;
      return { text: `\`\`\`js\n${fanOut(count)}\n\`\`\``, usage };
    },
  };
  return { seen, during };
}

bridged("a model's run is confirmed once if it is large, however it begins", async (bridge, cwd) => {
  const base = { cwd, lend: agents, byModel: true };
  for (const [count, answer, questions, items] of [
    [25, "no", 0, 25],
    [26, "no", 1, 0],
    [26, "once", 1, 26],
  ] as const) {
    for (const source of [{ prompt: `do ${count}` }, { script: fanOut(count) }]) {
      const { seen, during } = planning(count, answer);
      const { run } = await bridge.call("run", { ...base, ...source }, during);
      assert.deepEqual([seen.questions.length, seen.items], [questions, items]);
      if (items > 0) continue;
      await bridge.call("run", { ...base, resume: run.id }, during);
      assert.deepEqual([seen.questions.length, seen.items], [2, 0]);
    }
  }
});

bridged("a model can lower a limit, but cannot raise one or grant a permission", async (bridge, cwd) => {
  const { seen, during } = planning(1, "no");
  const run = (more: object) =>
    bridge.call("run", { script: fanOut(1), cwd, lend: agents, byModel: true, ...more }, during);
  await assert.rejects(run({ options: { allow: ["write"] } }), /only a person/);
  await assert.rejects(run({ yes: true }), /only a person/);
  await assert.rejects(run({ options: { maxCostUSD: 500 } }), /did not agree/);
  await run({ options: { maxCostUSD: 1 } });
  assert.deepEqual([seen.questions.length, seen.items], [1, 1]);
});

bridged("a model's resume keeps to the limits and the script that the user allowed", async (bridge, cwd) => {
  const options = { maxAgents: 1, allow: ["write"] };
  const paused = await bridge.call("run", { script: twoSteps, cwd, lend: agents, options }, echo);
  assert.equal(paused.reached?.key, "maxAgents");
  assert.match(paused.text, /raise maxAgents/);
  assert.match(paused.markdown, /raise the agent limit/);
  const resume = (more: object, answer: "once" | "no") =>
    bridge.call(
      "run",
      { resume: paused.run.id, cwd, lend: agents, byModel: true, ...more },
      planning(1, answer).during,
    );
  await assert.rejects(resume({ options: { maxAgents: 2 } }, "no"), /up to 2 agents \(the limit is 1\)/);
  await assert.rejects(resume({ script: `await tools.write_file("out.txt", "x")` }, "no"), /changed script/);
  assert.ok(!existsSync(join(cwd, "out.txt")));
  assert.equal((await resume({ options: { maxAgents: 2 } }, "once")).run.status, "completed");
});

bridged("a model stays with its project's scripts and runs", async (bridge, cwd) => {
  const { run } = await bridge.call("run", { script: "return 1", cwd: inHome("cache") });
  writeFileSync(join(cwd, "../outside.js"), "return 1");
  await assert.rejects(bridge.call("run", { resume: run.id, cwd, byModel: true }), /belongs to the project in/);
  await assert.rejects(bridge.call("run", { workflow: "../outside.js", cwd, byModel: true }), /no script/);
});

bridged("a plan runs nothing until it is started by its id", async (bridge, cwd) => {
  const { seen, during } = planning(2, "no");
  const plan = await bridge.call("plan", { prompt: "do it", cwd, lend: agents }, during);
  assert.match(plan.text, /Estimate: +2 agents.*```js\nexport const meta/s);
  assert.equal(seen.items, 0);
  await bridge.call("run", { plan: plan.run.id, cwd, lend: agents }, during);
  assert.equal(seen.items, 2);
  assert.match(await bridge.call("guide", {}), /agent\(/);
});

bridged("ODW_MAX_AGENTS caps a run, whatever it asks for", async (bridge, cwd) => {
  process.env.ODW_MAX_AGENTS = "1";
  const { run } = await bridge.call("run", { script: twoSteps, cwd, lend: agents, options: { maxAgents: 9 } }, echo);
  assert.deepEqual([run.status, run.agents.done], ["paused", 1]);
});

bridged("a long result comes in pages that lose nothing", async (bridge, cwd) => {
  let report = await bridge.call("run", { script: `return "€".repeat(20000) + "x\\n".repeat(4000)`, cwd });
  let whole = "";
  for (;;) {
    assert.ok(Buffer.byteLength(report.text) < 50_000 && report.text.split("\n").length < 2000);
    whole += /of 68000:\n([\s\S]*?)(\n\nThe result goes on.*)?$/.exec(report.text)?.[1];
    if (!report.next) break;
    report = await bridge.call("follow", { id: report.run.id, offset: report.next });
  }
  assert.equal(whole, "€".repeat(20000) + "x\n".repeat(4000));
});

bridged("check gives each problem's line, and bad requests are named", async (bridge, cwd) => {
  const check = async (text: string) => (await bridge.call("check", { file: "a.js", text })).problems.at(-1);
  assert.deepEqual(await check("\n\nlet = = 1").then((p) => [p?.severity, p?.file, p?.line]), ["error", "a.js", 3]);
  assert.deepEqual(await check("\nreturn Date.now()").then((p) => [p?.severity, p?.line]), ["advice", 2]);
  await assert.rejects(bridge.call("get", { id: "nope" }), { code: "refused", message: /no run "nope"/ });
  await assert.rejects(bridge.call("run", { script: "1" }), /needs cwd/);
  await assert.rejects(bridge.call("workflows", { cwd, ...{ extra: 1 } }), /unknown field "extra"/);
  await assert.rejects(bridge.call("initialize", { protocol: 99, version: "9.0.0" }), /9\.0\.0 and speaks protocol 99/);
});

test("a binary that is missing, or is another program, gives one clear message", () =>
  inSandbox(async (project) => {
    const old = join(project, "old");
    writeFileSync(old, "#!/bin/sh\necho Usage; echo 'unknown command' >&2; exit 2\n", { mode: 0o755 });
    for (const [command, reason] of [
      ["odw-wasm", "not found"],
      [old, "unknown command"],
    ] as const) {
      const message = new RegExp(`^Cannot use ${command}: ${reason}\\. Install odw-wasm \\d`);
      await assert.rejects(new Bridge(command).call("list", {}), { code: "unavailable", message });
    }
  }));

bridged("a report for a person keeps names as text, and says where a script failed", async (bridge, cwd) => {
  const workflow = join(cwd, "a.js");
  const run = (body: string) => {
    writeFileSync(workflow, `export const meta = { name: "[a](b)", description: "d" };\n${body}`);
    return bridge.call("run", { workflow, cwd, lend: agents, typedArgs: '{"n": 1}' });
  };
  const passed = await run("return { summary: 'Some **prose**', args }");
  assert.match(
    passed.markdown,
    /^\*\*\\\[a\\\]\(b\): completed\..*\n\nSome \*\*prose\*\*\n.*\n```json\n\{\n {2}"n": 1\n\}\n```$/s,
  );
  assert.equal(passed.problem, undefined);
  const { markdown, problem } = await run(`\nthrow new Error("<img src=x>")`);
  assert.match(markdown, /\\<img src=x\\>/);
  assert.deepEqual([problem?.file, problem?.line], [workflow, 3]);
});

bridged("answers are reused only on the host model that gave them", async (bridge, cwd) => {
  const script = `return agent("think", { tools: [] })`;
  const reused = async (id?: string, fresh = false, source = script) =>
    (await bridge.call("run", { script: source, cwd, lend: { ...agents, id }, options: { fresh } }, echo)).run.agents
      .reused;
  assert.deepEqual([await reused("a"), await reused("a"), await reused("a", true), await reused("b")], [0, 1, 0, 0]);
  assert.deepEqual([await reused(), await reused()], [0, 0]);
  // With tools, a host's agent may have read anything.
  assert.deepEqual([await reused("a", false, twoSteps), await reused("a", false, twoSteps)], [0, 0]);
});

bridged("an agent is skipped, and then retried on another model", async (bridge, cwd) => {
  let skipped: Promise<unknown> | undefined;
  const skip = () => {
    skipped = bridge.call("skip", { id: "last", cwd, agent: "2" });
  };
  const { run } = await bridge.call("run", { script: twoSteps, cwd, lend: agents }, hangsOnSecond(skip));
  await skipped;
  assert.deepEqual([run.status, (await bridge.call("get", { id: run.id })).run.result], ["partial", ["one", null]]);
  const again = await bridge.call(
    "run",
    { resume: run.id, retry: { agent: "2", model: "p/big" }, lend: agents },
    { delegate: async (job) => ({ text: `by ${job.model}`, usage }) },
  );
  assert.match(again.text, /completed.*"one",\s+"by p\/big"/s);
});
