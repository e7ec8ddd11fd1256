"""Naming a print: telling look-alikes apart, and an occluded print from an unknown one."""
