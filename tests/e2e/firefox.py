"""Headless Firefox, through Marionette. Playwright drives only its own builds of Firefox."""

import contextlib
import json
import os
import shutil

import psutil
from lab import APART, PATIENCE_S, cannot_run, wait_for

PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,",
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "telemetry.fog.test.localhost_port": -1,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
}


@contextlib.contextmanager
def firefox_in(lab):
    """It saves files in the lab's folder `saved`, and the lab ends it."""
    from marionette_driver.marionette import Marionette  # slow to import, so not at collection

    path = shutil.which(os.environ.get("ONWARD_FIREFOX", "firefox-esr"))
    if not path:
        cannot_run(
            "there is no firefox-esr on the PATH; scripts/test --all installs it, or set ONWARD_FIREFOX"
        )
    (lab.folder / "saved").mkdir()
    preferences = PREFERENCES | {"browser.download.dir": str(lab.folder / "saved")}
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
    profile = lab.write("firefox/user.js", "".join(lines)).parent
    env = lab.env | {
        "HOME": str(profile),
        "MOZ_CRASHREPORTER_DISABLE": "1",
        "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1",
    }
    command = [path, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with open(lab.folder / "firefox.log", "wb") as log:
        lab.started.append(psutil.Popen(command, env=env, stdout=log, stderr=log, **APART))
    port = wait_for(lambda: lab.read("firefox/MarionetteActivePort"))
    firefox = Marionette(port=int(port), socket_timeout=PATIENCE_S)
    firefox.start_session()
    yield firefox
    firefox.delete_session()
