"""Compiling the kernels for the browser: python -m tools.wasm"""
