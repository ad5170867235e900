import { useOpenAlarms, useSites } from "../api/queries";
import type { Alarm } from "../api/types";
import { href, useRoute } from "../shell/route";
import { t } from "../text";
import { AlarmTitle } from "./AlarmCard";
import { words } from "./words";

const SITES_SHOWN = 3;

/** The worst unacknowledged alarm of each site, in every view but that site's own list of alarms. */
export function Banner() {
  const route = useRoute();
  const sites = useSites().data?.items ?? [];
  const nameOf = (site: string) => sites.find(({ id }) => id === site)?.name ?? site;
  const bySite = new Map<string, Alarm[]>();
  for (const alarm of useOpenAlarms()) {
    if (route.view === "alarms" && route.site === alarm.site) continue;
    bySite.set(alarm.site, [...(bySite.get(alarm.site) ?? []), alarm]);
  }
  if (bySite.size === 0) return null;
  return (
    <aside className="alarm-banner" aria-label={words.waitingEverywhere}>
      <ul>
        {[...bySite].slice(0, SITES_SHOWN).map(([site, alarms]) => {
          const worst =
            alarms.find(({ kind, grade }) => kind === "gas" && grade === alarms[0]?.grade) ?? alarms[0];
          return (
            worst && (
              <li key={site} className={worst.grade}>
                <a href={href(site, "alarms")}>
                  <AlarmTitle alarm={worst} />
                  <span className="site">{nameOf(site)}</span>
                  {worst.simulated && <span className="tag simulated">{t.simulated}</span>}
                  <span className="waiting">{words.waiting(alarms.length)}</span>
                </a>
              </li>
            )
          );
        })}
        {bySite.size > SITES_SHOWN && (
          <li className="others">
            {words.alsoAt}
            {[...bySite.keys()].slice(SITES_SHOWN).map((site) => (
              <a key={site} href={href(site, "alarms")}>
                {nameOf(site)}
              </a>
            ))}
          </li>
        )}
      </ul>
    </aside>
  );
}
