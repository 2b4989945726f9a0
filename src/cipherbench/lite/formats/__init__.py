"""One reader for each format of matrix or graph. `sparse_files` chooses among them."""
