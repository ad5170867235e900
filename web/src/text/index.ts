import { en } from "./en";

/** What another language must provide. */
export type Catalogue = typeof en;

export const t: Catalogue = en;
