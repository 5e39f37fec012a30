// args: { task, base = "HEAD" }. base is a commit or branch to compare the working tree with, or a range such as "v1..v2".
export const meta = {
  name: "review",
  description: "Review a git diff, and report only the problems that survive three critics",
  whenToUse: "Reviewing uncommitted changes, a branch or a range of commits",
  phases: [{ title: "Find" }, { title: "Verify" }, { title: "Report" }],
};

/** @type {{ task?: string, base?: string }} */
const {
  task = "Review this change",
  base = "HEAD",
  ...others
} = typeof args === "string" ? { task: args } : (args ?? {});
for (const name in others) console.warn(`review has no argument "${name}"`);

/** @param {string[]} words */
async function git(...words) {
  const { stdout, stderr, failed, truncated } = await tools.git(...words);
  if (failed) throw new Error(`git ${words.join(" ")} failed: ${stderr}`);
  if (truncated) incomplete(`the output of git ${words.join(" ")} was too long, and its middle was left out`);
  return stdout;
}

/** Puts its number in the new file before each line of a diff. @param {string} diff */
function numbered(diff) {
  let next = 0;
  const lines = diff.split("\n").map((line) => {
    const hunk = /^@@ -\S+ \+(\d+)/.exec(line);
    if (hunk) next = Number(hunk[1]);
    return next > 0 && /^[ +]/.test(line) ? `${next++}\t${line}` : `\t${line}`;
  });
  return lines.join("\n");
}

/** Against a branch, the change is what has happened here since the two parted. */
async function parting() {
  const { stdout, failed, exitCode } = await tools.git("merge-base", base, "HEAD");
  if (!failed) return stdout.trim();
  if (exitCode === 1)
    throw new Error(`${base} and HEAD have no commit in common; in a shallow clone, fetch more history`);
  throw new Error(`the base ${base} is not a commit or branch of this repository`);
}

const head = await tools.git("rev-parse", "--verify", "--quiet", "HEAD").catch((error) => {
  throw new Error(`review needs a git repository; the audit workflow reads files without one (${error.message})`);
});
// Before the first commit, every file is new.
const allNew = head.failed;
if (allNew && base !== "HEAD") throw new Error(`there is no commit here yet to compare with ${base}; leave out base`);
const isRange = base.includes("..");
const span = isRange || allNew ? base : await parting();
/** @param {string[]} words */
const list = async (...words) => (await git(...words)).split("\0").filter(Boolean);
const changed = allNew ? [] : await list("diff", "--name-only", "-z", "--no-renames", span);
const untracked = isRange || allNew ? [] : await list("ls-files", "--others", "--exclude-standard", "-z");

/** @type {Coverage["notCovered"]} */
const unread = [];
const diffs = await Promise.all(
  changed.map(async (name) => {
    try {
      const diff = await git("diff", "-U15", "--no-renames", span, "--", name);
      if (/^@@ /m.test(diff)) return [{ name, text: numbered(diff) }];
      unread.push({ name, reason: "it has no changed lines that can be shown" });
    } catch (error) {
      unread.push({ name, reason: String(error) });
      if (!String(error).includes("may hold secrets")) incomplete(`the diff of ${name} could not be read`);
    }
    return [];
  }),
);
// A pattern, unlike a list of names, leaves out lock files and minified code.
const files = allNew ? "**/*" : [...diffs.flat(), ...untracked];
if ((allNew ? await tools.glob("**/*") : files).length === 0) {
  const summary = `There are no lines to review against ${base}.`;
  return { summary, findings: [], unverified: [], rejected: [], coverage: { covered: 0, notCovered: unread } };
}

/** @type {Findings} */
const result = await workflow("built-in:hybrid", {
  task: `${task}\nThe material is a diff; a file without + and - marks is new. Report the bugs, regressions and risks that the change brings in.`,
  files,
  finding: {
    file: "string",
    line: "integer",
    title: "string",
    evidence: "string",
    severity: { enum: ["blocker", "major", "minor"] },
  },
  critics: [
    "Read the changed code at each finding. Reject those where it does not do what the finding claims.",
    "Read the callers and the rest of the file. Reject the findings that are dealt with there.",
    "Reject the findings that are matters of taste, or that were there before the change.",
  ],
  report: "Write a short code review from these confirmed problems: blockers first, each with its file and line.",
});

result.coverage.notCovered.push(...unread);
return result;
