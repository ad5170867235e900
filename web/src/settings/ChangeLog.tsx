import { useState } from "react";
import { usePages } from "../api/queries";
import { t } from "../text";
import { said } from "../text/said";
import { Empty, Loaded, More, Panel, Table } from "../ui/layout";
import { DateAndTime } from "../ui/time";
import { words as settings } from "./words";

const words = settings.log;
const ACTIONS: Partial<Record<string, string>> = words.actions;
const FIELDS: Partial<Record<string, string>> = words.fields;
const ROLES: Partial<Record<string, string>> = t.roles;
const COMMAND_LINE = "command line";
const PAGE = 50;
const LONGEST_VALUE = 60;

interface Entry {
  id: number;
  time: string;
  who: string;
  action: string;
  subject: string;
  detail: Record<string, unknown>;
}

function shown(name: string, value: unknown): string {
  if (value === null) return t.none;
  if (typeof value === "string") return (name === "role" ? ROLES[value] : undefined) ?? value;
  if (typeof value === "object" && "from" in value && "to" in value)
    return `${shown(name, value.from)} → ${shown(name, value.to)}`;
  const json = JSON.stringify(value).replaceAll('"', "").replace(/[,:]/g, "$& ");
  return Array.isArray(value) && json.length > LONGEST_VALUE ? words.entries(value.length) : json;
}

export function ChangeLog() {
  const [search, setSearch] = useState("");
  const log = usePages<Entry>("audit", `/audit?search=${encodeURIComponent(search)}`, PAGE);
  const searching = (
    <input
      type="search"
      aria-label={words.search}
      placeholder={words.search}
      maxLength={255}
      onChange={({ target }) => setSearch(target.value)}
    />
  );
  return (
    <Panel title={words.title} tools={searching} className="change-log">
      <Loaded query={log}>
        {(entries) =>
          entries.length === 0 ? (
            <Empty>{words.empty}</Empty>
          ) : (
            <Table columns={[t.columns.time, words.who, words.what, words.subject, words.detail]}>
              {entries.map(({ id, time, who, action, subject, detail }) => (
                <tr key={id}>
                  <td className="quiet">
                    <DateAndTime time={time} />
                  </td>
                  <td>{who === COMMAND_LINE ? said(who) : who}</td>
                  <td>{ACTIONS[action] ?? action}</td>
                  <td>{subject}</td>
                  <td>
                    {Object.entries(detail).map(([name, value]) => (
                      <p key={name}>
                        <span className="quiet">{FIELDS[name] ?? name}</span> {shown(name, value)}
                      </p>
                    ))}
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Loaded>
      {log.hasNextPage && <More onClick={log.fetchNextPage} />}
    </Panel>
  );
}
