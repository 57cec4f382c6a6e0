"""The protocols and claims of both papers, with their figures and the report."""
