import { useEffect } from "react";
import { useLimitSets, useRole, useSession, useSites } from "../api/queries";
import { SiteForm } from "../sites/SiteForm";
import { t } from "../text";
import { Empty, Loaded, Notice, Panel } from "../ui/layout";
import { href, useRoute } from "./route";
import { SignIn } from "./SignIn";
import { SiteShell } from "./SiteShell";
import { TopBar } from "./TopBar";

export function App() {
  const session = useSession();
  if (session.data === undefined) return <Loaded query={session}>{() => null}</Loaded>;
  return session.data ? <SignedIn /> : <SignIn />;
}

function SignedIn() {
  const route = useRoute();
  const { isAdmin } = useRole();
  const sites = useSites();
  const limitSets = useLimitSets();
  const first = sites.data?.items[0]?.id;
  useEffect(() => {
    if (!route.site && first) location.replace(href(first, "map"));
  }, [route.site, first]);

  const site = sites.data?.items.find(({ id }) => id === (route.site ?? first));
  const limits = limitSets.data?.items.find(({ id }) => id === site?.limits);
  if (site && limits) return <SiteShell key={site.id} site={site} limits={limits} />;
  return (
    <div className="app">
      <TopBar />
      <main className="page narrow">
        <Loaded query={limitSets}>
          {() => (
            <Loaded query={sites}>
              {() => {
                if (first) return <Notice tone="error">{t.errors.noSite(route.site ?? "")}</Notice>;
                if (isAdmin) return <SiteForm />;
                return (
                  <Panel title={t.sites.none}>
                    <Empty>{t.sites.askAdmin}</Empty>
                  </Panel>
                );
              }}
            </Loaded>
          )}
        </Loaded>
      </main>
    </div>
  );
}
