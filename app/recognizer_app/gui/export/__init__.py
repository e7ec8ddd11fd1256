"""Making a collection, a web page or a finished video."""
