"""What the pages share. None of it names a domain."""
