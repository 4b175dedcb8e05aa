"""Any hull as geometry: reading, hydrostatics, stability, resistance, drawings and export."""
