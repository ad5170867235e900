import { useState } from "react";
import { refresh, request } from "../api/client";
import { useRole } from "../api/queries";
import type { Alarm } from "../api/types";
import { useSite } from "../live/context";
import { href } from "../shell/route";
import { t } from "../text";
import { height, position, span, unixS } from "../text/format";
import { said } from "../text/said";
import { Form, Input, text } from "../ui/form";
import { GradeLabel } from "../ui/Grade";
import { Icon } from "../ui/Icon";
import { Fact } from "../ui/layout";
import { Time, TimeAndAge, useTime } from "../ui/time";
import { words } from "./words";

const LATE_S = 30;

export function AlarmCard({ alarm, detailed }: { alarm: Alarm; detailed: boolean }) {
  const { site } = useSite();
  const { isOperator } = useRole();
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
      {detailed ? (
        <Facts alarm={alarm} />
      ) : (
        <p className="when">
          <TimeAndAge time={alarm.measured_at} /> <Late alarm={alarm} />
        </p>
      )}
      {isOperator && alarm.state !== "closed" && <Actions alarm={alarm} />}
    </li>
  );
}

const Facts = ({ alarm }: { alarm: Alarm }) => (
  <dl className="stacked">
    <Fact label={words.measured}>
      <Time time={alarm.measured_at} />
    </Fact>
    <Fact label={words.received}>
      <Time time={alarm.received_at} /> <Late alarm={alarm} />
    </Fact>
    <Fact label={t.columns.height}>{height(alarm.height_m)}</Fact>
    <Fact label={words.opened}>
      <Time time={alarm.opened_at} />
    </Fact>
    <Fact label={words.lastSeen}>
      <Time time={alarm.last_seen_at} />
    </Fact>
    <Fact label={t.columns.position}>{position(alarm)}</Fact>
  </dl>
);

function Late({ alarm }: { alarm: Alarm }) {
  const delayS = unixS(alarm.received_at) - unixS(alarm.measured_at);
  return delayS >= LATE_S && <span className="tag caution">{words.late(span(delayS))}</span>;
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
        <button aria-label={words.actions.close} onClick={() => setAction("close")}>
          {t.close}
        </button>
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
