// Numbers the lines of one file's unified diff. It drops nothing but the file's header, since an
// approval must show all that would change.

export interface DiffLine {
  /** Its place in the diff. */
  index: number;
  kind: "added" | "removed" | "context" | "note";
  text: string;
  /** Its line in the new file, or in the old one if it is removed. */
  number?: number;
}

export interface ParsedDiff {
  lines: DiffLine[];
  added: number;
  removed: number;
}

export function parseDiff(diff: string): ParsedDiff {
  const parsed: ParsedDiff = { lines: [], added: 0, removed: 0 };
  if (!diff) return parsed;
  let position: { old: number; new: number } | undefined;
  for (const [index, line] of diff.replace(/\n$/, "").split("\n").entries()) {
    const hunk = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line);
    const text = line.slice(1);
    if (hunk) {
      if (position) parsed.lines.push({ index, kind: "note", text: "⋯" });
      position = { old: Number(hunk[1]), new: Number(hunk[2]) };
    } else if (position && line[0] === "+") {
      parsed.added++;
      parsed.lines.push({ index, kind: "added", text, number: position.new++ });
    } else if (position && line[0] === "-") {
      parsed.removed++;
      parsed.lines.push({ index, kind: "removed", text, number: position.old++ });
    } else if (position && line[0] === " ") {
      position.old++;
      parsed.lines.push({ index, kind: "context", text, number: position.new++ });
    } else if (position || !/^(---|\+\+\+) /.test(line)) {
      parsed.lines.push({ index, kind: "note", text: line });
    }
  }
  return parsed;
}
