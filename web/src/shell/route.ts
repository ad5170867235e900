import { useSyncExternalStore } from "react";

export type View = "map" | "alarms" | "devices" | "new-device" | "new-site";

// Identifiers hold only characters that are safe in an address.
export const href = (site: string, view: View, device?: string) =>
  `#/sites/${site}/${view}${device ? `/${device}` : ""}`;

export function go(site: string, view: View, device?: string) {
  location.hash = href(site, view, device);
}

function subscribe(onChange: () => void) {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}

export function useRoute() {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  const [, site, view = "map", device] = /^#\/sites\/([^/]+)(?:\/([^/]+))?(?:\/([^/]+))?/.exec(hash) ?? [];
  return { site, view, device };
}
