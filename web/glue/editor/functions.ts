// Finds the functions that the text defines, and puts a button on each that makes it the focus.

import { language, syntaxTree } from "@codemirror/language";
import { type EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, WidgetType } from "@codemirror/view";
import { c, OUTLINE } from "./languages";

export const setFocus = StateEffect.define<string | undefined>();

interface Listener {
  found(names: string[]): void;
  clicked(name: string): void;
}

interface Definition {
  name: string;
  /** The end of the line that names it. */
  at: number;
}

/** Each name before a `(` that is followed by a body. */
function definitions(state: EditorState): Definition[] {
  if (state.facet(language) !== c) return [];
  const found: Definition[] = [];
  let named: Definition | undefined;
  for (const token = syntaxTree(state).cursor(); token.next(); ) {
    if (token.name === OUTLINE.name) {
      named = { name: state.sliceDoc(token.from, token.to), at: state.doc.lineAt(token.to).to };
    } else if (token.name === OUTLINE.body || token.name === OUTLINE.end) {
      if (named && token.name === OUTLINE.body) found.push(named);
      named = undefined;
    }
  }
  return found;
}

class FocusButton extends WidgetType {
  constructor(
    private readonly name: string,
    private readonly chosen: boolean,
    private readonly listener: Listener,
  ) {
    super();
  }

  override eq(other: FocusButton): boolean {
    return other.name === this.name && other.chosen === this.chosen;
  }

  override toDOM(): HTMLElement {
    // The Focus list above the editor does the same by keyboard.
    const button = document.createElement("span");
    button.className = this.chosen ? "focus-button chosen" : "focus-button";
    button.dataset.function = this.name;
    button.dataset.tip = this.chosen
      ? `Only the cycles of ${this.name} count. Click to count the whole program.`
      : `Count only the cycles of ${this.name}`;
    button.addEventListener("click", () => this.listener.clicked(this.name));
    return button;
  }
}

const focus = StateField.define<string | undefined>({
  create: () => undefined,
  update(old, { effects }) {
    const given = effects.find((effect) => effect.is(setFocus));
    return given ? given.value : old;
  },
});

const defined = StateField.define<Definition[]>({
  create: definitions,
  update: (old, { state, startState }) =>
    syntaxTree(state) === syntaxTree(startState) ? old : definitions(state),
});

export function focusButtons(listener: Listener): Extension {
  const names = (state: EditorState) => state.field(defined).map(({ name }) => name);
  const buttons = EditorView.decorations.compute([defined, focus], (state) => {
    // With one function there is nothing to choose.
    const choices = state.field(defined).length > 1 ? state.field(defined) : [];
    const widgets = choices.map(({ name, at }) => {
      const widget = new FocusButton(name, name === state.field(focus), listener);
      return Decoration.widget({ widget, side: 1 }).range(at);
    });
    return Decoration.set(widgets, true);
  });
  const report = EditorView.updateListener.of(({ state, startState }) => {
    if (names(state).join() !== names(startState).join()) listener.found(names(state));
  });
  return [focus, defined, buttons, report];
}
