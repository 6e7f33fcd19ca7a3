// Reads the server's streams: a line of JSON an update, and at least one every two seconds.

const SILENCE_MS = 8000;
const RETRY_MS = 1000;

/** Waits, or stops waiting when signal aborts. */
export function sleep(ms, signal) {
  return new Promise((resolve) => {
    const done = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", done);
      resolve();
    };
    const timer = setTimeout(done, ms);
    signal?.addEventListener("abort", done);
  });
}

/** Follows a stream until signal aborts, reconnecting whenever it ends. onLost gets the HTTP status, if there was one. */
export async function follow(path, { headers, signal, onUpdate, onLost }) {
  while (!signal?.aborted) {
    // A hidden tab lets go, since a browser has only six connections to a host.
    if (!document.hidden) {
      const status = await read(path, headers, signal, onUpdate);
      if (!signal?.aborted && !document.hidden) onLost(status);
    }
    await sleep(RETRY_MS, signal);
  }
}

async function read(path, headers, signal, onUpdate) {
  const hangUp = new AbortController();
  const stop = () => hangUp.abort();
  let watchdog = setTimeout(stop, SILENCE_MS);
  signal?.addEventListener("abort", stop);
  try {
    const response = await fetch(path, { headers: headers(), signal: hangUp.signal });
    if (!response.ok) return response.status;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let rest = "", chunk; !(chunk = await reader.read()).done && !document.hidden; ) {
      clearTimeout(watchdog);
      watchdog = setTimeout(stop, SILENCE_MS);
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop();
      for (const line of lines) onUpdate(JSON.parse(line));
    }
  } catch {
    // The connection broke: the caller shows that, and tries again.
  } finally {
    clearTimeout(watchdog);
    signal?.removeEventListener("abort", stop);
    stop();
  }
}
