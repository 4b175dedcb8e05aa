"""Starting the app. No other module of the package imports Streamlit."""

import subprocess
import sys
import threading
from collections.abc import Sequence

from streamlit import net_util
from streamlit.runtime.pages_manager import PagesManager
from streamlit.web.cli import main

from rdd_core import registry
from rdd_core.runtime.storage import ROOT
from rdd_core.runtime.threads import thread_count

DEFAULTS = (
    "--global.disableWidgetStateDuplicationWarning=true",
    "--server.address=127.0.0.1",
    *(f"--server.allowedHosts={host}" for host in ("localhost", "127.0.0.1", "::1")),
    "--server.showEmailPrompt=false",
    "--server.fileWatcherType=none",
    "--browser.gatherUsageStats=false",
    "--client.toolbarMode=viewer",
    "--client.showErrorDetails=none",
    "--client.showErrorLinks=false",
    "--runner.postScriptGC=false",
    "--theme.light.primaryColor=#0072B2",
    "--theme.dark.primaryColor=#3D9BD6",
)


def launch(flags: Sequence[str]) -> int:
    """Serve on loopback with no usage statistics; Streamlit's own `flags` come last and win.

    A host that `flags` allow is added to the loopback ones.
    """
    # Otherwise a deep link, as the first request, runs its page without app.py.
    PagesManager.uses_pages_directory = False
    stay_local()
    if thread_count() > 1:
        threading.Thread(target=prepare, name="prepare", daemon=True).start()
    return main(["run", str(ROOT / "app.py"), *DEFAULTS, *flags])


def prepare() -> None:
    """Run the domains' preparations on another core. What one fails to do is done when needed."""
    for module in registry.PREPARATIONS:
        subprocess.run([sys.executable, "-P", "-m", module], capture_output=True, check=False)


def stay_local() -> None:
    """Stop Streamlit from asking other hosts for this machine's addresses.

    It does so when a page of another origin tries to connect, and has no option against it.
    """
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
