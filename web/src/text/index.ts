import { en } from "./en";
import { pick } from "./language";
import { zh } from "./zh";

/** The words that several features share. Each feature keeps its own in its `words.ts`. */
export const t = pick(en, zh);
