"""The figures of the report. Each function returns a Matplotlib figure."""
