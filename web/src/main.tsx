import "./styles/index.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { cache } from "./api/client";
import { App } from "./shell/App";
import { t } from "./text";
import { Boundary } from "./ui/layout";
import { followTheme } from "./ui/theme";

document.documentElement.lang = t.locale;
followTheme();
// For a computer with no Chinese font. A browser fetches only the parts that it has to draw.
void import("@fontsource-variable/noto-sans-sc/wght.css");

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={cache}>
      <Boundary>
        <App />
      </Boundary>
    </QueryClientProvider>
  </StrictMode>,
);
