// args: { task, testCommand, files = "**/*", repairs = 2, keep = false }
export const meta = {
  name: "migrate",
  description: "Edit many files, and keep the edits only if the tests pass",
  whenToUse: "The same change across a project, such as moving to a new API. Needs --allow write,shell",
  phases: [{ title: "Edit" }, { title: "Gate" }],
};

/** @type {{ task: string, testCommand: string, files: Sources, repairs: number, keep: boolean }} */
const { task, testCommand, files, repairs, keep } = await readArgs("migrate", {
  task: "",
  testCommand: "",
  files: "**/*",
  repairs: 2,
  keep: false,
});
if (!task || !testCommand) {
  throw new Error(`migrate needs a task and a testCommand, such as --args '{"task": "…", "testCommand": "npm test"}'`);
}

const { chunks, coverage } = await readChunks(files, { maxFiles: 5 });
if (chunks.length === 0) throw new Error(`there is nothing to read in ${JSON.stringify(files)}`);
const inScope = new Set(chunks.flatMap((chunk) => chunk.names));

// A gate that may not run is found out before anything is spent or changed.
const before = await verify({ target: task, critics: [], testCommand });
if (before.testError) throw new Error(`the tests cannot be run: ${before.testError}`);
if (!before.passed) log("The tests fail already. The edits are kept only if they pass afterwards.");

// Agents only propose edits and this script makes them, so it knows what to undo.
/** @type {Map<string, Promise<string>>} */
const originals = new Map();
/** @type {{ file: string, old: string, new: string }[]} */
const edits = [];
const reading = ["read_file", "glob", "search"];
const FORMAT =
  "Give the edits. In each, `old` is text that occurs exactly once in the file, without line numbers, and `new` replaces it. " +
  "If nothing needs to change, give none.";

/** @param {(typeof edits)[number]} edit */
async function apply(edit) {
  if (!inScope.has(edit.file)) throw new Error(`${edit.file} is not one of the files to migrate`);
  if (!originals.has(edit.file)) originals.set(edit.file, tools.read_file(edit.file));
  await originals.get(edit.file);
  await tools.edit_file(edit.file, edit.old, edit.new);
  edits.push(edit);
}

/** Gives true once all of an agent's edits are made, and null if they cannot be. @param {string} request @param {string} label */
async function change(request, label) {
  let feedback = "";
  for (let attempt = 1; attempt <= 2; attempt++) {
    const reply = await agent(`Task: ${task}\n\n${request}\n\n${FORMAT}${feedback}`, {
      phase: "Edit",
      label,
      tools: reading,
      schema: { edits: [{ file: "string", old: "string", new: "string" }] },
    }).catch(() => null);
    if (!reply) return null;
    /** @type {object[]} */
    const misses = [];
    for (const edit of reply.edits.filter((one) => one.old !== one.new)) {
      await apply(edit).catch((error) => {
        if (error.code === "not_allowed") throw error;
        misses.push({ ...edit, error: error.message });
      });
    }
    if (misses.length === 0) return true;
    feedback = `\n\nYour other edits have been made. Read the files again, and give only these anew:\n${JSON.stringify(misses)}`;
  }
  incomplete(`some edits for ${label} could not be made`);
  return null;
}

const done = await parallel(
  chunks.map((chunk) => () => change(`Do it in these files only:\n\n${chunk.text}`, chunk.label)),
);
const report = { coverage: coverage(done), edits };
if (edits.length === 0) {
  incomplete("no edit was made");
  return { passed: false, changed: [], undone: [], ...report };
}

const gate = () =>
  verify({
    target: edits,
    context: `These edits were made, in this order, for the task: ${task}`,
    critics: [
      {
        prompt:
          "Judge the files as they are now. Reject edits that stray from the task, or weaken a test to make it pass.",
        tools: reading,
      },
    ],
    mode: "test-gated",
    testCommand,
    phase: "Gate",
  });
let verdict = await gate();
for (let repair = 1; !verdict.passed && repair <= repairs; repair++) {
  const faults =
    verdict.testExitCode === 0 ? verdict.verdicts[0].critique : `${testCommand} failed:\n${verdict.testOutput}`;
  const made = edits.length;
  await change(
    `Edits have been made, but they did not pass. Find out why, and put it right.\n\n${faults}`,
    `repair ${repair}`,
  );
  if (edits.length === made) break;
  verdict = await gate();
}

const touched = [...new Set(edits.map((edit) => edit.file))].sort();
const outcome = { passed: verdict.passed, testOutput: verdict.testOutput, critique: verdict.verdicts[0].critique };
if (!verdict.passed && keep) incomplete("the edits did not pass the gate, and were kept");
if (verdict.passed || keep) return { ...outcome, changed: touched, undone: [], ...report };

/** A file in an old encoding cannot be written whole, so its edits are turned round. @param {string} file @param {string} original */
async function undo(file, original) {
  try {
    await tools.write_file(file, original);
  } catch {
    for (const edit of edits.filter((one) => one.file === file).reverse())
      await tools.edit_file(file, edit.new, edit.old);
  }
}

/** @type {string[]} */
const stuck = [];
for (const [file, original] of originals) {
  if (touched.includes(file)) await undo(file, await original).catch(() => stuck.push(file));
}
incomplete(
  `the edits did not pass the gate, so they were undone${stuck.length > 0 ? `, except in ${stuck.join(", ")}` : ""}`,
);
return { ...outcome, changed: stuck, undone: touched.filter((file) => !stuck.includes(file)), ...report };
