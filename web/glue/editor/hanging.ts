// The rest of a wrapped line hangs just inside the line's own indentation.

import { countColumn, type Range } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";

const INSET = 2;
/** Deeper indentation would leave a narrow pane no room for the text. */
const DEEPEST = 24;

export const hangingIndent = EditorView.decorations.of(({ state, viewport }) => {
  const lines: Range<Decoration>[] = [];
  for (let at = viewport.from; at <= viewport.to; ) {
    const { from, to, text } = state.doc.lineAt(at);
    const indent = countColumn(text, state.tabSize, Math.max(0, text.search(/\S/)));
    const style = `--hang: ${Math.min(DEEPEST, indent + INSET)}ch`;
    lines.push(Decoration.line({ attributes: { style } }).range(from));
    at = to + 1;
  }
  return Decoration.set(lines);
});
