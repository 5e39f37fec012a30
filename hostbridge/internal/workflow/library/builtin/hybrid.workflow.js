// args: { task, files = "**/*" or items: [text or data, …], finding: schema, critics: [instruction, …], tools, report, sourceOnly }
export const meta = {
  name: "hybrid",
  description: "Collect findings from many files or items, have critics attack each, and report those that stand",
  whenToUse: "A list that has to be both complete and true",
  phases: [{ title: "Find" }, { title: "Verify" }, { title: "Report" }],
};

/** @type {{ task: string, files: Sources, items: unknown[] | null, finding: Unchecked, critics: string[], tools: string[], report: string, sourceOnly: boolean }} */
const given = await readArgs("hybrid", {
  task: "",
  files: "**/*",
  items: null,
  finding: { where: "string", claim: "string", evidence: "string" },
  critics: [
    "Assume that each finding is mistaken. Reject those whose evidence is not in the material.",
    "Look around each finding for something that makes it untrue, and reject it if there is.",
    "Reject the findings that are not what the task asks for.",
  ],
  tools: ["read_file", "glob", "search"],
  report: "Sum up these checked findings, the most important first.",
  sourceOnly: false,
});
const { task, files, items, critics } = given;
if (!task)
  throw new Error(`hybrid needs a task, such as --args '{"task": "List each use of the old API", "files": "src/**"}'`);
if (items && !Array.isArray(items)) throw new Error("items must be a list");
if (!Array.isArray(critics) || critics.length === 0) throw new Error("critics must be a list of instructions");

const { chunks, coverage } = items
  ? await readChunks(
      items.map((text, i) => ({ name: `item ${i + 1}`, text })),
      { maxFiles: 1 },
    )
  : await readChunks(files, { sourceOnly: given.sourceOnly });
if (chunks.length === 0) {
  const skipped = JSON.stringify(coverage([]).notCovered.slice(0, 5));
  throw new Error(`there is nothing to read in ${JSON.stringify(items ?? files)}: ${skipped}`);
}

const fields = given.finding.properties ?? given.finding;
const isQuoted = "quote" in fields || "quote?" in fields;
/** @type {unknown[]} */
const severities = fields.severity?.enum ?? [];
/** The worst first. @param {Unchecked} a @param {Unchecked} b */
const bySeverity = (a, b) => severities.indexOf(a?.severity) - severities.indexOf(b?.severity);

/** @typedef {{ finding: Unchecked, key: string, place?: Place, missing?: string }} Claim */

/** Checks a finding's place, if it names one, and gives the key that its other wordings share. @param {Unchecked} finding @param {Chunk} chunk @returns {Promise<Claim>} */
async function examine(finding, chunk) {
  const wording = JSON.stringify(finding)
    .toLowerCase()
    .replace(/\s+|\.(?=")/g, "");
  const [, file = finding?.file, line = finding?.line] = /^([^\s:]+):(\d+)$/.exec(finding?.where) ?? [];
  if (items || typeof file !== "string" || !Number.isInteger(Number(line ?? Number.NaN)))
    return { finding, key: wording };
  const place = await locate({ ...finding, file, line: Number(line) }, chunk);
  if ("missing" in place) return { finding, key: wording, missing: place.missing };
  const corrected = finding.file ? { file: place.file, line: place.line } : { where: `${place.file}:${place.line}` };
  return { finding: { ...finding, ...corrected, ...(isQuoted && { quote: place.code }) }, key: place.file, place };
}

/** Two faults can share a line, so findings of different kinds are never one. @param {Claim} a @param {Claim} b */
function isSame(a, b) {
  if (!a.place || !b.place) return !a.place && !b.place;
  if (a.finding.kind && b.finding.kind && a.finding.kind !== b.finding.kind) return false;
  /** @param {Place} outer @param {Place} inner */
  const quotes = (outer, inner) => outer.first <= inner.line && inner.line <= outer.last;
  return Math.abs(a.place.line - b.place.line) <= 2 && (quotes(a.place, b.place) || quotes(b.place, a.place));
}

/** @type {Map<string, Claim[]>} */
const claimed = new Map();

/** Says whether a claim is new. One that is not leaves its words with the first, so that nothing said is lost. @param {Claim} claim */
function isNew(claim) {
  const earlier = claimed.get(claim.key) ?? [];
  const first = earlier.find((other) => isSame(other, claim))?.finding;
  if (!first) return claimed.set(claim.key, [...earlier, claim]);
  const name = claim.place && (claim.finding.title ?? claim.finding.claim);
  if (name && name !== (first.title ?? first.claim)) first.also = [...new Set([...(first.also ?? []), name])];
  return false;
}

/** @param {Unchecked} finding @param {string} reason */
const withReason = (finding, reason) => (finding?.constructor === Object ? { ...finding, reason } : finding);

/** @param {Unchecked[]} found @param {Chunk} chunk */
async function check(found, chunk) {
  const all = await Promise.all(found.map((one) => examine(one, chunk)));
  const distinct = new Set(all.toSorted((a, b) => bySeverity(a.finding, b.finding)).filter(isNew));
  const claims = all.filter((claim) => distinct.has(claim));
  /** @type {Record<"findings" | "rejected" | "unverified", Unchecked[]>} */
  const fates = { findings: [], rejected: [], unverified: [] };
  for (const { finding, missing } of claims) if (missing) fates.unverified.push(withReason(finding, missing));
  const target = claims.filter((claim) => !claim.missing).map((claim) => claim.finding);
  if (target.length === 0) return fates;

  // The critics check different things, so one who refutes a finding is not outvoted by the others.
  const { survivors, rejectedItems, reasons } = await verify({
    target,
    mode: "veto",
    context: `The task was: ${task}\n\nThe material was:\n${chunk.text}`,
    critics: critics.map((prompt) => ({ prompt, tools: given.tools })),
    maxChars: 8000,
    phase: "Verify",
  });
  target.forEach((finding, i) => {
    if (survivors.includes(finding)) checkpoint(finding);
    else if (rejectedItems.includes(finding))
      fates.rejected.push(withReason(finding, reasons[i] || "a critic rejected it"));
    else fates.unverified.push(withReason(finding, reasons[i] || "the critics were not sure of it"));
  });
  return { ...fates, findings: survivors };
}

// Each chunk's findings go to their critics at once, together with the text that they came from.
const request =
  "List every finding for this part of the material, with its evidence. If there is none, give an empty list.";
const checked = await pipeline(
  chunks,
  (chunk) =>
    agent(`Task: ${task}\n\n${request}\n\n${chunk.text}`, {
      phase: "Find",
      label: chunk.label,
      tools: given.tools,
      schema: { findings: [given.finding] },
    }),
  ({ findings }, chunk) => check(findings, chunk),
);
if (checked.every((result) => result === null)) throw new Error("every agent failed");

/** @param {"findings" | "rejected" | "unverified"} fate */
const collect = (fate) => checked.flatMap((result) => result?.[fate] ?? []).sort(bySeverity);
const findings = collect("findings");
const unverified = collect("unverified");
if (unverified.length > 0) incomplete(`findings that could be neither confirmed nor rejected: ${unverified.length}`);

// The findings themselves never pass through a model again, so none can be lost in the summary.
phase("Report");
const summary = (await reduce(findings, `Task: ${task}\n\n${given.report}`)) || "No finding was confirmed.";

return { summary, findings, unverified, rejected: collect("rejected"), coverage: coverage(checked) };
