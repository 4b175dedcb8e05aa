"""What every Plotly figure shares."""
