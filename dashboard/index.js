// Hermes runs this as a classic script and wants the tab registered by the time it ends.
// The page itself is a set of modules, fetched when the tab is first opened.
(() => {
  const { React } = window.__HERMES_PLUGIN_SDK__;
  const Page = React.lazy(() =>
    import("./page.js").catch(() => ({
      default: () => React.createElement("p", { role: "alert" }, "Could not load. Reload the page."),
    })),
  );

  window.__HERMES_PLUGINS__.register("deferred-questions", () =>
    React.createElement(React.Suspense, { fallback: null }, React.createElement(Page)),
  );
})();
