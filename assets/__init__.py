"""The bundled pictures and meshes."""
