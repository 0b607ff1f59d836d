// The grammars are large, so only `Highlighted` imports this file, and only on demand.

import { common, createLowlight } from "lowlight";
import { createElement, type ReactNode } from "react";

const lowlight = createLowlight(common);

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

function render(node: Node, key: number): ReactNode {
  if (node.type !== "element") return node.type === "text" ? node.value : null;
  const className = [node.properties.className].flat().join(" ");
  return createElement("span", { key, className }, node.children.map(render));
}

export function highlight(code: string, language: string): ReactNode {
  if (!lowlight.registered(language)) return code;
  return lowlight.highlight(language, code).children.map(render);
}
