// Splits text into what can be shown as it is, and labels for what would otherwise not be seen:
// control, bidirectional and invisible characters, and padding that pushes text out of view.

export interface Segment {
  /** Where it starts in the text. */
  at: number;
  text: string;
  /** What to show in its place. */
  label?: string;
}

const UNSEEN = String.raw`(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]`;
/** A run of one unseen character, or of blanks, or a pile of accents that could cover its line. */
const SUSPECT = new RegExp(String.raw`(${UNSEEN})\1*|[ \t\n]{4,}|\p{M}{5,}`, "gu");

/** Blanks past these are padding rather than layout. */
const WIDEST_INDENT = 32;
const MOST_BREAKS = 3;

function count(text: string, character: string): number {
  return text.split(character).length - 1;
}

function describeBlanks(blanks: string): string | undefined {
  const [breaks, tabs, spaces] = [count(blanks, "\n"), count(blanks, "\t"), count(blanks, " ")];
  if (breaks <= MOST_BREAKS && spaces + 4 * tabs <= WIDEST_INDENT) return undefined;
  return Object.entries({ "line break": breaks, tab: tabs, space: spaces })
    .filter(([, amount]) => amount > 0)
    .map(([name, amount]) => `${amount} ${name}${amount > 1 ? "s" : ""}`)
    .join(", ");
}

function describe(run: string, character: string | undefined): string | undefined {
  if (!character) return run.trim() ? `${[...run].length} accents` : describeBlanks(run);
  const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
  const times = run.length / character.length;
  return times > 1 ? `U+${code} ×${times}` : `U+${code}`;
}

export function reveal(text: string): Segment[] {
  const segments: Segment[] = [];
  let at = 0;
  for (const match of text.matchAll(SUSPECT)) {
    const label = describe(match[0], match[1]);
    if (!label) continue;
    if (match.index > at) segments.push({ at, text: text.slice(at, match.index) });
    segments.push({ at: match.index, text: match[0], label });
    at = match.index + match[0].length;
  }
  if (at < text.length) segments.push({ at, text: text.slice(at) });
  return segments;
}
