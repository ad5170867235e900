/** One setting that a form changes. A list counts as one setting. */
export interface Change {
  path: string[];
  was: unknown;
  wanted: unknown;
}

type Tree = Record<string, unknown>;

const isTree = (value: unknown): value is Tree =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const child = (tree: unknown, key: string) => (isTree(tree) && Object.hasOwn(tree, key) ? tree[key] : null);

export const valueAt = (tree: unknown, path: string[]) => path.reduce(child, tree) ?? null;

const keysOf = (...trees: Tree[]) => [...new Set(trees.flatMap(Object.keys))];

export function isSame(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, at) => isSame(item, b[at]));
  if (isTree(a) && isTree(b)) return keysOf(a, b).every((key) => isSame(child(a, key), child(b, key)));
  return (a ?? null) === (b ?? null);
}

export const without = (list: unknown[], others: unknown[]) =>
  list.filter((item) => !others.some((other) => isSame(item, other)));

function differences(was: unknown, wanted: unknown, path: string[]): Change[] {
  if (isTree(was) && isTree(wanted))
    return keysOf(was, wanted).flatMap((key) =>
      differences(child(was, key), child(wanted, key), [...path, key]),
    );
  return isSame(was, wanted) ? [] : [{ path, was: was ?? null, wanted: wanted ?? null }];
}

/** Where the settings that a form holds differ from the record that it was opened with. */
export const changesOf = (opened: object, typed: object) =>
  Object.entries(typed).flatMap(([key, wanted]) => differences(child(opened, key), wanted, [key]));

function nested(changes: Change[], side: "was" | "wanted", depth = 0): Tree {
  const keys = new Set(changes.map(({ path }) => path[depth] as string));
  return Object.fromEntries(
    [...keys].map((key) => {
      const own = changes.filter(({ path }) => path[depth] === key);
      return [key, own[0]?.path.length === depth + 1 ? own[0][side] : nested(own, side, depth + 1)];
    }),
  );
}

/** The body of a PATCH, which the server refuses if one of these settings is no longer as it was. */
export const patchOf = (changes: Change[]) => ({ ...nested(changes, "wanted"), was: nested(changes, "was") });
