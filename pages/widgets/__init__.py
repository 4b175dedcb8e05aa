"""Controls, charts and session state that the pages share. None of it names a domain."""
