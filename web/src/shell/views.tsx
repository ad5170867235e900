import type { ReactNode } from "react";
import { ModelsView } from "../models/ModelsView";
import { SettingsView } from "../settings/SettingsView";
import { Boundary } from "../ui/layout";
import { useRoute } from "./route";

/**
 * The views that need no site, or else `children`. A view that fails leaves the others working.
 *
 * All views come with the page. A browser never asks again for a script that an outage kept from it.
 */
export function CurrentView({ children }: { children: ReactNode }) {
  const { view, items } = useRoute();
  return (
    <Boundary key={`${view}/${items[0] ?? ""}`}>
      {view === "models" ? <ModelsView /> : view === "settings" ? <SettingsView /> : children}
    </Boundary>
  );
}
