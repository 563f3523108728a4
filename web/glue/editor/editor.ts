// The source editor: CodeMirror, behind the few calls that the page needs.

import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import {
  bracketMatching,
  indentOnInput,
  indentUnit,
  syntaxHighlighting,
} from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Annotation, Compartment, type Text } from "@codemirror/state";
import { EditorView, keymap, placeholder, type ViewUpdate } from "@codemirror/view";
import { breakpointGutter, setBreakpoints } from "./breakpoints";
import { focusButtons, setFocus } from "./functions";
import { hangingIndent } from "./hanging";
import { c, colours, streamit } from "./languages";
import { type LineHeat, lineMarks, type Remark, setHeat, setRemarks, setSelected } from "./marks";

/** `Message` in src/shell/editor.rs. */
type Message =
  | { Typed: string }
  | { Line: number }
  | { Functions: string[] }
  | { Focus: string }
  | { Breakpoints: number[] };

interface Problem {
  severity: "error" | "warning";
  message: string;
  help: string | null;
  place: { line: number; column: number; end_column: number };
}

/** Marks a change that the page made, which it need not be told of. */
const fromPage = Annotation.define<boolean>();

const language = new Compartment();

/**
 * Left to itself, Chromium deletes a selection an element at a time and lays the line out again
 * after each, which takes minutes on a line of thousands of tokens.
 */
const replaceSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const replaces = /^(insertText|deleteContent)/.test(inputType);
    if (!replaces || view.state.selection.main.empty) return false;
    const change = view.state.replaceSelection(data ?? "");
    view.dispatch(change, { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

/** The compiler counts characters from 1, and CodeMirror UTF-16 units from 0. */
function offset(doc: Text, lineNumber: number, column: number): number {
  const line = doc.line(Math.max(1, Math.min(lineNumber, doc.lines)));
  return line.from + [...line.text].slice(0, Math.max(0, column - 1)).join("").length;
}

export class Editor {
  private readonly view: EditorView;

  constructor(parent: HTMLElement, listener: (json: string) => void) {
    const tell = (message: Message) => listener(JSON.stringify(message));
    const report = ({ docChanged, state, transactions }: ViewUpdate) => {
      if (transactions.some((change) => change.annotation(fromPage))) return;
      if (docChanged) tell({ Typed: state.doc.toString() });
      else if (transactions.some((change) => change.isUserEvent("select"))) {
        const { main } = state.selection;
        if (main.empty) tell({ Line: state.doc.lineAt(main.head).number });
      }
    };
    this.view = new EditorView({
      parent,
      extensions: [
        lineMarks,
        breakpointGutter((lines) => tell({ Breakpoints: lines })),
        replaceSelection,
        history(),
        language.of([]),
        indentUnit.of("    "),
        indentOnInput(),
        bracketMatching(),
        syntaxHighlighting(colours),
        placeholder("Paste C here: a whole program, a function, or just a few statements."),
        keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
        focusButtons({
          found: (names) => tell({ Functions: names }),
          clicked: (name) => tell({ Focus: name }),
        }),
        EditorView.lineWrapping,
        hangingIndent,
        EditorView.contentAttributes.of({ "aria-label": "Source", tabindex: "0" }),
        EditorView.updateListener.of(report),
      ],
    });
  }

  /** Replaces the text, as one step that can be undone. */
  setText(text: string): void {
    this.view.dispatch({
      changes: { from: 0, to: this.view.state.doc.length, insert: text },
      selection: { anchor: 0 },
      scrollIntoView: true,
      annotations: [fromPage.of(true), isolateHistory.of("full")],
    });
  }

  setProblems(json: string): void {
    const { state } = this.view;
    const underline = ({ severity, message, help, place }: Problem): Diagnostic => ({
      severity,
      message: help ? `${message}\n${help}` : message,
      from: offset(state.doc, place.line, place.column),
      to: offset(state.doc, place.line, Math.max(place.column, place.end_column)),
    });
    this.view.dispatch(setDiagnostics(state, (JSON.parse(json) as Problem[]).map(underline)));
  }

  setMarks(heatJson: string, remarksJson: string): void {
    const heat = setHeat.of(JSON.parse(heatJson) as LineHeat[]);
    this.view.dispatch({ effects: [heat, setRemarks.of(JSON.parse(remarksJson) as Remark[])] });
  }

  /** Colouring takes a task of its own, which keeps the editor's start short. */
  setStreamIt(isStreamIt: boolean): void {
    const effects = language.reconfigure(isStreamIt ? streamit : c);
    setTimeout(() => this.view.dispatch({ effects }));
  }

  setBreakpoints(lines: Uint32Array): void {
    this.view.dispatch({ effects: setBreakpoints.of([...lines]) });
  }

  setFocus(name: string | undefined): void {
    this.view.dispatch({ effects: setFocus.of(name) });
  }

  /** Lights a line and brings it into the editor's view, without scrolling the page. */
  select(line: number | undefined): void {
    const { view } = this;
    view.dispatch({ effects: setSelected.of(line) });
    if (line === undefined || view.hasFocus) return;
    const { top, bottom } = view.lineBlockAt(offset(view.state.doc, line, 1));
    const { scrollTop, clientHeight } = view.scrollDOM;
    if (top < scrollTop || bottom > scrollTop + clientHeight) {
      view.scrollDOM.scrollTop = top - clientHeight / 3;
    }
  }

  /** Puts the cursor at a place, ready for typing. */
  goTo(line: number, column: number): void {
    const anchor = offset(this.view.state.doc, line, column);
    this.view.dispatch({ selection: { anchor }, scrollIntoView: true });
    this.view.focus();
  }

  destroy(): void {
    this.view.destroy();
  }
}
