"""Reports: self-contained HTML pages of plots and tables."""
