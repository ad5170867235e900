import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { cache, request } from "../api/client";
import { useRole, useSession, useSites } from "../api/queries";
import { t } from "../text";
import { IconButton } from "../ui/Icon";
import { Failure } from "../ui/layout";
import logo from "./logo.svg";
import { go } from "./route";

export const Brand = () => (
  <span className="brand">
    <img src={logo} alt="" />
    <span>{t.product}</span>
  </span>
);

export function TopBar({ site, children }: { site?: string; children?: ReactNode }) {
  const session = useSession().data;
  const sites = useSites().data?.items ?? [];
  const { isAdmin } = useRole();
  const signOut = useMutation({
    mutationFn: () => request("DELETE", "/session"),
    onSuccess: () => cache.setQueryData(["session"], null),
  });
  return (
    <>
      <header className="top-bar">
        <Brand />
        <span className="row sites">
          {sites.length > 0 && (
            <select
              aria-label={t.shell.site}
              value={site ?? ""}
              onChange={(event) => go(event.target.value, "map")}
            >
              {!site && <option value="">{t.choose}</option>}
              {sites.map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}
                </option>
              ))}
            </select>
          )}
          {site && isAdmin && (
            <IconButton name="plus" label={t.sites.add} onClick={() => go(site, "new-site")} />
          )}
        </span>
        {children}
        {session && (
          <span className="user">
            {session.name}
            <small>{t.shell.roles[session.role]}</small>
          </span>
        )}
        <IconButton name="leave" label={t.shell.signOut} onClick={() => signOut.mutate()} />
      </header>
      <Failure error={signOut.error} />
    </>
  );
}
