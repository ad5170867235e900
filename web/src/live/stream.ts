import { unixS } from "../text/format";

/** Only "live" may show green. "behind": the server is heard, but the map may lack a change. */
export type Link = "connecting" | "live" | "behind" | "lost";

/** `time` is when it was made, and the events before it hold every change up to `as_of`. */
interface Heartbeat {
  time: string;
  as_of: string | null;
}

const SILENCE_MS = 6000;
// The server vouches for a map that is up to 5 s old, and does so every 2 s.
const OLDEST_MAP_MS = 7000;
// The first `zones` event holds every zone, which can take long over a weak link.
const FIRST_ZONES_MS = 60_000;
// A stream whose heartbeats all come this late for so long is given up, along with what is queued in it.
const [LATE_MS, LATE_FOR_MS] = [3000, 20_000];
// How fast two computers' clocks may drift apart.
const DRIFT = 2e-4;
const RETRY_MS = 1500;
const WATCH_MS = 250;

/**
 * Keeps a stream of server-sent events open, and knows whether the map that it has given is current.
 *
 * EventSource neither notices a dead link nor retries after an HTTP error. So every failure
 * takes one path: a new EventSource, to which the server sends the whole picture again.
 *
 * Moments are by the page's wall clock, which unlike a timer runs on while a tablet sleeps.
 */
export class Stream {
  vouchedUntilMs = 0;
  private source?: EventSource;
  private watchdog?: number;
  private retry?: number;
  private heardMs = Date.now();
  /** Until then, a map that is not vouched for is merely on its way. */
  private connectingUntilMs = Date.now() + SILENCE_MS;
  /** The server's clock less the page's. */
  private offsetMs = 0;

  /** `onLink` is called whenever `link` may have changed. */
  constructor(
    private readonly handlers: Record<string, (data: never) => void>,
    private readonly onLink: () => void,
    private readonly onFailure: () => void,
  ) {}

  get link(): Link {
    const nowMs = Date.now();
    if (nowMs - this.heardMs > SILENCE_MS) return "lost";
    if (nowMs < this.vouchedUntilMs) return "live";
    return nowMs < this.connectingUntilMs ? "connecting" : "behind";
  }

  /** By the server's clock. */
  get nowS() {
    return (Date.now() + this.offsetMs) / 1000;
  }

  /** Takes the place of the stream so far. A warning that was due comes no later for it. */
  follow(url: string) {
    this.close();
    this.connectingUntilMs = Math.max(this.connectingUntilMs, this.vouchedUntilMs);
    this.vouchedUntilMs = 0;
    const source = (this.source = new EventSource(url));
    const openedMs = Date.now();
    let [deadlineMs, timelyMs] = [openedMs + SILENCE_MS, openedMs];
    let [hasPicture, wasOverdue] = [false, false];
    /** A moment of the page's that came no later than the server's `serverMs`. */
    let anchor: { pageMs: number; serverMs: number } | undefined;

    const fail = () => {
      this.close();
      this.heardMs = this.vouchedUntilMs = this.connectingUntilMs = 0;
      this.retry = setTimeout(() => this.follow(url), RETRY_MS);
      this.onLink();
      this.onFailure();
    };

    // A heartbeat may have waited in a proxy, a socket or the page's own queue, so it counts from when it
    // was made. That was after this stream was asked for, and before the heartbeat arrived.
    const beat = ({ time, as_of }: Heartbeat, vouches: boolean) => {
      const [nowMs, serverMs] = [Date.now(), 1000 * unixS(time)];
      const earliestMs = anchor ? anchor.pageMs + (serverMs - anchor.serverMs) * (1 + DRIFT) : openedMs;
      const madeMs = Math.min(earliestMs, nowMs);
      anchor = { pageMs: madeMs, serverMs };
      this.offsetMs = serverMs - madeMs;
      this.heardMs = nowMs;
      if (vouches && as_of) {
        this.vouchedUntilMs = 1000 * unixS(as_of) - this.offsetMs + OLDEST_MAP_MS;
        this.connectingUntilMs = 0;
      }
      deadlineMs = nowMs + (hasPicture ? SILENCE_MS : FIRST_ZONES_MS);
      if (nowMs - madeMs < LATE_MS) timelyMs = nowMs;
      if (nowMs - timelyMs > LATE_FOR_MS) fail();
      else this.onLink();
    };

    const on = (name: string, handle: (data: never) => void) =>
      source.addEventListener(name, ({ data }: MessageEvent<string>) => handle(JSON.parse(data) as never));
    for (const [name, handle] of Object.entries(this.handlers)) on(name, handle);
    on("ping", (heartbeat: Heartbeat) => beat(heartbeat, true));
    on("behind", (heartbeat: Heartbeat) => beat(heartbeat, false));
    source.addEventListener("zones", () => {
      if (hasPicture) return;
      hasPicture = true;
      timelyMs = Date.now();
      deadlineMs = timelyMs + SILENCE_MS;
    });
    source.onerror = fail;

    // It looks twice, since after a long drawing the events that came meanwhile have yet to be handled.
    this.watchdog = setInterval(() => {
      const isOverdue = Date.now() > deadlineMs;
      if (isOverdue && wasOverdue) fail();
      else this.onLink();
      wasOverdue = isOverdue;
    }, WATCH_MS);
  }

  close() {
    this.source?.close();
    clearTimeout(this.retry);
    clearInterval(this.watchdog);
  }
}
