import { useState } from "react";
import { refresh, request } from "../api/client";
import { useRole } from "../api/queries";
import type { Alarm } from "../api/types";
import { useSite } from "../live/context";
import { href } from "../shell/route";
import { t } from "../text";
import { said } from "../text/said";
import { height, position, span, unixS } from "../text/format";
import { Form, Input, text } from "../ui/form";
import { GradeLabel } from "../ui/Grade";
import { Icon } from "../ui/Icon";
import { Fact } from "../ui/layout";
import { Time, useTime } from "../ui/time";
import { words } from "./words";

const LATE_S = 30;

export function AlarmCard({ alarm, detailed }: { alarm: Alarm; detailed: boolean }) {
  const { site } = useSite();
  const { isOperator } = useRole();
  const { measured_at, received_at } = alarm;
  const delayS = unixS(received_at) - unixS(measured_at);
  return (
    <li className={`alarm ${alarm.state}`} style={{ borderLeftColor: `var(--${alarm.grade})` }}>
      <div className="what">
        <h3>
          {alarm.kind === "gas" ? (
            <GradeLabel grade={alarm.grade} />
          ) : (
            <span className="grade">
              <Icon name="warning" />
              {words.kinds[alarm.kind]}
            </span>
          )}
          {alarm.gas && t.gases[alarm.gas]}
          <a href={href(site.id, "devices", alarm.device)}>{alarm.device}</a>
          <span className={`tag ${alarm.state}`}>{words.states[alarm.state]}</span>
          {detailed && alarm.simulated && <span className="tag simulated">{t.simulated}</span>}
        </h3>
        <p>{said(alarm.reason)}</p>
        <Handled alarm={alarm} step="acknowledged" />
        <Handled alarm={alarm} step="closed" />
      </div>
      <dl className="stacked">
        <Fact label={words.measured}>
          <Time time={measured_at} />
        </Fact>
        <Fact label={words.received}>
          <Time time={received_at} />{" "}
          {delayS >= LATE_S && <span className="tag caution">{words.late(span(delayS))}</span>}
        </Fact>

        {detailed && (
          <>
            <Fact label={t.columns.height}>{height(alarm.height_m)}</Fact>
            <Fact label={words.opened}>
              <Time time={alarm.opened_at} />
            </Fact>
            <Fact label={words.lastSeen}>
              <Time time={alarm.last_seen_at} />
            </Fact>
            <Fact label={t.columns.position}>{position(alarm)}</Fact>
          </>
        )}
      </dl>
      {isOperator && alarm.state !== "closed" && <Actions alarm={alarm} />}
    </li>
  );
}

function Handled({ alarm, step }: { alarm: Alarm; step: "acknowledged" | "closed" }) {
  const by = alarm[`${step}_by`];
  const at = useTime(alarm[`${step}_at`]);
  return (
    by !== null && (
      <p className="handled">
        <span className="quiet">{words.handled(words.states[step], by, at)}</span>{" "}
        <q>{alarm[`${step}_reason`]}</q>
      </p>
    )
  );
}

function Actions({ alarm }: { alarm: Alarm }) {
  const [action, setAction] = useState<"acknowledge" | "close" | null>(null);
  if (!action) {
    return (
      <div className="row actions">
        {alarm.state === "open" && (
          <button onClick={() => setAction("acknowledge")}>{words.actions.acknowledge}</button>
        )}
        <button onClick={() => setAction("close")}>{words.actions.close}</button>
      </div>
    );
  }
  const send = async (form: FormData) => {
    await request("POST", `/alarms/${alarm.id}/${action}`, { reason: text(form, "reason").trim() });
    await refresh("alarms");
    setAction(null);
  };
  return (
    <Form submit={words.actions[action]} onSubmit={send} onCancel={() => setAction(null)}>
      <Input label={words.reasons[action]} name="reason" required pattern=".*\S.*" autoFocus />
    </Form>
  );
}
