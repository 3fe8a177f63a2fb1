"""GNU Radio Companion graphs and the child process that runs them."""
