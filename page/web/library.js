import { byId, bytes, make } from "dom";

/** Unpacks the chart library that the document holds, and runs it. */
export async function loadPlotly() {
  const packed = new Response(bytes(byId("plotly").textContent || "")).body;
  const text = await new Response(packed && packed.pipeThrough(new DecompressionStream("gzip")))
    .blob();
  const url = URL.createObjectURL(new Blob([text], { type: "text/javascript;charset=utf-8" }));
  await new Promise((resolve, reject) => {
    document.head.append(
      Object.assign(make("script", { src: url }), { onload: resolve, onerror: reject }),
    );
  });
  URL.revokeObjectURL(url);
}
