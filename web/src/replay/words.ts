import { t } from "../text";
import { pick } from "../text/language";

const en = {
  title: "Flights",
  count: (n: number) => `${n.toLocaleString("en")} ${n === 1 ? "flight" : "flights"}`,
  peaksNote: "Gases are peaks, in ppm",
  empty: "No flights yet. One is listed as soon as a drone sends readings, or a file is imported.",
  start: "Start",
  worst: "Worst reading",
  duration: "Duration",
  highest: "Highest",
  flying: "In the air",
  newer: "Newer",
  older: "Older",
  replay: "Replay",
  replayOne: (device: string, start: string) => `Replay ${device}, ${start}`,
  all: "All flights",
  notLive: "Replay: this is not the air now",
  stamp: (time: string) => `REPLAY ${time}`,
  backToLive: "Back to live",
  flightOf: (device: string) => `Flight of ${device}`,
  csv: "CSV",
  covers: "Zones hold the worst that any terminal found from the flight’s start to this moment.",
  charts: "Along the flight, ppm",
  timeline: "Timeline",
  time: "Time in the flight",
  speed: "Speed",
  play: "Play",
  pause: "Pause",
};

export const words = pick(en, {
  title: "架次",
  count: (n) => `共 ${n.toLocaleString("zh")} 个架次`,
  peaksNote: "气体为峰值，单位 ppm",
  empty: "尚无架次。无人机发来读数或导入文件后，会自动列出。",
  start: "开始时间",
  worst: "最高等级",
  duration: "时长",
  highest: "最大高度",
  flying: "飞行中",
  newer: "较新",
  older: "较早",
  replay: "回放",
  replayOne: (device, start) => `回放 ${device}，${start}`,
  all: "全部架次",
  notLive: "回放：不是当前的空气状况",
  stamp: (time) => `回放 ${time}`,
  backToLive: "返回实时",
  flightOf: (device) => `${device} 的架次`,
  csv: "CSV",
  covers: "各区域显示从架次开始到此刻，所有终端测到的最高等级。",
  charts: "沿途浓度（ppm）",
  timeline: "时间轴",
  time: "架次中的时刻",
  speed: "倍速",
  play: "播放",
  pause: "暂停",
});

/** In its two largest units. */
export function duration(seconds: number) {
  const whole = Math.round(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  if (hours > 0) return `${t.hours(hours)} ${t.minutes(minutes)}`;
  return minutes > 0 ? `${t.minutes(minutes)} ${t.seconds(whole % 60)}` : t.seconds(whole);
}
