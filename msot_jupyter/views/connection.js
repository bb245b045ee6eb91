// What happens to a widget when the page is reloaded or its kernel restarts.

const WIDGET_VIEW = "application/vnd.jupyter.widget-view+json";
const CHECKS_MS = [500, 5000];

/**
 * After a reload, JupyterLab's widget manager polls two seconds for each output's model. A restore that ends
 * during the poll's last sleep is missed, and the output says "model not found" until it is drawn again.
 * @param {any} manager
 */
function redrawMissedOutputs(manager) {
  if (!document.querySelector(".jp-OutputArea-output.jupyter-widgets:not(:has(*))")) return;
  for (const { outputs } of manager.context?.model?.cells ?? []) {
    for (let at = 0; at < (outputs?.length ?? 0); at++) {
      const [output, id] = [outputs.get(at), outputs.get(at).data[WIDGET_VIEW]?.model_id];
      if (!manager.has_model(id)) continue;
      manager.get_model(id).then((/** @type {any} */ root) => {
        if (Object.keys(root.views).length || root.msotRedrawn) return;
        root.msotRedrawn = true;
        output.setData({});
      });
    }
  }
}

/** anywidget calls this when it makes or restores a model, with or without a view. @param {{model: any}} context */
export function initialize({ model }) {
  for (const delay of CHECKS_MS) setTimeout(redrawMissedOutputs, delay, model.widget_manager);
}

/** ipywidgets marks its own views like this, and anywidget drops that listener. @param {any} model @param {HTMLElement} el */
export function markWhenDisconnected(model, el) {
  model.on("comm_live_update", () => el.classList.add("jupyter-widgets-disconnected"));
}
