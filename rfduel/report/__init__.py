"""Reports: plots and tables, most of them on self-contained HTML pages."""
