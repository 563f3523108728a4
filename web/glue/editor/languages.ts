// Colours and indents C and StreamIt, a token at a time, so no nesting can make it slow.

import { HighlightStyle, StreamLanguage, type StringStream } from "@codemirror/language";
import { Tag, tags } from "@lezer/highlight";

/** Outside all brackets: a name before a `(`, a `{`, and a `;`. They tell where functions are. */
export const OUTLINE = { name: "outerName", body: "outerBody", end: "outerEnd" } as const;

type Rule = [pattern: RegExp, token: string | null];

interface State {
  inComment: boolean;
  /** How many of each are open. */
  braces: number;
  parentheses: number;
}

function words(list: string): RegExp {
  return new RegExp(`^(${list.trim().split(/\s+/).join("|")})\\b`);
}

const SHARED: Rule[] = [
  [/^\/\/.*/, "comment"],
  [/^("(\\.|[^"\\])*"?|'(\\.|[^'\\])*'?)/, "string"],
  [/^\.?\d[\w.]*/, "number"],
  [words("true false"), "number"],
  [words("break continue do else for if return static struct while"), "keyword"],
];

const C: Rule[] = [
  [/^#\s*include\s*<.*?>/, "keyword"],
  [/^#\s*\w+(\s+\w+)?/, "keyword"],
  [
    words(`case const default doloop enum extern goto inline register restrict sizeof switch
      typedef union volatile __attribute__`),
    "keyword",
  ],
  [words(String.raw`bool char double float int long short signed unsigned void \w+_t`), "typeName"],
];

const STREAMIT: Rule[] = [
  [
    words(`add body duplicate enqueue feedbackloop filter handler init join loop peek pipeline pop
      prework push roundrobin split splitjoin stateful to work`),
    "keyword",
  ],
  [words("bit boolean complex float int portal void"), "typeName"],
  [words("pi"), "number"],
];

function comment(stream: StringStream, state: State): string {
  state.inComment = !stream.match(/^.*?\*\//);
  if (state.inComment) stream.skipToEnd();
  return "comment";
}

function plain(stream: StringStream, state: State): string | null {
  const outer = state.braces === 0 && state.parentheses === 0;
  if (stream.match(/^\w+/)) return outer && stream.match(/^\s*\(/, false) ? OUTLINE.name : null;
  const mark = stream.next();
  const depth = (open: number, [opener, closer]: string) =>
    Math.max(0, open + Number(mark === opener) - Number(mark === closer));
  state.braces = depth(state.braces, "{}");
  state.parentheses = depth(state.parentheses, "()");
  if (outer && mark === "{") return OUTLINE.body;
  return outer && mark === ";" ? OUTLINE.end : null;
}

function language(own: Rule[]): StreamLanguage<State> {
  const rules = [...SHARED, ...own];
  return StreamLanguage.define<State>({
    startState: () => ({ inComment: false, braces: 0, parentheses: 0 }),
    token(stream, state) {
      if (state.inComment || stream.match("/*")) return comment(stream, state);
      if (stream.eatSpace()) return null;
      return rules.find(([pattern]) => stream.match(pattern))?.[1] ?? plain(stream, state);
    },
    tokenTable: Object.fromEntries(Object.values(OUTLINE).map((name) => [name, Tag.define()])),
    indent: ({ braces, parentheses }, line, { unit }) =>
      unit * Math.max(0, braces + Math.sign(parentheses) - Number(line.startsWith("}"))),
    languageData: { commentTokens: { line: "//" }, indentOnInput: /^\s*\}$/ },
  });
}

export const c = language(C);
export const streamit = language(STREAMIT);

/** Only a token with a colour gets an element. */
export const colours = HighlightStyle.define([
  { tag: tags.keyword, class: "tok-keyword" },
  { tag: tags.typeName, class: "tok-type" },
  { tag: tags.number, class: "tok-number" },
  { tag: tags.string, class: "tok-string" },
  { tag: tags.comment, class: "tok-comment" },
]);
