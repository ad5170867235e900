import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { refresh, request } from "../api/client";
import { useRole } from "../api/queries";
import { useSite } from "../live/context";
import { Card } from "../map/Card";
import { useMap } from "../map/context";
import { parsePosition } from "../map/geometry";
import { words as mapWords } from "../map/words";
import { t } from "../text";
import { Form, Input, text } from "../ui/form";
import { Icon, IconButton } from "../ui/Icon";
import { Failure } from "../ui/layout";
import { type BaseMap, baseMapsPath, canBeShown, GRID, OSM, type useBaseMaps } from "./baseMaps";
import type { Tool } from "./Ground";
import { words } from "./words";

interface Props {
  baseMaps: ReturnType<typeof useBaseMaps>;
  onTool: (tool: Tool) => void;
}

export function LayersMenu({ baseMaps, onTool }: Props) {
  const { site } = useSite();
  const { camera } = useMap();
  const { isAdmin, isOperator } = useRole();
  function goTo(form: FormData) {
    const at = parsePosition(text(form, "position"));
    camera.goTo([...at, ...at]);
    return Promise.resolve();
  }
  return (
    <Card label={words.title} onClose={() => onTool(null)}>
      <div className="base-maps" role="radiogroup" aria-label={words.baseMap}>
        <div>
          <label className="tick">
            <input
              type="radio"
              name="base-map"
              checked={!baseMaps.shown}
              onChange={() => baseMaps.choose(GRID)}
            />
            {words.grid}
          </label>
        </div>
        {baseMaps.all.map((baseMap) => (
          <Row key={baseMap.id} baseMap={baseMap} baseMaps={baseMaps} onTool={onTool} />
        ))}
      </div>
      <p className="quiet">{words.note}</p>
      {isOperator && (
        <div className="row">
          <button onClick={() => onTool("add")}>
            <Icon name="plus" />
            {words.add.title}
          </button>
          {isAdmin && (
            <button onClick={() => onTool("boundary")}>
              {mapWords.boundary[site.boundary ? "edit" : "draw"]}
            </button>
          )}
        </div>
      )}
      <div className="go-to">
        <Form submit={mapWords.map.go} onSubmit={goTo}>
          <Input label={mapWords.map.goTo} name="position" required />
        </Form>
      </div>
    </Card>
  );
}

function Row({ baseMap, baseMaps: { shown, choose }, onTool }: Props & { baseMap: BaseMap }) {
  const { site } = useSite();
  const mayChange = useRole().isOperator && baseMap !== OSM;
  const [isAsking, setAsking] = useState(false);
  const removing = useMutation({
    mutationFn: () => request("DELETE", `${baseMapsPath(site.id)}/${baseMap.id}`),
    onSuccess: () => refresh("site"),
  });
  if (isAsking)
    return (
      <div className="asking">
        <p>{words.confirm(baseMap.name)}</p>
        <button disabled={removing.isPending} onClick={() => removing.mutate()}>
          {words.remove}
        </button>
        <button onClick={() => setAsking(false)}>{t.cancel}</button>
        <Failure error={removing.error} />
      </div>
    );
  return (
    <div>
      <label className="tick">
        <input
          type="radio"
          name="base-map"
          checked={shown?.id === baseMap.id}
          disabled={!canBeShown(baseMap)}
          onChange={() => choose(baseMap.id)}
        />
        <span title={baseMap.name}>{baseMap.name}</span>
        {baseMap.kind === "online" && <span className="tag">{words.online}</span>}
        {!canBeShown(baseMap) && <span className="tag caution">{words.unplaced}</span>}
      </label>
      {mayChange && baseMap.kind === "plan" && (
        <IconButton name="move" label={words.placeOne(baseMap.name)} onClick={() => onTool(baseMap)} />
      )}
      {mayChange && (
        <IconButton name="trash" label={words.removeOne(baseMap.name)} onClick={() => setAsking(true)} />
      )}
    </div>
  );
}
