import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { useState } from "react";
import { get } from "../api/client";
import type { List } from "../api/types";
import { t } from "../text";
import { said } from "../text/said";
import { Empty, Loaded, Panel, Table } from "../ui/layout";
import { DateAndTime } from "../ui/time";
import { words as settings } from "./words";

const words = settings.log;
const ACTIONS: Partial<Record<string, string>> = words.actions;
const COMMAND_LINE = "command line";
const PAGE = 50;
const LONGEST_VALUE = 240;

interface Entry {
  id: number;
  time: string;
  who: string;
  action: string;
  subject: string;
  detail: Record<string, unknown>;
}

function shown(value: unknown): string {
  if (value === null) return t.none;
  if (typeof value === "string") return value;
  if (typeof value === "object" && "from" in value && "to" in value)
    return `${shown(value.from)} → ${shown(value.to)}`;
  const json = JSON.stringify(value).replaceAll('"', "").replace(/[,:]/g, "$& ");
  return Array.isArray(value) && json.length > LONGEST_VALUE ? words.entries(value.length) : json;
}

export function ChangeLog() {
  const [search, setSearch] = useState("");
  const log = useInfiniteQuery({
    queryKey: ["audit", search],
    queryFn: ({ pageParam }) =>
      get<List<Entry>>(`/audit?limit=${PAGE}&before=${pageParam}&search=${encodeURIComponent(search)}`),
    initialPageParam: 0,
    getNextPageParam: ({ items }) => items[PAGE - 1]?.id,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    placeholderData: keepPreviousData,
  });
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
                        <span className="quiet">{name}</span> {shown(value)}
                      </p>
                    ))}
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Loaded>
      {log.hasNextPage && (
        <footer>
          <button className="link" onClick={() => void log.fetchNextPage()}>
            {t.more}
          </button>
        </footer>
      )}
    </Panel>
  );
}
