"""The store that every map shares: nodes, links and the search index."""
