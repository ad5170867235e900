import { lazy, type ReactNode, Suspense } from "react";
import { t } from "../text";
import { Boundary, Empty } from "../ui/layout";
import { useRoute } from "./route";

// Fetched when first opened, so that the map does not wait for them.
export const FlightsView = lazy(async () => ({
  default: (await import("../replay/FlightsView")).FlightsView,
}));
export const HandoverView = lazy(async () => ({
  default: (await import("../handover/HandoverView")).HandoverView,
}));
const ModelsView = lazy(async () => ({ default: (await import("../models/ModelsView")).ModelsView }));
const SettingsView = lazy(async () => ({ default: (await import("../settings/SettingsView")).SettingsView }));

/** The views that need no site, or else `children`. A view that fails leaves the others working. */
export function CurrentView({ children }: { children: ReactNode }) {
  const { view, items } = useRoute();
  return (
    <Boundary key={`${view}/${items[0] ?? ""}`}>
      <Suspense fallback={<Empty>{t.loading}</Empty>}>
        {view === "models" ? <ModelsView /> : view === "settings" ? <SettingsView /> : children}
      </Suspense>
    </Boundary>
  );
}
