plugins: []  # modules that define features of your own
