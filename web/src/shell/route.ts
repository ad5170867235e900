import { useSyncExternalStore } from "react";

export type View =
  | "map"
  | "alarms"
  | "devices"
  | "new-device"
  | "flights"
  | "handover"
  | "models"
  | "settings"
  | "new-site";

/** `items` say what of the view is open, such as a terminal, a flight, or a model and its job. */
export const href = (site: string, view: View, ...items: string[]) =>
  ["#/sites", site, view, ...items.map(encodeURIComponent)].join("/");

export function go(site: string, view: View, ...items: string[]) {
  location.hash = href(site, view, ...items);
}

function subscribe(onChange: () => void) {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}

export function useRoute() {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  const [site, view = "map", ...items] = hash.startsWith("#/sites/") ? hash.split("/").slice(2) : [];
  return { site, view, items: items.map(decodeURIComponent) };
}
