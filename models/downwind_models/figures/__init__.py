"""A report's maps and charts. Each is declared once, as data, which report.html and the page both draw."""
