"""Starting the app. No other module of the package imports Streamlit."""

from collections.abc import Sequence

from streamlit.runtime.pages_manager import PagesManager
from streamlit.web.cli import main

from rdd_core.runtime.storage import ROOT

_DEFAULTS = (
    "--server.address=127.0.0.1",
    "--server.showEmailPrompt=false",
    "--server.fileWatcherType=none",
    "--browser.gatherUsageStats=false",
    "--client.toolbarMode=viewer",
    "--theme.light.primaryColor=#0072B2",
    "--theme.dark.primaryColor=#3D9BD6",
)


def launch(flags: Sequence[str]) -> int:
    """Serve on loopback with no usage statistics; Streamlit's own `flags` come last and win."""
    # Otherwise a deep link, as the first request, runs its page without app.py.
    PagesManager.uses_pages_directory = False
    return main(["run", str(ROOT / "app.py"), *_DEFAULTS, *flags])
