# @package _global_
runtime:
  name: ray
  address: null
  workers: null
