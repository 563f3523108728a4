// Colours StreamIt.

import { StreamLanguage, type StringStream } from "@codemirror/language";

const KEYWORD =
  /^(add|body|break|continue|do|duplicate|else|enqueue|feedbackloop|filter|for|handler|if|init|join|loop|peek|pipeline|pop|prework|push|return|roundrobin|split|splitjoin|stateful|static|struct|to|while|work)\b/;

const TOKENS: [RegExp, string | null][] = [
  [/^\/\/.*/, "comment"],
  [/^"(\\.|[^"\\])*"?/, "string"],
  [/^\.?\d[\w.]*/, "number"],
  [KEYWORD, "keyword"],
  [/^(bit|boolean|complex|float|int|portal|void)\b/, "typeName"],
  [/^(true|false|pi)\b/, "bool"],
  [/^(\w+|.)/, null],
];

interface State {
  inComment: boolean;
  /** The braces that are open. */
  depth: number;
}

function token(stream: StringStream, state: State): string | null {
  if (state.inComment || stream.match("/*")) {
    state.inComment = !stream.match(/^.*?\*\//);
    if (state.inComment) stream.skipToEnd();
    return "comment";
  }
  state.depth += Number(stream.peek() === "{") - Number(stream.peek() === "}");
  const found = TOKENS.find(([pattern]) => stream.match(pattern));
  if (!found) stream.next();
  return found?.[1] ?? null;
}

export const streamit = StreamLanguage.define<State>({
  name: "streamit",
  startState: () => ({ inComment: false, depth: 0 }),
  token,
  indent: ({ depth }, line, { unit }) => unit * Math.max(0, depth - Number(line.startsWith("}"))),
  languageData: { commentTokens: { line: "//" }, indentOnInput: /^\s*\}$/ },
});
