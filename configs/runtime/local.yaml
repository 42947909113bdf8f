# @package _global_
runtime:
  name: local  # chosen with runtime=local or runtime=ray
  address: null  # with ray: HOST:PORT or auto joins a cluster; null starts one on this machine
  workers: null  # with ray: the most workers at once; null is one for each core
