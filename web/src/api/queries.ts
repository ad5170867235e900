import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { get, RETRY_MS } from "./client";
import type { Alarm, Connection, Device, Gaps, LimitSet, List, Problem, Session, Site } from "./types";

// The stream announces a terminal's change of state, but not each message, refusal or gap.
const POLL_MS = 3000;

/** `refresh(topic)` fetches it again. */
export function useGet<Answer>(topic: string, path: string, pollMs: number | false = false) {
  return useQuery({
    queryKey: [topic, path],
    queryFn: () => get<Answer>(path),
    refetchInterval: (query) => (query.state.error ? RETRY_MS : pollMs),
    refetchIntervalInBackground: !pollMs,
  });
}

/** A list that is fetched newest first, `size` at a time. `path` has a query already. */
export const usePages = <Item extends { id: number }>(topic: string, path: string, size: number) =>
  useInfiniteQuery({
    queryKey: [topic, path],
    queryFn: ({ pageParam }) =>
      get<List<Item>>(`${path}&limit=${size}${pageParam ? `&before=${pageParam}` : ""}`),
    initialPageParam: 0,
    getNextPageParam: ({ items }) => items[size - 1]?.id,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepPreviousData,
  });

export const useSession = () =>
  useQuery({
    queryKey: ["session"],
    // Many parts ask for the role as they appear.
    staleTime: 10_000,
    queryFn: () => get<Session | null>("/session"),
    refetchInterval: (query) => query.state.error !== null && RETRY_MS,
  });

export function useRole() {
  const role = useSession().data?.role;
  return { isAdmin: role === "admin", isOperator: role === "admin" || role === "operator" };
}

export const useSites = () => useGet<List<Site>>("site", "/sites");
export const useLimitSets = () => useGet<List<LimitSet>>("limits", "/limits");
export const useConnection = () => useGet<Connection>("connection", "/connection");
/** All of them, so that a fleet's sensor faults cannot push a gas alarm out of the list. */
export const useActiveAlarms = (site: string) =>
  useGet<List<Alarm>>("alarms", `/sites/${site}/alarms?state=active&limit=10000`);
/** Of every site, the worst first. The stream tells of a change; the polling is for when it does not. */
export const useOpenAlarms = () =>
  useQuery({
    queryKey: ["alarms", "/alarms"],
    queryFn: () => get<List<Alarm>>("/alarms"),
    refetchInterval: 10_000,
    refetchIntervalInBackground: true,
  }).data?.items ?? [];
export const useDevices = (site: string, polled = false) =>
  useGet<List<Device>>("devices", `/sites/${site}/devices`, polled && POLL_MS);
export const useDevice = (id: string) => useGet<Device>("devices", `/devices/${id}`, POLL_MS);
export const useProblems = (id: string) =>
  useGet<List<Problem>>("problems", `/devices/${id}/problems`, POLL_MS);
export const useGaps = (id: string) => useGet<Gaps>("gaps", `/devices/${id}/gaps`, POLL_MS);
