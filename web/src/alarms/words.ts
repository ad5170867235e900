import { count } from "../text/en";
import { pick } from "../text/language";

const en = {
  title: "Alarms",
  active: "Active alarms",
  closed: "Closed alarms",
  noneActive: "No active alarms.",
  noneClosed: "No closed alarms.",
  kinds: { gas: "Gas", silent: "Terminal silent", sensor: "Sensor" },
  states: { open: "Open", acknowledged: "Acknowledged", closed: "Closed" },
  actions: { acknowledge: "Acknowledge", close: "Close alarm" },
  reasons: { acknowledge: "What is being done?", close: "Why can it be closed?" },
  measured: "Measured",
  received: "Received",
  opened: "Opened",
  lastSeen: "Last seen",
  late: (span: string) => `${span} late`,
  handled: (state: string, by: string, at: string) => `${state} by ${by}, ${at}`,
  waiting: (n: number) => `${count(n, "alarm")} to acknowledge`,
  sound: { on: "Sound on", muted: "Muted", blocked: "Tap for sound" },
};

export const words = pick(en, {
  title: "报警",
  active: "当前报警",
  closed: "已关闭的报警",
  noneActive: "当前没有报警。",
  noneClosed: "没有已关闭的报警。",
  kinds: { gas: "气体", silent: "终端失联", sensor: "传感器" },
  states: { open: "待确认", acknowledged: "已确认", closed: "已关闭" },
  actions: { acknowledge: "确认", close: "关闭报警" },
  reasons: { acknowledge: "正在采取什么措施？", close: "为什么可以关闭？" },
  measured: "测量时间",
  received: "接收时间",
  opened: "报警时间",
  lastSeen: "最近出现",
  late: (span) => `延迟 ${span}`,
  handled: (state, by, at) => `${by} 于 ${at} ${state}`,
  waiting: (n) => `${n} 条报警待确认`,
  sound: { on: "声音已开", muted: "已静音", blocked: "点按开启声音" },
});
