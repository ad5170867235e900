import { useGet } from "../api/queries";
import type { List } from "../api/types";
import { words } from "./words";

export const LOWEST_GRADES = ["light", "moderate", "severe"] as const;
const POLL_MS = 3000;

export interface Recipient {
  id: string;
  name: string;
  service: keyof typeof words.services;
  lowest_grade: (typeof LOWEST_GRADES)[number];
  faults: boolean;
  /** It comes from the server's settings, and cannot be changed here. */
  of_server: boolean;
  health: {
    problem: string | null;
    failing_since: string | null;
    delivered_at: string | null;
    waiting: number;
  };
}

export interface Recipients extends List<Recipient> {
  links_to: string;
  links_are_local: boolean;
  can_mail: boolean;
}

export const pathOf = (site: string, ...more: string[]) => [`/sites/${site}/recipients`, ...more].join("/");

export const useRecipients = (site: string) => useGet<Recipients>("recipients", pathOf(site), POLL_MS);

export const nameOf = ({ name, service, of_server }: Recipient) =>
  of_server ? words.ofServer(words.services[service]) : name;
