// Bundles the TypeScript and the CSS. Trunk runs `page` before a build and `offline` after it.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const common = {
  absWorkingDir: join(import.meta.dirname, ".."),
  bundle: true,
  minify: true,
  logLevel: "warning",
};

if (process.argv[2] === "offline") {
  const site = process.env.TRUNK_STAGING_DIR;
  await build({
    ...common,
    entryPoints: ["glue/workers/service-worker.ts"],
    define: { SITE_FILES: JSON.stringify(readdirSync(site)) },
    outdir: site,
  });
} else {
  const outdir = "../target/glue";
  await build({
    ...common,
    entryPoints: { glue: "glue/index.ts", styles: "styles/index.css" },
    globalName: "glue",
    outdir,
  });
  await build({ ...common, entryPoints: ["glue/workers/worker-loader.ts"], outdir });
}
