columns:  # the input's column names, where they are not the usual ones
  anchor: null
  a: null
  b: null
  label: null
  text: null
  id: null
