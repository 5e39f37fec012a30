import { createRequire } from "node:module";

/** Starts Chromium with an empty profile, able to reach only loopback. `packages` is the folder in which playwright-core is installed. */
export function launch(packages, executablePath) {
  return createRequire(`${packages}/`)("playwright-core").chromium.launch({
    executablePath,
    // Debian's launcher is a shell script, which needs the system's tools.
    env: { HOME: process.env.HOME, PATH: "/usr/bin:/bin" },
    args: [
      ...["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"],
      ...["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1"],
    ],
  });
}
