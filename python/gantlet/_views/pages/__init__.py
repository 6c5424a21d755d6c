"""HTML, for the report and for notebooks. `parts.html` and `parts.css` hold what they share."""
