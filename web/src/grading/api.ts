import { useQuery } from "@tanstack/react-query";
import { get, refresh, request } from "../api/client";
import { useGet, useLimitSets } from "../api/queries";
import type { List } from "../api/types";
import { useSite } from "../live/context";
import { said } from "../text/said";
import { words } from "./words";

export const TRAIN = "gas-train";
const POLL_MS = 1000;

export interface Network {
  id: string;
  limits: string;
  name: string;
  shipped: boolean;
  made_by: string | null;
  made_at: string | null;
}

export interface SiteGrading {
  network: string;
  version: string;
  earlier: string[];
  regrading: { left: number; total: number } | null;
}

export const useNetworks = () => useGet<List<Network>>("networks", "/networks");

export function useGrading() {
  const { id } = useSite().site;
  return useQuery({
    // Under the site's topic, so that somebody else's change shows too.
    queryKey: ["site", id, "grading"],
    queryFn: () => get<SiteGrading>(`/sites/${id}/grading`),
    refetchInterval: ({ state }) => !!state.data?.regrading && POLL_MS,
  });
}

export async function changeGrading(
  site: string,
  action: "activate" | "rollback" | "regrade",
  body?: object,
) {
  await request("POST", `/sites/${site}/grading/${action}`, body);
  await refresh("site");
}

export async function keepNetwork(href: string, name: string) {
  const network = await request<Network>("POST", "/networks", { href, name });
  // A network brings its limit set along.
  await Promise.all([refresh("networks"), refresh("limits")]);
  return network;
}

export const nameOf = ({ id, name, shipped }: Network) =>
  shipped ? words.presets[id.endsWith(".paper") ? "paper" : "default"] : name;

export function useLimitsTitle() {
  const sets = useLimitSets().data?.items;
  return (limits: string) => said(sets?.find(({ id }) => id === limits)?.title ?? limits);
}
