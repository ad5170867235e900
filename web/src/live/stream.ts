const SILENCE_MS = 6000;
// The first `zones` event holds every zone, which can take long over a weak link.
const FIRST_ZONES_MS = 60_000;
const RETRY_MS = 1500;

/**
 * Keeps a stream of server-sent events open, and returns a function that ends it.
 *
 * EventSource neither notices a dead link nor retries after an HTTP error. So every failure
 * takes one path: a new EventSource, to which the server sends the whole picture again.
 */
export function follow(url: string, handlers: Record<string, (data: never) => void>, onLost: () => void) {
  let source: EventSource | undefined;
  // By the wall clock, which unlike a timer runs on while a tablet sleeps.
  let deadlineMs = 0;
  let retry: number | undefined;

  function open() {
    source = new EventSource(url);
    deadlineMs = Date.now() + FIRST_ZONES_MS;
    let begun = false;
    source.onerror = fail;
    for (const [name, handle] of Object.entries(handlers)) {
      source.addEventListener(name, (event: MessageEvent<string>) => {
        handle(JSON.parse(event.data) as never);
        // Only a ping vouches for the map; readings may flow while the server's zones are stuck.
        if (name !== (begun ? "ping" : "zones")) return;
        begun = true;
        deadlineMs = Date.now() + SILENCE_MS;
      });
    }
  }

  function fail() {
    source?.close();
    deadlineMs = Infinity;
    retry = setTimeout(open, RETRY_MS);
    onLost();
  }

  open();
  const watchdog = setInterval(() => {
    if (Date.now() > deadlineMs) fail();
  }, 250);
  return () => {
    source?.close();
    clearTimeout(retry);
    clearInterval(watchdog);
  };
}
