// What the dashboard lends to its plugins, and the way to our routes.
// All text reaches the page as React children, so none of it is ever read as HTML.

const sdk = window.__HERMES_PLUGIN_SDK__;

export const { createElement: h, Fragment } = sdk.React;
export const { useEffect, useLayoutEffect, useRef, useState } = sdk.React;
export const { Badge, Button, Card, Input, Label, Select, SelectOption } = sdk.components;

const ROUTES = "/api/plugins/deferred-questions";

/** The dashboard keeps it in the address. Null means the dashboard's own. */
export const selectedProfile = () => new URLSearchParams(location.search).get("profile");

export async function call(path, query = {}, options = {}) {
  const profile = selectedProfile();
  const given = Object.entries({ ...query, profile }).filter(([, value]) => value);
  try {
    return await sdk.fetchJSON(`${ROUTES}${path}?${new URLSearchParams(given)}`, options);
  } catch (failure) {
    throw new Error(explain(failure));
  }
}

function explain({ message }) {
  try {
    const { error, hint } = JSON.parse(message.slice(message.indexOf("{")));
    return `${error[0].toUpperCase()}${error.slice(1)}. ${hint ?? ""}`;
  } catch {
    return `The dashboard did not answer as expected (${message.slice(0, 80)}).`;
  }
}

/**
 * A route's latest reply, fetched again every so often while the page is visible.
 * The last good `data` stays through a failure, and until a new query has been answered.
 */
export function useLive(path, query, everyMs) {
  const [state, setState] = useState({ data: null, error: null, key: null });
  const [round, setRound] = useState(0);
  const key = JSON.stringify([path, query]);

  useEffect(() => {
    let timer;
    let latest = 0;
    async function load() {
      clearTimeout(timer);
      if (document.hidden) return;
      const mine = ++latest;
      const news = await call(path, query).then(
        (data) => ({ data, error: null, key }),
        (failure) => ({ error: failure.message }),
      );
      if (mine !== latest) return;
      setState((before) => ({ ...before, ...news }));
      timer = setTimeout(load, everyMs);
    }
    // Not at once: the dashboard puts the profile in the address just after a tab has mounted.
    timer = setTimeout(load);
    document.addEventListener("visibilitychange", load);
    return () => {
      latest = NaN;
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", load);
    };
  }, [key, everyMs, round]);

  return { ...state, isStale: state.key !== key, refresh: () => setRound((n) => n + 1) };
}
