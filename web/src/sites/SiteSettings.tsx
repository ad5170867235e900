import { refresh, request } from "../api/client";
import { useRole } from "../api/queries";
import type { Site } from "../api/types";
import { useSite } from "../live/context";
import { href } from "../shell/route";
import { t } from "../text";
import { Form, Input, number, text } from "../ui/form";
import { Notice, Panel } from "../ui/layout";
import { readSite, SiteFields } from "./SiteFields";
import { words } from "./words";

const BREATHING_EDGES_M = [0, 3];
const MOST: Site["alarms"] = {
  severe_readings: 10,
  moderate_readings: 30,
  light_mean_s: 600,
  silent_s: 86_400,
};
const RULES = Object.keys(MOST) as (keyof Site["alarms"])[];

export function SiteSettings() {
  const { site } = useSite();
  const { isAdmin } = useRole();

  async function save(form: FormData) {
    const edges = text(form, "bands").match(/[\d.]+/g) ?? [];
    await request("PATCH", `/sites/${site.id}`, {
      ...readSite(form),
      cell_m: number(form, "cell_m"),
      fresh_s: Number(text(form, "window")) * 60,
      band_edges_m: [...BREATHING_EDGES_M, ...edges],
      alarms: Object.fromEntries(RULES.map((rule) => [rule, number(form, rule)])),
    });
    await refresh("site");
  }

  if (!isAdmin) {
    return (
      <fieldset disabled className="read-only">
        <Notice tone="info">{words.adminOnly}</Notice>
        <Sections site={site} />
      </fieldset>
    );
  }
  return (
    <Form submit={t.save} onSubmit={save} done={t.saved}>
      <Sections site={site} />
    </Form>
  );
}

function Sections({ site }: { site: Site }) {
  const positive = { type: "number", step: "any", required: true };
  return (
    <>
      <Panel title={words.general}>
        <div className="body">
          <div className="fields">
            <Input label={t.name} name="name" defaultValue={site.name} maxLength={200} required />
            <Input label={t.id} value={site.id} disabled />
          </div>
          <SiteFields site={site} />
        </div>
      </Panel>
      <Panel title={words.zones}>
        <div className="body">
          <div className="fields">
            <Input
              label={words.cell}
              hint={words.cellHint}
              name="cell_m"
              {...positive}
              min={2}
              max={1000}
              defaultValue={site.cell_m}
            />
            <Input
              label={words.window}
              hint={words.windowHint}
              name="window"
              {...positive}
              min={0}
              max={1440}
              defaultValue={site.fresh_s / 60}
            />
            <Input
              label={words.bands}
              hint={words.bandsHint}
              name="bands"
              pattern="[\d.,，、; ]*"
              defaultValue={site.band_edges_m.slice(BREATHING_EDGES_M.length).join(", ")}
            />
          </div>
          <a href={href(site.id, "map", "boundary")}>{words.boundary}</a>
        </div>
      </Panel>
      <Panel title={words.alarms}>
        <div className="body">
          <div className="fields">
            {RULES.map((rule) => {
              const [label = "", hint] = words.rules[rule];
              return (
                <Input
                  key={rule}
                  label={label}
                  hint={hint}
                  name={rule}
                  {...positive}
                  min={1}
                  max={MOST[rule]}
                  defaultValue={site.alarms[rule]}
                />
              );
            })}
          </div>
        </div>
      </Panel>
    </>
  );
}
