# @package _global_
checkpoint: default
