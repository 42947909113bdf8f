"""Read and check triples and stories, write outputs, and find the official splits."""
