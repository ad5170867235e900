import { refresh, request } from "../api/client";
import { useRole } from "../api/queries";
import type { Site } from "../api/types";
import { go } from "../shell/route";
import { t } from "../text";
import { Form, IdInput, Input, text } from "../ui/form";
import { Empty, Panel } from "../ui/layout";
import { readSite, SiteFields } from "./SiteFields";
import { words } from "./words";

async function create(form: FormData) {
  const site = await request<Site>("POST", "/sites", { id: text(form, "id"), ...readSite(form) });
  await refresh("site");
  go(site.id, "devices");
}

export function NewSite({ onCancel }: { onCancel?: () => void }) {
  const { isAdmin } = useRole();
  const title = isAdmin ? words.add : words.none;
  return (
    <main className="page narrow">
      <h1 className="unseen">{title}</h1>
      <Panel title={title}>
        {isAdmin ? (
          <div className="body">
            <p className="quiet">{words.intro}</p>
            <Form submit={words.add} onSubmit={create} onCancel={onCancel}>
              <div className="fields">
                <Input label={t.name} name="name" maxLength={200} required autoFocus />
                <IdInput label={t.id} />
              </div>
              <SiteFields />
            </Form>
          </div>
        ) : (
          <Empty>{words.askAdmin}</Empty>
        )}
      </Panel>
    </main>
  );
}
