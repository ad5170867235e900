/** Wraps `work` to run one at a time with a rest after each. Calls made meanwhile become one more run. */
export function paced(work: () => Promise<unknown>, restMs: number) {
  let busy = false;
  let wanted = false;
  return function run() {
    wanted = busy;
    if (busy) return;
    busy = true;
    void work().finally(() =>
      setTimeout(() => {
        busy = false;
        if (wanted) run();
      }, restMs),
    );
  };
}
