import { refresh, request } from "../api/client";
import { useLimitSets } from "../api/queries";
import { GASES, type Site } from "../api/types";
import { go } from "../shell/route";
import { t } from "../text";
import { Form, IdInput, Input, Select, TimeZoneOptions } from "../ui/form";
import { Panel } from "../ui/layout";

async function create(form: FormData) {
  const site = await request<Site>("POST", "/sites", {
    ...Object.fromEntries(form),
    gases: form.getAll("gases"),
  });
  await refresh("site");
  go(site.id, "devices");
}

export function SiteForm({ onCancel }: { onCancel?: () => void }) {
  const limitSets = useLimitSets().data?.items ?? [];
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return (
    <Panel title={t.sites.add}>
      <div className="body">
        <p className="quiet">{t.sites.intro}</p>
        <Form submit={t.sites.add} onSubmit={create} onCancel={onCancel}>
          <div className="fields">
            <Input label={t.sites.name} name="name" required autoFocus />
            <IdInput label={t.sites.id} />
          </div>
          <div className="fields">
            <Select label={t.sites.limits} name="limits">
              {limitSets.map(({ id, title }) => (
                <option key={id} value={id}>
                  {title}
                </option>
              ))}
            </Select>
            <Select label={t.sites.timezone} name="timezone">
              <TimeZoneOptions current={here} />
            </Select>
          </div>
          <fieldset>
            <legend>{t.sites.gases}</legend>
            <div className="row">
              {GASES.map((gas) => (
                <label key={gas} className="tick">
                  <input type="checkbox" name="gases" value={gas} defaultChecked />
                  {t.gases[gas]}
                </label>
              ))}
            </div>
          </fieldset>
        </Form>
      </div>
    </Panel>
  );
}
