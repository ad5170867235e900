import { QueryClient } from "@tanstack/react-query";
import { t } from "../text";

export const API = "/api/v1";
const TIMEOUT_MS = 30_000;

export const cache = new QueryClient({
  defaultOptions: {
    // By default requests wait for the internet, which a laptop in the field does not have.
    queries: { networkMode: "always", retry: false, gcTime: 60_000 },
    mutations: { networkMode: "always", gcTime: 0 },
  },
});

/** Calls the server. A failure is an Error whose message is fit to show. */
export async function request<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
  const response = await fetch(API + path, {
    method,
    headers: { "X-Requested-With": "downwind", "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new Error(t.errors.unreachable);
  });
  const answer: unknown =
    response.headers.get("Content-Type")?.includes("json") && response.status !== 204
      ? await response.json()
      : null;
  if (response.ok) return answer as Answer;
  if (response.status === 401) cache.setQueryData(["session"], null);
  throw new Error((answer as { detail?: string } | null)?.detail ?? t.errors.status(response.status));
}

export const get = <Answer>(path: string) => request<Answer>("GET", path);

/** Fetches again whatever is shown of one topic. */
export const refresh = (topic: string) => cache.invalidateQueries({ queryKey: [topic] });
